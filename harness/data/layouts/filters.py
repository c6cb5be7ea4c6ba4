"""Filter files: the (row, label) pairs that published results remove from predictions."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from harness.core.errors import HarnessError
from harness.data.formats import jsonl
from harness.data.formats.format import FileContent
from harness.data.formats.rows import EXCLUDED_KEY

# The Repository's and GalaXC's name, and Renee's.
_NAMES = {
    "train": ("filter_labels_train.txt", "trn_filter_labels.txt"),
    "validation": ("filter_labels_validation.txt",),
    "test": ("filter_labels_test.txt", "tst_filter_labels.txt"),
}
FILTER_FILES = {name for names in _NAMES.values() for name in names}
_NUMBER = r"(\d{1,9}(?:\.\d+(?:e\+0\d)?)?)"  # numpy.savetxt writes 1.200e+01.
_PAIR = re.compile(rf"\s*{_NUMBER}\s+{_NUMBER}\s*")


def filtered_labels(
    folder: Path, split: str, row_count: int, label_count: int | None, encoding: str
) -> dict[int, set[str]]:
    """By row, counted from 0."""
    paths = [folder / name for name in _NAMES[split] if (folder / name).is_file()]
    read = [_read(path, row_count, label_count or 10**9, encoding) for path in paths]
    if read and read[0] != read[-1]:
        raise HarnessError(f"{paths[0]} and {paths[1].name} list unlike pairs. Keep one.")
    return read[0] if read else {}


def with_filter(content: FileContent, folder: Path, split: str, encoding: str) -> FileContent:
    """For a file whose labels are numbers, and which lies beside a filter file."""
    count = len(content.label_names) or None
    labels = filtered_labels(folder, split, len(content.rows), count, encoding)
    rows = [
        (place, fields | {EXCLUDED_KEY: sorted(labels[row])} if row in labels else fields)
        for row, (place, fields) in enumerate(content.rows)
    ]
    return replace(content, rows=rows)


def _read(path: Path, row_count: int, label_count: int, encoding: str) -> dict[int, set[str]]:
    labels = defaultdict(set)
    for place, line in jsonl.filled_lines(path, encoding):
        pair = _PAIR.fullmatch(line)
        row, label = map(float, pair.groups()) if pair else (row_count, label_count)
        if row >= row_count or label >= label_count or row % 1 or label % 1:
            raise HarnessError(f"{place} is not a row and a label of this split.")
        labels[int(row)].add(str(int(label)))
    return labels
