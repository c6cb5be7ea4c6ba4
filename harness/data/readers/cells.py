"""Lists that were written into one cell."""

from __future__ import annotations

import ast
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from harness.core.errors import HarnessError
from harness.core.strings import list_literal_items

NO_SEPARATOR = "none"


def written_list(cell: str) -> list[str] | None:
    """The items of a JSON or Python list, with numbers as they were typed. None for other text."""
    if (items := list_literal_items(cell)) is None:
        return None
    try:
        return [_unquoted(item[0]) for item in items]
    except (SyntaxError, ValueError):
        return None


def _unquoted(item: str) -> str:
    if not item.startswith(("'", '"')):
        return item
    with suppress(ValueError):
        return json.loads(item, strict=False)
    return ast.literal_eval(item)


def label_separator(cells: Sequence[tuple[str, Any]]) -> str:
    """The one mark that divides labels in these cells, each given with its place."""
    texts = [
        (p, cell)
        for p, cell in cells
        if isinstance(cell, str) and not cell.lstrip().startswith("[")
    ]
    first = {m: next((place for place, cell in texts if m in cell.strip()), None) for m in ";|,\n"}
    remedy = "Say which divides the labels with label_separator in a dataset.yaml."
    if first[";"] and first["|"]:
        raise HarnessError(f"Labels hold ';' in {first[';']} and '|' in {first['|']}. {remedy}")
    if first[";"] or first["|"]:
        return ";" if first[";"] else "|"
    if place := first[","] or first["\n"]:
        raise HarnessError(
            f"{place}: a comma or line break may divide two labels, or be part of one. Divide "
            f"labels with ';', or set label_separator to ',' or {NO_SEPARATOR} in a dataset.yaml."
        )
    return NO_SEPARATOR


def split_labels(cell: Any, separator: str, place: str) -> Any:
    """A list, from a list or from text. Anything else is left for the caller to refuse."""
    if not isinstance(cell, str):
        return cell
    if (items := written_list(cell)) is not None:
        return items
    if cell.lstrip().startswith("["):
        raise HarnessError(f'{place}: the labels start as a list, but are none. Write ["a", "b"].')
    return [
        part
        for part in ([cell] if separator == NO_SEPARATOR else cell.split(separator))
        if part.strip()
    ]
