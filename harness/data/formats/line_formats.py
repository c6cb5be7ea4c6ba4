"""Corpora with one document a line, as fastText, LibMultiLabel and Annif write them."""

from __future__ import annotations

from collections.abc import Callable, Collection
from itertools import islice
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError
from harness.data.formats import jsonl, tables
from harness.data.formats.cells import uri_list
from harness.data.formats.delimited import Quotes, known_columns
from harness.data.formats.jsonl import Row
from harness.data.formats.sparse_format import is_sparse_line

SUFFIXES = (".txt", ".txt.gz", ".svm", ".libsvm")
_FASTTEXT_PREFIX = "__label__"
_LINES_TO_RECOGNISE = 20


def has_ready_features(path: Path, encoding: str) -> bool:
    return path.name.lower().endswith(SUFFIXES) and any(
        map(is_sparse_line, _first_lines(path, encoding))
    )


def _is_annif_line(line: str) -> bool:
    return "\t<" in line and bool(uri_list(line.partition("\t")[2]))


def is_annif(path: Path, encoding: str) -> bool:
    is_text = path.name.lower().endswith((*SUFFIXES, ".tsv", ".tsv.gz"))
    return is_text and any(map(_is_annif_line, _first_lines(path, encoding)[:1]))


def corpus_rows(
    path: Path, wanted: Collection[str], encoding: str, quotes: Quotes | None
) -> list[Row]:
    """The rows of any corpus file with text. A .txt file is recognised by its first lines."""
    name = path.name.lower()
    if not name.endswith((*SUFFIXES, ".tsv", ".tsv.gz")):
        return list(tables.read_rows(path, wanted, encoding, quotes))
    lines = _first_lines(path, encoding)
    if not lines:
        raise HarnessError(f"{path} is empty.")
    if _is_annif_line(lines[0]):
        return _rows(path, encoding, _annif_fields)
    if not name.endswith(SUFFIXES) or max(known_columns(lines[0], wanted).values()) > 1:
        return list(tables.delimited_rows(path, wanted, encoding, quotes))
    if any(_FASTTEXT_PREFIX in line for line in lines):
        return _rows(path, encoding, _fasttext_fields)
    if (tab_count := lines[0].count("\t")) in (1, 2):
        return _libmultilabel_rows(path, encoding, ("id", "labels", "text")[-tab_count - 1 :])
    raise HarnessError(
        f"Cannot tell the format of {path}. A text file can be a table with a header, fastText "
        "('__label__a __label__b TEXT'), LibMultiLabel ('ID<tab>a b<tab>TEXT'), Annif "
        "('TEXT<tab><URI> <URI>') or LIBSVM ('3,17 5:0.2 9:1.5')."
    )


def _first_lines(path: Path, encoding: str) -> list[str]:
    return [line for _, line in islice(jsonl.filled_lines(path, encoding), _LINES_TO_RECOGNISE)]


def _rows(path: Path, encoding: str, fields_of: Callable[[str, str], dict[str, Any]]) -> list[Row]:
    # Files that were joined have a byte-order mark in front of each part.
    return [
        (place, fields_of(line.rstrip("\n").removeprefix("\ufeff"), place))
        for place, line in jsonl.filled_lines(path, encoding)
    ]


def _fasttext_fields(line: str, place: str) -> dict[str, Any]:
    words = line.replace("\t", " ").split(" ")
    labels = [w.removeprefix(_FASTTEXT_PREFIX) for w in words if w.startswith(_FASTTEXT_PREFIX)]
    if joined := [label for label in labels if _FASTTEXT_PREFIX in label]:
        raise HarnessError(f"{place}: put a plain space between the labels in {joined[0]!r:.60}.")
    text = " ".join(word for word in words if not word.startswith(_FASTTEXT_PREFIX))
    return {"text": text.strip(), "labels": labels}


def _annif_fields(line: str, place: str) -> dict[str, Any]:
    text, _, cell = line.partition("\t")
    if (labels := uri_list(cell)) is None and cell.strip():
        raise HarnessError(f"{place} is not of the form 'TEXT<tab><URI> <URI>', as line 1 is.")
    return {"text": text, "labels": labels or []}


def _libmultilabel_rows(path: Path, encoding: str, columns: tuple[str, ...]) -> list[Row]:
    layout = "<tab>".join(map(str.upper, columns))

    def fields_of(line: str, place: str) -> dict[str, Any]:
        if len(cells := line.split("\t", len(columns) - 1)) < len(columns):
            raise HarnessError(f"{place} is not of the form '{layout}', as line 1 is.")
        fields = dict(zip(columns, cells, strict=True))
        return {**fields, "labels": fields["labels"].split()}

    rows = _rows(path, encoding, fields_of)
    label_length = sum(len(" ".join(fields["labels"])) for _, fields in rows)
    if label_length > sum(len(fields["text"]) for _, fields in rows):
        raise HarnessError(
            f"{path} has no header, so it is read as '{layout}', but then its labels are longer "
            "than its texts. Add a first line that names the columns 'text' and 'labels'."
        )
    return rows
