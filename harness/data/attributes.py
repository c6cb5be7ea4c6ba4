"""A document's language and year. Error analysis groups by them, and no approach sees them."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeAlias

from harness.core.errors import HarnessError
from harness.data.splitting.dates import date_parts

# By the attribute's name, and then by document id.
Attributes: TypeAlias = Mapping[str, Mapping[str, str]]

_LANGUAGE_KEYS, _YEAR_KEYS = ("language", "lang"), ("year", "date")
ATTRIBUTE_KEYS = {*_LANGUAGE_KEYS, *_YEAR_KEYS}


def attributes_in(fields: Mapping[str, Any]) -> dict[str, str]:
    """Those that a row gives. A cell that is no date leaves the year unknown."""
    attributes = {}
    for key in reversed(_LANGUAGE_KEYS):
        if isinstance(cell := fields.get(key), str) and cell.strip():
            attributes["language"] = cell.strip().lower()
    for key in reversed(_YEAR_KEYS):
        if fields.get(key) and (year := _year(str(fields[key]))):
            attributes["year"] = year
    return attributes


@lru_cache(maxsize=1 << 15)
def _year(cell: str) -> str | None:
    with suppress(HarnessError):
        return str(date_parts(cell, "A cell")[0])
    return None
