"""Read JSON Lines, plain or compressed."""

from __future__ import annotations

import io
import json
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, Any

import fsspec
from fsspec.utils import infer_compression

from harness.core.errors import HarnessError
from harness.core.limits import bounded_lines, check_stream

SUFFIXES = (".jsonl", ".jsonl.gz", ".jsonl.bz2", ".jsonl.xz")
DAMAGED_FILE = (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)

_REMEDY = "Write one whole {...} on each line, and nothing else."

# A JSON object and the place it came from, for messages.
Row = tuple[str, dict[str, Any]]


def column_name(cell: Any) -> str:
    # Files that were joined have a byte-order mark in front of each header.
    name = "" if cell is None else str(cell).removeprefix("\ufeff").strip().strip('"')
    return re.sub(r"[\s-]+", "_", name.lower())


def parse_object(text: str | bytes, place: str) -> Row:
    try:
        # Numbers stay text, so the label 4315 and the label "4315" are the same.
        parsed = json.loads(text, parse_int=str)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", error)
        raise HarnessError(f"{place} is not a JSON object ({reason}). {_REMEDY}") from None
    if not isinstance(parsed, dict):
        raise HarnessError(f"{place} is not a JSON object. {_REMEDY}")
    return place, {column_name(key): value for key, value in parsed.items()}


def parse_lines(stream: IO[bytes], name: str) -> Iterator[Row]:
    try:
        for number, line in enumerate(
            bounded_lines(io.TextIOWrapper(stream, "utf-8-sig"), name), 1
        ):
            if line.strip():
                yield parse_object(line, f"{name}, line {number}")
    except UnicodeDecodeError:
        raise HarnessError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked if its suffix says so, or standard input for `-`."""
    packing = infer_compression(path.name)
    open_file = partial(fsspec.filesystem("file").open, str(path), compression=packing)
    try:
        if packing:
            with open_file() as stream:
                check_stream(stream, path)
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else open_file() as stream:
            yield stream
    except DAMAGED_FILE as error:
        reason = getattr(error, "strerror", None) or error
        raise HarnessError(f"Cannot read {path}: {reason}.") from None


def read_lines(path: Path) -> Iterator[Row]:
    with opened(path) as stream:
        yield from parse_lines(stream, "standard input" if str(path) == "-" else str(path))
