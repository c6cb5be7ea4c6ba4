"""Labels and ready features with no text: LIBSVM, and the Extreme Classification Repository."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from harness.core.documents import Document
from harness.core.errors import HarnessError
from harness.data.formats import jsonl
from harness.data.formats.rows import FEATURES, Example

_HEADER = re.compile(r"\s*(\d+)\s+(\d+)\s+(\d+)\s*")
_LINE = re.compile(rf"\s*+(\d++(?:,\s*+\d++)*+(?!:))?{FEATURES.pattern}")


def header_of(path: Path, encoding: str) -> tuple[int, ...] | None:
    """The numbers of documents, features and labels, if the file starts with them."""
    header = _HEADER.fullmatch(jsonl.first_line(path, encoding))
    return tuple(map(int, header.groups())) if header else None


def is_sparse_line(line: str) -> bool:
    """Whether this is the format's header, or a row with features."""
    row = _LINE.fullmatch(line.partition("#")[0])
    return bool(_HEADER.fullmatch(line) or (row and row[2]))


def read_sparse(path: Path, split: str, encoding: str) -> Iterator[Example]:
    for number, (_, labels, features) in enumerate(sparse_lines(path, encoding), 1):
        yield Example(Document(f"{split}-{number:08}", features=features), tuple(labels))


def sparse_lines(path: Path, encoding: str) -> Iterator[tuple[str, list[str], str]]:
    """The place, labels and features of each `3,17 5:0.2 9:1.5`, which may stand under a header."""
    expected, row_count = None, 0
    for number, line in enumerate(jsonl.file_lines(path, encoding), 1):
        if expected is None and not row_count and (header := _HEADER.fullmatch(line)):
            expected = int(header[1])
            continue
        # Only a header can say that a blank line is a document with no labels or features.
        if line.startswith("#") or (expected in (None, row_count) and not line.strip()):
            continue
        if not (parts := _LINE.fullmatch(line.partition("#")[0])):
            raise HarnessError(f"{path}, line {number} is not of the form '3,17 5:0.2 9:1.5'.")
        row_count += 1
        labels = {str(int(label)) for label in re.findall(r"\d+", parts[1] or "")}
        yield f"{path}, line {number}", sorted(labels), " ".join(parts[2].split())
    if expected not in (None, row_count):
        raise HarnessError(f"{path} promises {expected:,} documents, and holds {row_count:,}.")
