"""The documents that `predict` is given, from files, standard input or Python."""

from __future__ import annotations

import io
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, Literal

from harness.core import limits
from harness.core.documents import Document
from harness.core.errors import HarnessError
from harness.core.plain_text import document_of_text
from harness.data.description import DatasetSettings
from harness.data.formats import jsonl, tables
from harness.data.formats.delimited import csv_rows
from harness.data.formats.frames import frame_rows, is_frame
from harness.data.formats.jsonl import Row
from harness.data.formats.registry import format_name, load_format
from harness.data.formats.rows import COLUMNS, LABEL_KEYS, documents_from
from harness.data.sections import TEXT_FIELDS
from harness.system.progress import log

InputFormat = Literal["text", "jsonl", "csv"]
_TEXT_SUFFIXES = (".txt", ".text", ".md")
_IDS_CHECKED = 1_000_000  # So that an endless stream does not fill the memory.


def read_documents(
    path: Path, form: InputFormat | None = None, fields: Collection[str] = TEXT_FIELDS
) -> Iterator[Document]:
    """A file goes by its suffix. Standard input, `-`, is JSON Lines if it starts with a brace.

    A plain text is put into the `fields` that the model's corpus has.
    """
    return _with_checked_ids(_from_path(path, form, fields))


def _with_checked_ids(documents: Iterator[Document]) -> Iterator[Document]:
    """Warn of the first id that comes twice. A row's position, for a blank id, can be one."""
    seen: set[str] = set()
    for document in documents:
        is_shared = document.id in seen
        if is_shared:
            log.warning(
                "Several documents have the same id, such as %r, so their labels cannot be told "
                "apart. Give each document an id of its own.",
                document.id,
            )
        seen.add(document.id)
        yield document
        if is_shared or len(seen) == _IDS_CHECKED:
            break
    yield from documents


def _from_path(path: Path, form: InputFormat | None, fields: Collection[str]) -> Iterator[Document]:
    if str(path) == "-":
        stream = io.BufferedReader(sys.stdin.buffer)  # type: ignore[type-var]  # It reads as raw.
        braced = stream.peek(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
        form = form or ("jsonl" if braced else "text")
        yield from _from_stream(stream, "standard input", form, fields)
    elif path.is_dir():
        yield from _from_folder(path, fields)
    elif form or path.suffix.lower() in (*_TEXT_SUFFIXES, ""):
        with jsonl.opened(path) as file:
            yield from _from_stream(file, str(path), form or "text", fields)
    else:
        settings = DatasetSettings.read(path.parent)
        rows = _rows(path, settings, fields)
        yield from documents_from((settings.renamed(row, all_needed=False) for row in rows), fields)


def _rows(path: Path, settings: DatasetSettings, fields: Collection[str]) -> Iterable[Row]:
    """A table that has a column of text is streamed, whichever tool has written it."""
    columns = [*settings.column_names, *fields]
    file = replace(settings.corpus_file(path), columns=columns, needs_labels=False)
    if file.is_table:
        rows = tables.read_rows(path, columns, file.encoding, file.quotes)
        first = list(islice(rows, 1))
        keys = {key for row in first for key in settings.renamed(row, all_needed=False)[1]}
        if not keys or keys.intersection(columns) - {"id", *LABEL_KEYS}:
            return chain(first, rows)
    # The format in dataset.yaml is that of the corpus, which may lie beside this file.
    return load_format(format_name(file, settings.format)).read(file).rows


def _from_folder(folder: Path, fields: Collection[str]) -> Iterator[Document]:
    """Each text file at any depth. Its id is its path, without the suffix if that stays unique."""
    found = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    visible = [path for path in found if not any(part.startswith(".") for part in path.parts)]
    texts = [path for path in visible if path.suffix.lower() in _TEXT_SUFFIXES]
    if not texts:
        raise HarnessError(f"{folder} has no file that ends in {', '.join(_TEXT_SUFFIXES)}.")
    if others := sorted(set(visible) - set(texts)):
        log.warning(
            "%d files are no text files and are left out, such as %s.", len(others), others[0]
        )
    uses = Counter(path.with_suffix("") for path in texts)
    for path in texts:
        id_ = (path.with_suffix("") if uses[path.with_suffix("")] == 1 else path).as_posix()
        if not (documents := list(_from_path(folder / path, "text", fields))):
            log.warning("%s is empty, and is left out.", folder / path)
        yield from (replace(document, id=id_) for document in documents)


def _from_stream(
    stream: IO[bytes], name: str, form: InputFormat, fields: Collection[str]
) -> Iterator[Document]:
    if form == "jsonl":
        yield from documents_from(jsonl.parse_lines(stream, name), fields)
        return
    with jsonl.decoded(stream, name, None) as decoded:
        if form == "csv":
            yield from documents_from(csv_rows(decoded, name, [*COLUMNS, *fields]), fields)
            return
        text = decoded.read(limits.DOCUMENT_CHARACTERS + 1)
    limits.check_document(len(text), name)
    if text.strip():
        yield document_of_text(Path(name).stem, text, fields)


def as_documents(source: Any, fields: Collection[str]) -> Iterator[Document]:
    """The documents that Python code hands over: texts, documents, or a table."""
    if is_frame(source):
        yield from documents_from(frame_rows(source, "The table", [*COLUMNS, *fields]), fields)
        return
    is_one = isinstance(source, str | bytes | Document | Mapping) or not isinstance(
        source, Iterable
    )
    for number, item in enumerate([source] if is_one else source, 1):
        if isinstance(item, str):
            limits.check_document(len(item), f"Text {number}")
            yield document_of_text(str(number), re.sub(r"\r\n?", "\n", item), fields)
        elif isinstance(item, Document):
            yield item
        else:
            raise HarnessError(
                f"Document {number} must be a string or a harness.Document, not "
                f"{type(item).__name__}. Several fields can also come in a DataFrame."
            )
