"""The layouts of the Extreme Classification Repository, and those of Renee and GalaXC."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from harness.core.documents import Document
from harness.core.errors import HarnessError
from harness.data.formats import jsonl
from harness.data.formats.rows import FEATURES, Example, example_from
from harness.data.formats.sparse_format import header_of, is_sparse_line, read_sparse
from harness.data.layouts.official import (
    OfficialSplits,
    document_id,
    text_examples,
    text_lines,
    without_blank_end,
)
from harness.data.names import SplitName
from harness.system.progress import log

_CODES: dict[SplitName, str] = {"train": "trn", "test": "tst"}
_LINES_TO_RECOGNISE = 20
_JSON_SUFFIXES = (".json.gz", ".json", ".raw.json.gz", ".raw.json")


def _first_file(folder: Path, names: Sequence[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _json_file(folder: Path, stem: str) -> Path | None:
    return _first_file(folder, [stem + suffix for suffix in _JSON_SUFFIXES])


def reader_for(folder: Path, encoding: str) -> Callable[[Path, str], OfficialSplits] | None:
    """Text is preferred to ready features, since every approach can read it."""
    if _json_file(folder, "trn"):
        return _read_raw
    if (folder / "trn_X_Y.txt").is_file():
        return _read_matrices
    paths = (folder / f"{prefix}_train.txt" for prefix in _prefixes(folder))
    return _read_named if any(_has_features(path, encoding) for path in paths) else None


def _has_features(path: Path, encoding: str) -> bool:
    """Files of text are called NAME_train.txt too."""
    lines = islice(jsonl.filled_lines(path, encoding), _LINES_TO_RECOGNISE)
    return any(is_sparse_line(line) for _, line in lines)


def _prefixes(folder: Path) -> list[str]:
    names = (path.name.removesuffix("_train.txt") for path in folder.glob("[!.]*_train.txt"))
    return sorted(name for name in names if name != "filter_labels")


def set_name(folder: Path) -> str:
    """The names that say which of the Repository's sets this is."""
    return " ".join([folder.resolve().name, *_prefixes(folder)])


def _label_names(folder: Path, encoding: str, count: int | None) -> Sequence[str]:
    if path := _json_file(folder, "lbl"):
        return [str(row.get("title") or "") for _, row in jsonl.read_lines(path, encoding)]
    path = folder / "Y.txt"  # Yf.txt lists the labels' features, and not their names.
    return without_blank_end(list(text_lines(path, encoding)), count) if path.is_file() else ()


def _read_raw(folder: Path, encoding: str) -> OfficialSplits:
    splits: dict[SplitName, list[Example]] = {}
    for split, code in _CODES.items():
        path, splits[split] = _json_file(folder, code) or folder / f"{code}.json.gz", []
        for row, (place, fields) in enumerate(jsonl.read_lines(path, encoding)):
            labels = fields.get("target_ind")
            if not (isinstance(labels, list) and all(_is_column(label) for label in labels)):
                raise HarnessError(f"{place} needs 'target_ind' as a list of label numbers.")
            texts = {"title": fields.get("title"), "text": fields.get("content")}
            splits[split].append(example_from((place, texts), labels, document_id(split, row)))
    return OfficialSplits(splits, None, _label_names(folder, encoding, None))


def _is_column(label: object) -> bool:
    return isinstance(label, str) and bool(re.fullmatch(r"0|[1-9][0-9]{0,8}", label))


def _matrix_rows(path: Path, encoding: str) -> tuple[Sequence[str], int]:
    """The rows under a header of `rows columns`, and the number of columns."""
    header, *lines = list(text_lines(path, encoding)) or [""]
    if not (shape := re.fullmatch(r"\s*(\d{1,9})\s+(\d{1,9})\s*", header)):
        raise HarnessError(f"{path} must start with its numbers of rows and columns.")
    rows = without_blank_end(lines, int(shape[1]))
    if len(rows) != int(shape[1]):
        raise HarnessError(f"{path} promises {int(shape[1]):,} rows, and holds {len(rows):,}.")
    for number, line in enumerate(rows, 2):
        if not FEATURES.fullmatch(line):
            raise HarnessError(f"{path}, line {number} is not of the form '5:0.2 9:1.5'.")
    return rows, int(shape[2])


def _read_matrices(folder: Path, encoding: str) -> OfficialSplits:
    """The labels are a matrix. The documents are one too, or texts, as Renee and GalaXC have."""
    splits: dict[SplitName, list[Example]] = {}
    has_features, widths = (folder / "trn_X_Xf.txt").is_file(), {}
    if has_features and (folder / "trn_X.txt").is_file():
        log.info("Reading the features in trn_X_Xf.txt. Without that file, trn_X.txt is read.")
    for split, code in _CODES.items():
        rows, widths[split] = _matrix_rows(path := folder / f"{code}_X_Y.txt", encoding)
        gold = list(map(_labels_in, rows))
        if not has_features:
            splits[split] = text_examples(
                split, folder / f"{code}_X.txt", encoding, gold, path.name
            )
            continue
        features, _ = _matrix_rows(folder / f"{code}_X_Xf.txt", encoding)
        if len(features) != len(gold):
            raise HarnessError(f"{folder}: {code}_X_Xf.txt and {path.name} differ in their rows.")
        splits[split] = [
            Example(Document(document_id(split, row), features=" ".join(own.split())), gold[row])
            for row, own in enumerate(features)
        ]
    width = max(widths.values())
    return OfficialSplits(splits, width, _label_names(folder, encoding, width))


def _labels_in(row: str) -> tuple[str, ...]:
    entries = (entry.split(":") for entry in row.split())
    return tuple(sorted({str(int(label)) for label, value in entries if float(value)}))


def _read_named(folder: Path, encoding: str) -> OfficialSplits:
    if len(prefixes := _prefixes(folder)) > 1:
        raise HarnessError(f"{folder} holds the sets {' and '.join(prefixes)}. Give each a folder.")
    return read_combined({s: folder / f"{prefixes[0]}_{s}.txt" for s in _CODES}, encoding)


def read_combined(files: Mapping[SplitName, Path], encoding: str) -> OfficialSplits:
    """Files with labels and features on one line."""
    splits = {split: list(read_sparse(path, split, encoding)) for split, path in files.items()}
    count = header[2] if (header := header_of(files["train"], encoding)) else None
    return OfficialSplits(splits, count, _label_names(files["train"].parent, encoding, count))
