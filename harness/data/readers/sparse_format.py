"""The Extreme Classification Repository's text format: labels and ready features, no text."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from pathlib import Path

from harness.core.documents import Document
from harness.core.errors import HarnessError
from harness.core.limits import bounded_lines
from harness.data.readers import jsonl
from harness.data.readers.rows import Example

_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d{1,2})?"
_LINE = re.compile(rf"\s*+(\d++(?:,\s*+\d++)*+(?!:))?((?:\s*+\d{{1,9}}:{_NUMBER}(?!\S))*+)\s*+")


def read_sparse(path: Path, split: str) -> Iterator[Example]:
    """A first line of `documents features labels`, then `3,17 5:0.2 9:1.5` for each document."""
    with jsonl.opened(path) as stream:
        lines = bounded_lines(io.TextIOWrapper(stream, "utf-8-sig", errors="replace"), str(path))
        if not (header := re.fullmatch(r"\s*(\d+)\s+(\d+)\s+(\d+)\s*", next(lines, ""))):
            raise HarnessError(
                f"{path}, line 1 must give the numbers of documents, features and labels."
            )
        expected, row_count = int(header[1]), 0
        for number, line in enumerate(lines, 2):
            if row_count == expected and not line.strip():
                continue
            if not (parts := _LINE.fullmatch(line)):
                raise HarnessError(f"{path}, line {number} is not of the form '3,17 5:0.2 9:1.5'.")
            row_count += 1
            labels = {str(int(label)) for label in re.findall(r"\d+", parts[1] or "")}
            document = Document(f"{split}-{row_count:08}", features=" ".join(parts[2].split()))
            yield Example(document, tuple(sorted(labels)))
    if row_count != expected:
        raise HarnessError(f"{path} promises {expected:,} documents, and holds {row_count:,}.")
