"""The documents that `predict` is given, from a file or from standard input."""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Literal

from harness.core import limits
from harness.core.documents import Document
from harness.data.description import DatasetSettings
from harness.data.readers import jsonl, tables
from harness.data.readers.delimited import csv_rows
from harness.data.readers.rows import COLUMNS, documents_from

InputFormat = Literal["text", "jsonl", "csv"]


def read_documents(path: Path, form: InputFormat | None = None) -> Iterator[Document]:
    """A file goes by its suffix. Standard input, `-`, is JSON Lines if it starts with a brace."""
    if str(path) == "-":
        stream = io.BufferedReader(sys.stdin.buffer)  # type: ignore[type-var]  # It reads as raw.
        braced = stream.peek(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
        yield from _from_stream(stream, "standard input", form or ("jsonl" if braced else "text"))
    elif form or path.suffix.lower() in (".txt", ".text", ".md", ""):
        with jsonl.opened(path) as file:
            yield from _from_stream(file, str(path), form or "text")
    else:
        settings = DatasetSettings.read(path.parent)
        rows = tables.read_rows(path, settings.column_names, settings.encoding)
        yield from documents_from(settings.renamed(row, all_needed=False) for row in rows)


def _from_stream(stream: IO[bytes], name: str, form: InputFormat) -> Iterator[Document]:
    if form == "jsonl":
        yield from documents_from(jsonl.parse_lines(stream, name))
        return
    with jsonl.decoded(stream, name, None) as decoded:
        if form == "csv":
            yield from documents_from(csv_rows(decoded, name, COLUMNS))
            return
        text = decoded.read(limits.DOCUMENT_CHARACTERS + 1)
    limits.check_document(len(text), name)
    text = text.strip()
    # The title is the first paragraph, or the first line where no line is blank.
    blank = re.search(r"\n[^\S\n]*\n", text)
    title, _, body = text.partition(blank[0] if blank else "\n")
    if text:
        yield Document(Path(name).stem, title, body=body.strip())
