"""Read an EU act's date, its own number and the acts that it cites, from its text alone."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple
from weakref import WeakKeyDictionary

from harness import Document

# Not calendar.month_name, which follows the user's locale.
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_DATE = re.compile(rf"\b(\d\d?)\s+({'|'.join(_MONTHS)})\s+((?:19|20)\d\d)\b", re.ASCII | re.I)
_KINDS = {"Regulation": 1, "Directive": 2, "Decision": 3}
_KIND = re.compile("|".join(_KINDS))
# Starting with a digit, and only then looking behind it, lets the search skip ahead.
_NUMBER = re.compile(r"([0-9](?<![0-9/][0-9])[0-9]{0,3})/([0-9]{1,4})(?![0-9])")
# How far before a number its kind may stand, as in "Regulations (EC) No 1/2003 and No 2/2003".
_REACH = 120


class References(NamedTuple):
    """Acts as numbers that hold their kind and both halves of their official number."""

    own: list[int]
    in_title: list[int]
    in_text: list[int]


_read: WeakKeyDictionary[Document, References] = WeakKeyDictionary()


def adoption_day(document: Document) -> int | None:
    """The first date in the title, else in the header, as a count of days."""
    for text in (document.title, document.header):
        if match := _DATE.search(" ".join(text.split())):
            with suppress(ValueError):  # Such as 31 June.
                month = _MONTHS.index(match[2].lower()) + 1
                return date(int(match[3]), month, int(match[1])).toordinal()
    return None


def _act(kind: str, number: re.Match[str]) -> int:
    return (_KINDS[kind] * 10_000 + int(number[1])) * 10_000 + int(number[2])


def _cited(text: str, start: int = 0) -> list[int]:
    acts = []
    for number in _NUMBER.finditer(text, start):
        if kinds := _KIND.findall(text, max(0, number.start() - _REACH), number.start()):
            acts.append(_act(kinds[-1], number))
    return acts


def references(document: Document) -> References:
    if document not in _read:  # Each fold asks again.
        # An act's own number is the first in its title, before or after its kind.
        kind, number = _KIND.search(document.title), _NUMBER.search(document.title)
        own = [_act(kind[0], number)] if kind and number else []
        in_title = _cited(document.title, number.end() if number else 0)
        in_text = in_title + _cited(document.join(("recitals", "body")))
        others = (sorted(set(acts) - set(own)) for acts in (in_title, in_text))
        _read[document] = References(own, *others)
    return _read[document]
