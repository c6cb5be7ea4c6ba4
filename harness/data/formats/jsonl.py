"""Read JSON Lines, plain or compressed."""

from __future__ import annotations

import codecs
import io
import json
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache, partial
from itertools import compress, count, repeat
from pathlib import Path
from typing import IO, Any

from harness.core.errors import HarnessError
from harness.core.limits import bounded_blocks, bounded_lines, check_stream

SUFFIXES = (".jsonl", ".jsonl.gz", ".jsonl.bz2", ".jsonl.xz")
DAMAGED_FILE = (OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)

_REMEDY = "Write one whole {...} on each line, and nothing else."
_BLOCK_CHARACTERS = 1 << 16
# A number that no file has. Between the items of an array, it shows where each line ended.
_LINE_BREAK = "70915283460917352846"

# A JSON object and the place it came from, for messages.
Row = tuple[str, dict[str, Any]]


class ColumnName(str):
    """A column's name in its normal form, which remembers how it was `written`."""

    written: str


@lru_cache(maxsize=1 << 16, typed=True)
def column_name(cell: Any) -> ColumnName:
    # Files that were joined have a byte-order mark in front of each header.
    written = "" if cell is None else str(cell).removeprefix("\ufeff").strip().strip('"')
    name = ColumnName(re.sub(r"[\s-]+", "_", written.lower()))
    name.written = written
    return name


def parse_json(text: str | bytes) -> Any:
    # Numbers stay text, so the label 4315 and the label "4315" are the same. NaN is an empty cell.
    return json.loads(text, parse_int=str, parse_constant=lambda _: None)


def object_row(parsed: Any, place: str, remedy: str) -> Row:
    if not isinstance(parsed, dict):
        raise HarnessError(f"{place} is not a JSON object. {remedy}")
    return place, {column_name(key): value for key, value in parsed.items()}


def parse_object(text: str | bytes, place: str) -> Row:
    try:
        return object_row(parse_json(text), place, _REMEDY)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", error)
        raise HarnessError(f"{place} is not a JSON object ({reason}). {_REMEDY}") from None


@contextmanager
def decoded(stream: IO[bytes], name: str, encoding: str | None) -> Iterator[IO[str]]:
    """The stream as text. The `encoding` is None where the input has no such setting."""
    is_utf8 = codecs.lookup(encoding or "utf-8").name == "utf-8"
    try:
        yield io.TextIOWrapper(stream, "utf-8-sig" if is_utf8 else encoding)
    except UnicodeError:
        setting = (
            ", or name its encoding in a dataset.yaml beside it, such as 'encoding: cp1252' for "
            'Excel\'s "CSV" in Western Europe, or \'encoding: utf-16\' for its "Unicode Text"'
        )
        raise HarnessError(
            f"{name} is not {'UTF-8' if is_utf8 else encoding} text. Save it as UTF-8"
            f"{setting if encoding else ''}."
        ) from None


def parse_lines(stream: IO[bytes], name: str, encoding: str | None = None) -> Iterator[Row]:
    # A pipe's next line may not come until this one is answered.
    size = _BLOCK_CHARACTERS if stream.seekable() else 0
    with decoded(stream, name, encoding) as text:
        for first, lines in bounded_blocks(text, name, size):
            numbers = compress(count(first), filled := list(map(str.strip, lines)))
            places = [f"{name}, line {number}" for number in numbers]
            yield from _parse_objects(list(compress(lines, filled)), places)


def _parse_objects(lines: list[str], places: list[str]) -> Iterator[Row]:
    """`parse_object` for each line. As one array they take half the time, and share their keys."""
    try:
        items = parse_json(f"[{f',{_LINE_BREAK},'.join(lines)}]")
    except (ValueError, RecursionError):
        items = []
    objects, breaks = items[::2], items[1::2]
    are_whole = len(objects) == len(lines) and breaks == [_LINE_BREAK] * (len(lines) - 1)
    if not are_whole or set(map(type, objects)) != {dict}:
        return map(parse_object, lines, places)  # It names the line that is wrong.
    if all(column_name(key) == key for key in set().union(*objects)):
        return zip(places, objects, strict=True)
    return map(object_row, objects, places, repeat(_REMEDY))


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """A file's bytes, unpacked if its suffix says so, or standard input for `-`."""
    import fsspec  # Not at the start of every command.

    packing = fsspec.utils.infer_compression(path.name)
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


@contextmanager
def opened_text(path: Path, encoding: str | None) -> Iterator[IO[str]]:
    with opened(path) as stream, decoded(stream, str(path), encoding) as text:
        yield text


def file_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    with opened_text(path, encoding) as text:
        yield from bounded_lines(text, str(path))


def filled_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place."""
    for number, line in enumerate(file_lines(path, encoding), 1):
        if line.strip():
            yield f"{path}, line {number}", line


def first_line(path: Path, encoding: str) -> str:
    """The first one that is not blank, or "" if there is none."""
    return next(filter(str.strip, file_lines(path, encoding)), "")


def read_lines(path: Path, encoding: str | None = None) -> Iterator[Row]:
    with opened(path) as stream:
        yield from parse_lines(
            stream, "standard input" if str(path) == "-" else str(path), encoding
        )
