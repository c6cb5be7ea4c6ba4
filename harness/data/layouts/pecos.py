"""PECOS's layout: a text on each line, and the labels as a SciPy matrix."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path

from harness.core.errors import HarnessError
from harness.data.formats.matrices import read_matrix
from harness.data.formats.rows import Example
from harness.data.layouts.official import (
    OfficialSplits,
    text_examples,
    text_lines,
    without_blank_end,
)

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
    matrix = read_matrix(path := folder / f"Y.{code}.npz")
    matrix.eliminate_zeros()
    ids = list(map(str, range(matrix.shape[1])))
    gold = [
        tuple(sorted(ids[column] for column in matrix.indices[start:end].tolist()))
        for start, end in pairwise(matrix.indptr.tolist())
    ]
    return text_examples(split, folder / f"X.{code}.txt", encoding, gold, path.name), len(ids)
