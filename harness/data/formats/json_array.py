"""Read a .json file, which holds an array of objects or else JSON Lines."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from harness.core import limits
from harness.core.errors import HarnessError
from harness.data.formats import jsonl
from harness.data.formats.jsonl import Row

_BLOCK = 1 << 20
_REMEDY = 'Write an array with one object for each document: [{"text": ..., "labels": ...}].'


def json_rows(path: Path, encoding: str) -> Iterator[Row]:
    with jsonl.opened_text(path, encoding) as text:
        start = text.read(1000)
        if not start.lstrip().startswith("["):
            yield from jsonl.read_lines(path, encoding)
            return
        length = len(start)
        while block := text.read(_BLOCK):  # Nothing is kept until the length is known.
            if (length := length + len(block)) > limits.JSON_ARRAY_CHARACTERS:
                break
    if length > limits.JSON_ARRAY_CHARACTERS:
        raise HarnessError(
            f"{path} has over {limits.JSON_ARRAY_CHARACTERS:,} characters, the limit for a JSON "
            "array. Save it as JSON Lines."
        )
    with jsonl.opened_text(path, encoding) as text:
        content = text.read(length)
    try:
        items = jsonl.parse_json(content)
    except (ValueError, RecursionError) as error:
        raise HarnessError(f"{path} is not a JSON array ({error}). {_REMEDY}") from None
    for number, item in enumerate(items, 1):
        yield jsonl.object_row(item, f"{path}, item {number}", _REMEDY)
