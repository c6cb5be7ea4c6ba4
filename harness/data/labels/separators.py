"""Whether a space, or another mark that names can hold, divides the labels in a cell."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from harness.core.errors import HarnessError
from harness.data.formats.cells import NO_SEPARATOR

_MARKS = ";|,/+# "
_ZEROS_AND_ONES = re.compile(r"[01]{3,}")


def dividing_mark(
    cells: Sequence[tuple[str, str]], is_concept: Callable[[str], bool]
) -> str | None:
    """For cells, with their places, that each hold one label so far. None if they plainly do."""
    counts = Counter(cell for _, cell in cells if not is_concept(cell))
    if len(set(map(len, counts))) == 1 and all(map(_ZEROS_AND_ONES.fullmatch, counts)):
        raise HarnessError(
            f"{cells[0][0]}: labels such as {cells[0][1]!r:.60} look like rows of 0s and 1s. List "
            "the names or ids of each document's own labels instead. If each is one label, put "
            f"'label_separator: {NO_SEPARATOR}' in a dataset.yaml."
        )
    doubts = []
    for mark in _MARKS:
        parts = {cell: [p.strip() for p in cell.split(mark) if p.strip()] for cell in counts}
        if not (divided := {cell for cell, own in parts.items() if len(own) > 1}):
            continue
        uses = Counter(part for own in parts.values() for part in set(own))
        free = _share_of_free_parts(parts, counts)
        if all(map(is_concept, uses)) or (free >= 0.9 and len(counts) > len(uses)):
            return mark
        are_names = free < 0.2 and len(counts) <= min(len(uses), counts.total() / 2)
        if not (are_names or max(uses.values()) == 1):
            doubts.append((mark, *next(row for row in cells if row[1] in divided)))
    if doubts:
        mark, place, cell = doubts[0]
        raise HarnessError(
            f"{place}: {cell!r:.60} may be one label or several. In a dataset.yaml, put "
            f"\"label_separator: '{mark}'\" if {mark!r} divides labels, or "
            f"'label_separator: {NO_SEPARATOR}' if each document has one label."
        )
    return None


def _share_of_free_parts(parts: Mapping[str, list[str]], counts: Mapping[str, int]) -> float:
    """A label can start one list and end another. The words of a name keep their places."""
    lists = [own for own in parts.values() if own]
    free = {own[0] for own in lists} & {own[-1] for own in lists}
    used = [(p in free, counts[cell]) for cell, own in parts.items() if len(own) > 1 for p in own]
    return sum(count for is_free, count in used if is_free) / sum(count for _, count in used)
