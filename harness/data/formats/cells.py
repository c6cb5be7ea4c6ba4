"""The labels, or other items, that were written into one cell."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from harness.core.errors import HarnessError
from harness.core.strings import list_literal_items

NO_SEPARATOR = "none"
_URI = r"[A-Za-z][\w+.-]*://[^\s<>;|]++|urn:[^\s<>;|]++"
_URI_LIST = re.compile(rf"\s*+(?:(?:<(?:{_URI})>|(?:{_URI})(?<!,))\s*+)++")
# A Python tuple or set, or R's c(...). Without commas or quotes, "(1)" is text.
_ITEMS = r"""(|(?=[^,'"]*+[,'"]).*)"""
_OTHER_BRACKETS = re.compile(rf"c?\({_ITEMS}\)|\{{{_ITEMS}\}}|set\(\)", re.DOTALL)
_ZERO_FRACTION = r"(?:\.0*(?:e[-+]?0+)?)?"  # numpy.savetxt writes 1.000e+00.
_ZERO_OR_ONE = re.compile(rf"(?P<one>1{_ZERO_FRACTION}|true)|0{_ZERO_FRACTION}|false", re.I)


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


def uri_list(cell: str) -> list[str] | None:
    """URIs with white space between them, which cannot be part of one. None for other text."""
    if not _URI_LIST.fullmatch(cell) or re.search(r",[\w+.-]+://", cell):
        return None
    return re.findall(_URI, cell)


def zero_or_one(value: Any) -> bool | None:
    """The truth of 0, 1, 1.0, true and the like. None for any other value."""
    match = _ZERO_OR_ONE.fullmatch(str(value).strip())
    return bool(match["one"]) if match else None


def listed_labels(cell: str) -> list[str] | None:
    """The labels of a cell that needs no separator to be read. None for other text."""
    if other_brackets := _OTHER_BRACKETS.fullmatch(cell.strip()):
        return written_list(f"[{other_brackets[1] or other_brackets[2] or ''}]")
    items = written_list(cell)
    return uri_list(cell) if items is None else items


def label_separator(cells: Sequence[tuple[str, Any]]) -> str:
    """The one mark that divides labels in these cells, each given with its place."""
    texts = [
        (p, cell)
        for p, cell in cells
        if isinstance(cell, str)
        and not cell.lstrip().startswith("[")
        and listed_labels(cell) is None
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
            f"labels with ';', or set label_separator in a dataset.yaml: to ',' if commas divide "
            f"labels, or to {NO_SEPARATOR} if each document has one label."
        )
    return NO_SEPARATOR


def split_labels(cell: Any, separator: str, place: str) -> Any:
    """A list, from a list or from text. Anything else is left for the caller to refuse."""
    if not isinstance(cell, str):
        return cell
    if (items := listed_labels(cell)) is not None:
        return items
    if cell.lstrip().startswith("["):
        raise HarnessError(f'{place}: the labels start as a list, but are none. Write ["a", "b"].')
    if separator == NO_SEPARATOR:
        return [cell] if cell.strip() else []
    parts = [part for part in cell.split(None if separator == " " else separator) if part.strip()]
    if _has_paired_brackets(cell) and not all(map(_has_paired_brackets, parts)):
        raise HarnessError(
            f"{place}: dividing {cell!r:.60} at {separator!r} cuts through brackets. Write the "
            'labels as a list, ["a", "b"], or divide them with a mark that no label holds.'
        )
    return parts


def _has_paired_brackets(text: str) -> bool:
    return all(
        text.count(opening) == text.count(closing) for opening, closing in ("()", "{}", "[]")
    )
