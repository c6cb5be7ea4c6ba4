"""PECOS's layout: a text on each line, and the labels as a SciPy matrix."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path

from harness.core.documents import Document
from harness.core.errors import HarnessError
from harness.core.limits import check_document
from harness.data.formats.matrices import read_matrix
from harness.data.formats.rows import Example
from harness.data.layouts.official import OfficialSplits, document_id, text_lines, without_blank_end

FILES = ("X.trn.txt", "Y.trn.npz", "X.tst.txt", "Y.tst.npz", "output-items.txt")
_NAME_FILES = ("output-items.txt", "Z.all.txt")


def is_in(folder: Path) -> bool:
    return (folder / "Y.trn.npz").is_file()


def read(folder: Path, encoding: str) -> OfficialSplits:
    train, width = _examples(folder, "train", "trn", encoding)
    test, test_width = _examples(folder, "test", "tst", encoding)
    if width != test_width:
        raise HarnessError(
            f"{folder}: Y.trn.npz has {width:,} labels, and Y.tst.npz {test_width:,}."
        )
    path = next((folder / name for name in _NAME_FILES if (folder / name).is_file()), None)
    names = without_blank_end(list(text_lines(path, encoding)), width) if path else ()
    return OfficialSplits({"train": train, "test": test}, width, names)


def _examples(folder: Path, split: str, code: str, encoding: str) -> tuple[list[Example], int]:
    text_path, gold_path = folder / f"X.{code}.txt", folder / f"Y.{code}.npz"
    gold = read_matrix(gold_path)
    gold.eliminate_zeros()
    texts = without_blank_end(list(text_lines(text_path, encoding)), gold.shape[0])
    if len(texts) != gold.shape[0]:
        raise HarnessError(
            f"{text_path} has {len(texts):,} lines, and {gold_path.name} {gold.shape[0]:,} rows."
        )
    ids, examples = list(map(str, range(gold.shape[1]))), []
    for row, (start, end) in enumerate(pairwise(gold.indptr.tolist())):
        check_document(len(texts[row]), f"{text_path}, line {row + 1}")
        labels = sorted(ids[column] for column in gold.indices[start:end].tolist())
        examples.append(Example(Document(document_id(split, row), body=texts[row]), tuple(labels)))
    return examples, gold.shape[1]
