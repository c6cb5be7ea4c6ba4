"""Read the dates of a column, and split documents in their order."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import accumulate
from typing import Any

import numpy as np

from harness.core.document_table import document_ids
from harness.core.errors import HarnessError
from harness.data.examples import Examples
from harness.data.formats.rows import Example
from harness.data.names import SplitName

# With slashes the year must be first, since 03/04/2020 is March to some and April to others.
# A time of day is ignored.
_DATE = re.compile(r"(\d{4})(?:\.0|[-/](\d\d?)(?:[-/](\d\d?)(?:[T ]\d.*)?)?|(\d\d)(\d\d))?")
_YEAR_LAST = ("%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")


def date_parts(cell: Any, place: str) -> tuple[int, ...]:
    """The year, and the month and the day as far as they are given."""
    text = str(cell).strip()
    if found := _DATE.fullmatch(text):
        parts = tuple(int(part) for part in found.groups() if part)
        with suppress(ValueError):
            first_day(parts)
            return parts
    for pattern in _YEAR_LAST:
        with suppress(ValueError):
            return datetime.strptime(text, pattern).timetuple()[:3]
    raise HarnessError(
        f"{place} needs a year or a date such as 2020-04-30, not {cell!r:.40}. "
        "Writing the year first leaves no doubt about the day and the month."
    )


def first_day(parts: Sequence[int]) -> date:
    return date(*[*parts, 1, 1][:3])


def comparable_dates(parts: Mapping[str, tuple[int, ...]]) -> dict[str, date]:
    """All as coarse as the coarsest, since "2020" is neither before nor after "2020-04-30"."""
    precision = min(map(len, parts.values()), default=3)
    return {id_: first_day(own[:precision]) for id_, own in parts.items()}


def first_dates(
    dates: Sequence[date], shares: Mapping[SplitName, float], given: Mapping[SplitName, date]
) -> dict[SplitName, date]:
    """Where each of the later splits starts, so that its size is nearest to its share."""
    counts = Counter(dates)
    days = sorted(counts)
    before = [0, *accumulate(counts[day] for day in days)]
    starts: dict[SplitName, date] = {}
    end = len(days)
    for splits_before, name in reversed(list(enumerate(shares, 1))):
        wanted = before[end] - shares[name] * len(dates)
        places = range(splits_before, end)
        if name in given:
            places = range(first := sum(day < given[name] for day in days), first + 1)
        if not places or not 0 < places[0] < end:
            raise HarnessError(
                f"The documents have {len(days)} different dates, from {days[0]} to {days[-1]}. "
                f"That leaves nothing for {name}, or nothing before it."
            )
        end = min(places, key=lambda place: abs(before[place] - wanted))
        starts[name] = days[end]
    return starts


def split_by_date(
    examples: Sequence[Example], dates: Mapping[str, date], starts: Mapping[SplitName, date]
) -> dict[SplitName, Examples]:
    table = Examples.of(examples)
    days = np.array([dates[id_].toordinal() for id_ in document_ids(table.documents)], int)
    splits, is_left = {}, np.ones(len(table), bool)
    for name in sorted(starts, key=starts.__getitem__, reverse=True):
        is_own = is_left & (days >= starts[name].toordinal())
        splits[name], is_left = table.where(is_own), is_left & ~is_own
    return splits | {"train": table.where(is_left)}
