"""The labels, or other items, that were written into one cell."""

from __future__ import annotations

import ast
import json
import re
from contextlib import suppress
from typing import Any

from harness.core.errors import HarnessError

NO_SEPARATOR = "none"
_URI = r"[A-Za-z][\w+.-]*://[^\s<>;|]++|urn:[^\s<>;|]++"
_URI_LIST = re.compile(rf"\s*+(?:(?:<(?:{_URI})>,?|(?:{_URI})(?<!,))\s*+)++")
_ZERO_FRACTION = r"(?:\.0*(?:e[-+]?0+)?)?"  # numpy.savetxt writes 1.000e+00.
_ZERO_OR_ONE = re.compile(rf"(?P<one>1{_ZERO_FRACTION}|true)|0{_ZERO_FRACTION}|false", re.I)

# What Python, numpy, pandas and PyTorch print around a list, and R's c in front of one.
_AROUND_LIST = re.compile(
    r"(?:(?:np\.)?array|tensor|Index|list|(?:frozen)?set)\(([\[({].*?[\])}])"
    r"(?:,\s*+(?:shape=\([^()]*\)|\w+=[^(),]*))*\)|c(\(.*\))",
    re.DOTALL,
)
_EMPTY_LISTS = ("set()", "frozenset()", "character(0)")
_STRING = (
    r"""[bu]?(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
    "|\u2018[^\u2019]*+\u2019|\u201c[^\u201d]*+\u201d"
)
_NUMBER = r"[-+]?\d++(?:\.\d*+)?(?:e[-+]?\d++)?"
# numpy leaves out the commas, so only an item without quotes needs one to end it.
_ITEM = re.compile(
    rf"""\s*+(?:
        (?:np\.\w++\()?(?P<value>{_STRING}|(?<=\(){_NUMBER})\)?
        | (?P<gap>\.\.\.|\u2026)
        | (?P<bare>(?![\[{{'"\u2018\u201c:])[^,]++)
    )\s*+[,;]?""",
    re.VERBOSE | re.DOTALL,
)
_NUMBERS = re.compile(rf"(?:\s*+{_NUMBER}(?![^\s,])\s*+,?)*+\s*+")
_MISSING_ITEMS = ("nan", "None", "null", "NULL", "NA", "<NA>")
_GAPS = ("...", "\u2026")
_BRACKET_OR_GAP = re.compile(r"[()\[\]{}\u2026]|\.\.\.")
_HASH = re.compile(r"(?<!\b[CFcf])#|#(?!#|$)")  # The last one of C# and F# divides nothing.
# The semicolon that ends an HTML entity, as in "R&amp;D", divides nothing either.
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#\d++|#x[\da-fA-F]++);")
_BETWEEN_SEMICOLONS = re.compile(rf"(?:{_ENTITY.pattern}|[^;])++")


class Words(str):
    """A cell in which white space divides labels, as in fastText. Another mark may do so too."""


def in_brackets(cell: str) -> tuple[str, str] | None:
    """The opening bracket and what it encloses, if one pair encloses the whole cell."""
    if not (cell := cell.strip()).endswith(("]", ")", "}")):
        return None
    if around := _AROUND_LIST.fullmatch(cell):
        cell = around[1] or around[2]
    if (pair := cell[:1] + cell[-1:]) not in ("[]", "()", "{}"):
        return ("[", "") if cell in _EMPTY_LISTS else None
    inside = cell[1:-1]
    closes_early = inside.find(pair[1]) < inside.find(pair[0]) and not re.search("['\"]", inside)
    return None if closes_early else (pair[0], inside)


def written_list(cell: str, place: str = "A cell") -> list[str] | None:
    """The items of a list of numbers, or of one with quotes, as they were typed. Otherwise None."""
    if (bracketed := in_brackets(cell)) is None:
        return None
    bracket, inside = bracketed[0], bracketed[1].strip()
    if "..." in inside and _NUMBERS.fullmatch(inside.replace("...", "0")):
        raise _shortened(place)
    if _NUMBERS.fullmatch(inside):
        is_list = bracket == "[" or "," in inside or not inside  # "(1)" is text.
        return [n.removesuffix(".") for n in inside.replace(",", " ").split()] if is_list else None
    items, end = [], 0
    while item := _ITEM.match(inside, end):
        if item["bare"] and end and inside[end - 1] not in ",;":
            return None
        items.append(item)
        end = item.end()
    if end < len(inside) or not any(item["value"] for item in items):
        return None
    if any(item["gap"] for item in items):
        raise _shortened(place)
    texts = (item["value"] or item["bare"].strip() for item in items)
    try:
        return [_unquoted(text) for text in texts if text not in _MISSING_ITEMS]
    except (SyntaxError, ValueError):
        return None


def _unquoted(item: str) -> str:
    if not re.fullmatch(_STRING, item, re.DOTALL):
        return item
    if item[0] not in "bu" and ("\\" not in item or item[0] not in "'\""):
        return item[1:-1]
    with suppress(ValueError):
        return json.loads(item, strict=False)
    value = ast.literal_eval(item)
    return value.decode() if isinstance(value, bytes) else value


def _shortened(place: str) -> HarnessError:
    return HarnessError(
        f"{place}: the list was cut short with '...', so some of its items are lost. numpy and "
        "pandas print long lists so. Save the data again, with array.tolist() in each cell."
    )


def uri_list(cell: str) -> list[str] | None:
    """URIs with white space between them, which cannot be part of one. None for other text."""
    if not _URI_LIST.fullmatch(cell) or re.search(r",[\w+.-]+://", cell):
        return None
    return re.findall(_URI, cell)


def zero_or_one(value: Any) -> bool | None:
    """The truth of 0, 1, 1.0, true and the like. None for any other value."""
    match = _ZERO_OR_ONE.fullmatch(str(value).strip())
    return bool(match["one"]) if match else None


def listed_labels(cell: str, place: str) -> list[str] | None:
    """The labels of a cell that needs no separator to be read. None for other text."""
    items = written_list(cell, place)
    return uri_list(cell) if items is None else items


def bare_items(cell: str, brackets: str) -> str | None:
    """What stands in a list without quotes, such as [a, b], that opens with one of `brackets`."""
    bracket, inside = in_brackets(cell) or ("none", "")
    return inside if bracket in brackets and not re.match(r"""\s*[\[{'"]""", inside) else None


def without_entities(text: str) -> str:
    return _ENTITY.sub("", text) if "&" in text else text


def parts_of(text: str, separator: str) -> list[str]:
    if separator == NO_SEPARATOR:
        parts = [text]
    elif separator == "#":
        parts = _HASH.split(text)
    elif separator == ";" and "&" in text:
        parts = _BETWEEN_SEMICOLONS.findall(text)
    else:
        parts = text.split(None if separator == " " else separator)
    return list(filter(None, map(str.strip, parts)))


def split_labels(cell: Any, separator: str, place: str) -> Any:
    """A list, from a list or from text. Anything else is left for the caller to refuse."""
    if not isinstance(cell, str):
        return cell
    if (items := listed_labels(cell, place)) is not None:
        return items
    if (inside := bare_items(cell, "[")) is not None:
        return divided(inside, separator if separator in inside else ",", place)
    return divided(cell, separator, place)


def divided(text: str, separator: str, place: str) -> list[str]:
    """The labels in text that is no list."""
    parts = parts_of(text, separator)
    if not _BRACKET_OR_GAP.search(text):
        return parts
    if text.lstrip().startswith("[") and (
        "]" not in text or re.match(r"""\s*\[\s*[\[{'"]""", text)
    ):
        if text.rstrip().endswith(_GAPS):
            raise _shortened(place)
        raise HarnessError(f'{place}: the labels start as a list, but are none. Write ["a", "b"].')
    if len(parts) > 1 and any(gap in parts for gap in _GAPS):
        raise _shortened(place)
    if _has_paired_brackets(text) and not all(map(_has_paired_brackets, parts)):
        raise HarnessError(
            f"{place}: dividing {text!r:.60} at {separator!r} cuts through brackets. Write the "
            'labels as a list, ["a", "b"], or divide them with a mark that no label holds.'
        )
    return parts


def _has_paired_brackets(text: str) -> bool:
    return all(
        text.count(opening) == text.count(closing) for opening, closing in ("()", "{}", "[]")
    )
