"""Label names in a table for reading, where one long name or list must not fill the page."""

from __future__ import annotations

from collections.abc import Sequence

_LONGEST_NAME = 100
_MOST_NAMES = 30


def short_name(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def listed_names(names: Sequence[str]) -> str:
    shown, others = "; ".join(map(short_name, names[:_MOST_NAMES])), len(names) - _MOST_NAMES
    return f"{shown}; and {others:,} more" if others > 0 else shown
