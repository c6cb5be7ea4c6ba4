"""Many rows, read one column at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import Any

from harness.core.errors import HarnessError
from harness.data.formats.jsonl import Row


def one_of(fields: Mapping[str, Any], keys: tuple[str, ...], place: str) -> Any:
    given = [key for key in keys if fields.get(key) is not None]
    given = [key for key in given if fields[key] != ""] or given[:1]
    if any(fields[key] != fields[given[0]] for key in given[1:]):
        raise HarnessError(f"{place} has both {given[0]!r} and {given[1]!r}. Keep one.")
    return fields[given[0]] if given else None


class RowColumns:
    """A row's shape is its keys. Most tables have one shape, so keys are checked only once."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.places: list[str] = list(map(itemgetter(0), rows))
        self.fields: list[dict[str, Any]] = list(map(itemgetter(1), rows))
        self.shapes = list(dict.fromkeys(map(tuple, self.fields)))
        self.keys = set(chain.from_iterable(self.shapes))

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[Row]:
        return zip(self.places, self.fields, strict=True)

    def place_of(self, shape: tuple[str, ...]) -> str:
        """That of the first row with this shape."""
        return self.places[list(map(tuple, self.fields)).index(shape)]

    def column(self, keys: tuple[str, ...]) -> list[Any]:
        """Each row's cell under any of these `keys`, or None."""
        if len(present := self.keys.intersection(keys)) > 1:
            return list(map(one_of, self.fields, repeat(keys), self.places))
        return list(map(dict.get, self.fields, repeat(min(present, default=keys[0]))))
