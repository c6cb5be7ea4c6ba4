"""Read an uploaded table with the reader of `harness predict`, within the app's limits."""

from __future__ import annotations

import codecs
import logging
import os
import tempfile
import threading
import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness.core.documents import Document
from harness.core.errors import HarnessError
from harness.core.limits import UPLOAD_DOCUMENTS, UPLOAD_MEGABYTES
from harness.data.description import DatasetSettings
from harness.data.formats.jsonl import DAMAGED_FILE
from harness.data.formats.tables import PLAIN_SUFFIXES
from harness.data.inputs import read_documents
from harness.system.progress import log

# `harness predict` reads a .txt file as one document, and not as a table.
SUFFIXES = tuple(suffix for suffix in PLAIN_SUFFIXES if suffix != ".txt")
_MOST_BYTES = UPLOAD_MEGABYTES * 1_000_000
_REMEDIES = {
    ".txt": "If it holds a table with tabs, change its ending to .tsv.",
    **dict.fromkeys((".xls", ".xlsb", ".xlsm", ".ods", ".numbers"), "Save it as .xlsx."),
    **dict.fromkeys((".zip", ".gz", ".bz2", ".xz"), "Unpack it first."),
}


def read_upload(
    name: str, content: bytes, fields: Collection[str], options: str = ""
) -> tuple[list[Document], list[str]]:
    """All documents, so that a faulty or too large file is refused before any is labelled.

    Parameters
    ----------
    name : str
        The file's name. Its ending says what the format is.
    content : bytes
    fields : collection of str
        The text fields of the model's corpus.
    options : str
        The lines of a dataset.yaml that would lie beside the file.

    Returns
    -------
    documents : list of Document
    warnings : list of str

    Raises
    ------
    HarnessError
        If it is no table of documents, or is past a limit.
    """
    suffix = Path(name).suffix.lower()
    if suffix not in SUFFIXES:
        raise HarnessError(
            f"{name} does not end in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}. "
            f"{_REMEDIES.get(suffix, 'Save the documents as a table, with one in each row.')}"
        )
    if len(content) > _MOST_BYTES:
        raise _too_large(f"{name} is larger than {UPLOAD_MEGABYTES} MB")
    with tempfile.TemporaryDirectory(prefix="harness-") as folder:
        path = Path(folder, f"upload{suffix}")  # The user's name may be no valid path here.
        path.write_bytes(content)
        if options.strip():
            path.with_name("dataset.yaml").write_text(options, "utf-8")
        if suffix == ".xlsx" and _unpacked_size(path) > _MOST_BYTES:  # A workbook is read whole.
            raise _too_large(f"{name} unpacks to more than {UPLOAD_MEGABYTES} MB")

        def as_uploaded(message: str) -> str:
            return message.replace(str(path), name).replace(f"{folder}{os.sep}", "")

        try:
            with logged_warnings() as warnings:
                _check_encoding(name, content, DatasetSettings.read(path.parent).encoding)
                documents = list(_within_limits(read_documents(path, None, fields), name))
        except HarnessError as error:
            raise HarnessError(as_uploaded(str(error))) from None
    if not documents:
        raise HarnessError(f"{name} holds no documents.")
    return documents, list(map(as_uploaded, warnings))


def _check_encoding(name: str, content: bytes, encoding: str) -> None:
    """The options stay for the next file, and cp1252 would garble UTF-8 without an error."""
    if content.isascii() or codecs.lookup(encoding).name.startswith("utf-8"):
        return
    with suppress(UnicodeDecodeError):
        content.decode()
        raise HarnessError(
            f"{name} is UTF-8 text, and not {encoding}. Take the line 'encoding' out of the "
            "reading options."
        )


def _too_large(cause: str) -> HarnessError:
    return HarnessError(
        f"{cause}, which is the limit of the app. `harness predict RUN FILE` takes longer tables."
    )


def _unpacked_size(path: Path) -> int:
    """0 for a damaged archive, whose fault the reader names."""
    with suppress(*DAMAGED_FILE, ValueError, NotImplementedError), zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())
    return 0


def _within_limits(documents: Iterable[Document], name: str) -> Iterator[Document]:
    characters = 0
    for count, document in enumerate(documents, 1):
        if count > UPLOAD_DOCUMENTS:
            raise _too_large(f"{name} has more than {UPLOAD_DOCUMENTS:,} documents")
        # Parquet and xlsx store a repeated text only once.
        characters += len(document.id) + len(document.text)
        if characters > _MOST_BYTES:
            raise _too_large(f"{name} unpacks to more than {UPLOAD_MEGABYTES} MB")
        yield document


@contextmanager
def logged_warnings() -> Iterator[list[str]]:
    """What a command would print on standard error. Each browser tab has a thread of its own."""
    warnings: list[str] = []
    thread = threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                warnings.append(record.getMessage())

    log.addHandler(collector := Collector(logging.WARNING))
    try:
        yield warnings
    finally:
        log.removeHandler(collector)
