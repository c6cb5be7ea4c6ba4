"""What divides the labels in a corpus's cells. One cell seldom tells, so all of them decide."""

from __future__ import annotations

import html
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from harness.core.errors import HarnessError
from harness.data.formats import cells
from harness.data.formats.cells import NO_SEPARATOR, Words
from harness.system.progress import log

_MARKS = ";|,/+# "
_ZEROS_AND_ONES = re.compile(r"[01]{3,}")
_TAGS = re.compile(r"\s*+(?:<[^<>]++>\s*+)++")
_QUOTED = re.compile(r"""\s*+['"].*['"]\s*+""", re.DOTALL)
_WORD = re.compile(r"[^\s,;]\S*(?<![,;])")
_TWO_ITEMS = re.compile(r"[^\s,;|]\s*+[,;|][\s,;|]*+[^\s,;|]")
_R_RANGE = re.compile(r"\s*+(\d{1,9}):(\d{1,9})\s*+")
_LONGEST_RANGE = 1000
_NUMBER_LIST = re.compile(r"\d++(?:\s*+,\s*+\d++)*+")
_ONE_NUMBER = re.compile(r"\d+(?:,\d+)?|\d{1,3}(?:,\d{3})+")

# Each cell comes after its place.
_Cells = Sequence[tuple[str, Any]]
_Test = Callable[[str], bool]


def divided_cells(
    written: _Cells, given: str | None, is_concept: _Test, is_missing: _Test
) -> _Cells:
    """Each text as a list of labels. `given` is the user's label_separator, if there is one."""
    has_words = any(isinstance(cell, Words) for _, cell in written)
    # Stack Exchange's XML dumps write <a><b> so.
    if any(isinstance(cell, str) and "&gt;&lt;" in cell for _, cell in written):
        written = [(p, html.unescape(c) if type(c) is str else c) for p, c in written]
    rows = _without_spaces(_without_brackets(written, given, is_missing), given)
    texts = [(place, cell.strip()) for place, cell in rows if isinstance(cell, str)]
    separator = given or _sure_mark(texts)
    divided = _divided(rows, separator)
    has_several = any(isinstance(ids, list) and len(ids) > 1 for _, ids in divided)
    single = [(p, text) for p, text in texts if text and "\n" not in text and not is_missing(text)]
    if separator == "\n" and not given:  # A few stray line breaks must not hide the real mark.
        broken = sum("\n" in text for _, text in texts)
        needed = dict.fromkeys(_MARKS, broken) | {" ": 20 * broken}  # Most names hold spaces.
        marks = "".join(m for m in _MARKS if sum(m in text for _, text in texts) > needed[m])
    elif given == NO_SEPARATOR or (has_several and separator != NO_SEPARATOR):
        return divided
    else:  # Beside lists, only a comma puts a single label in doubt.
        marks = "," if has_words or has_several else _MARKS
    if not (mark := _dividing_mark(single, marks, is_concept, separator)):
        # Commas divide labels so often that it takes a vocabulary, or the user, to say otherwise.
        doubts = [(p, t) for p, t in single if re.search(",(?!_)", t) and not is_concept(t)]
        # Where spaces would divide labels, a few commas are those of names.
        are_few = has_words and 2 * len({t for _, t in doubts}) < len({t for _, t in single})
        if doubts and "," in marks and not (given or are_few):
            raise _doubt(",", *doubts[0], separator)
        return divided
    if given:
        raise HarnessError(
            f"No cell holds the label_separator {given!r}, and {mark!r} divides the labels. Put "
            f"\"label_separator: '{mark}'\" in its place."
        )
    log.info("The labels are divided at %r.", mark)
    return _divided(rows, mark, whole=lambda text: is_missing(text) or is_concept(text))


def _divided(rows: _Cells, separator: str, whole: _Test = lambda _: False) -> _Cells:
    """`whole` tells the cells that are one label although they may hold the separator."""

    def labels(place: str, text: str) -> list[str]:
        return cells.divided(text, NO_SEPARATOR if whole(text.strip()) else separator, place)

    return [(p, labels(p, cell) if isinstance(cell, str) else cell) for p, cell in rows]


def _without_spaces(written: _Cells, given: str | None) -> _Cells:
    """`Words` as lists, or as plain text if white space divides none of them."""
    counts = Counter[str](cell for _, cell in written if isinstance(cell, Words))
    for mark in [given] if given else ";|,":
        if _divides_spaced_names(mark, counts, is_given=bool(given)):
            return [
                (place, cells.divided(cell, mark, place) if isinstance(cell, Words) else cell)
                for place, cell in written
            ]
    words = {n: _WORD.findall(c) for n, (_, c) in enumerate(written) if isinstance(c, Words)}
    uses = {word for own in words.values() for word in own}
    # A comma is part of a name such as Arts,_Culture, whose parts are no labels themselves.
    joined = [word for word in uses if "," in word]
    parts = [part for word in joined for part in word.split(",")]
    may_be_numbers = all(map(_ONE_NUMBER.fullmatch, joined)) and uses.isdisjoint(parts)
    commas_divide = not may_be_numbers and all(part in uses or part.isdigit() for part in parts)
    separator = given or ("," if commas_divide else NO_SEPARATOR)
    is_plain = separator == NO_SEPARATOR and all(len(own) <= 1 for own in words.values())
    rows = list(written)
    for row, own in words.items():
        labels = [part for word in own for part in cells.parts_of(word, separator)]
        rows[row] = rows[row][0], "".join(labels) if is_plain else labels
    return rows


def _divides_spaced_names(mark: str, counts: Mapping[str, int], *, is_given: bool) -> bool:
    """Whether the spaces in `Words` are those of names, as in "green tea;milk"."""
    if mark == NO_SEPARATOR or not any(mark in text for text in counts):
        return False
    parts = {text: cells.parts_of(text, mark) for text in counts}
    labels = {part for own in parts.values() for part in own}
    spaced = [label.split() for label in labels if " " in label]
    are_names = 2 * sum(not labels.issuperset(words) for words in spaced) > len(spaced)
    has_lists = any(len(own) > 1 for own in parts.values())
    return are_names and has_lists and (is_given or _share_of_free_parts(parts, counts) > 0.5)


def _without_brackets(written: _Cells, given: str | None, is_missing: _Test) -> _Cells:
    """Lists in brackets as lists, or as the text inside where it does not show its items."""
    texts = [
        c for _, c in written if isinstance(c, str) and c.strip() and not is_missing(c.strip())
    ]
    # A name can stand in brackets too, such as (other), or start with them, such as [old] tea.
    enclosed = list(filter(None, map(cells.in_brackets, texts)))
    starts_names = any(t.lstrip().startswith("[") and not cells.in_brackets(t) for t in texts)
    brackets = ""
    for bracket in "[({":
        insides = [inside for opening, inside in enclosed if opening == bracket]
        are_most, has_list = len(insides) > len(texts) / 2, any(map(_TWO_ITEMS.search, insides))
        if bracket != "[":
            opens_lists = are_most and has_list and given != NO_SEPARATOR
        elif any(isinstance(text, Words) for text in texts):
            opens_lists = has_list or (are_most and any(" " in inside for inside in insides))
        else:
            opens_lists = has_list or are_most
        if opens_lists and not (bracket == "[" and starts_names):
            brackets += bracket
    has_r_numbers = any(re.match(r"\s*+c\(\d", text) for text in texts)
    tagged = (
        text
        for text in texts
        if "><" in (text if isinstance(text, Words) else text.replace(" ", ""))
    )
    has_tags = any(map(_TAGS.fullmatch, tagged))
    # What is left of str(labels) once its brackets are stripped.
    lost_brackets = all(map(_QUOTED.fullmatch, texts))
    commas_divide = not given and not any(
        re.search("[;|]", cells.without_entities(inside)) for _, inside in enclosed
    )

    def opened(place: str, text: str) -> str | list[str]:
        if (items := cells.listed_labels(text, place)) is not None:
            return items
        if has_r_numbers and (ends := _R_RANGE.fullmatch(text)):  # R prints c(3, 4, 5) as 3:5.
            low, high = sorted(map(int, ends.groups()))
            if high - low < _LONGEST_RANGE:
                return list(map(str, range(low, high + 1)))
        if lost_brackets and (items := cells.written_list(f"[{text}]", place)):
            return items
        if has_tags and text.lstrip().startswith("<") and not is_missing(text.strip()):
            if not _TAGS.fullmatch(text):
                raise HarnessError(f"{place}: {text!r:.60} is not <a><b>, and may be cut short.")
            return re.findall(r"<([^<>]+)>", text)
        if (inside := cells.bare_items(text, brackets)) is None:
            return text
        return (
            cells.divided(inside, ",", place)
            if commas_divide and "," in inside
            else type(text)(inside)
        )

    return [(p, opened(p, cell) if isinstance(cell, str) else cell) for p, cell in written]


def _sure_mark(texts: Sequence[tuple[str, str]]) -> str:
    """A mark that needs no evidence, since names do not hold it."""
    texts = [(place, cells.without_entities(text)) for place, text in texts]
    first = {mark: next((p for p, text in texts if mark in text), None) for mark in ";|\n"}
    if first[";"] and first["|"]:
        raise HarnessError(
            f"Labels hold ';' in {first[';']} and '|' in {first['|']}. Say which divides the "
            "labels with label_separator in a dataset.yaml."
        )
    if first[";"] or first["|"] or not first["\n"]:
        return next((mark for mark, place in first.items() if place), NO_SEPARATOR)
    ends_with_no_comma = any(re.search(r"[^,\s][^\S\n]*\n", text) for _, text in texts)
    return "\n" if ends_with_no_comma else ","


def _doubt(mark: str, place: str, text: str, separator: str) -> HarnessError:
    otherwise = (
        "'label_separator: \"\\n\"' if line breaks do"
        if separator == "\n"
        else f"'label_separator: {NO_SEPARATOR}' if each document has one label"
    )
    return HarnessError(
        f"{place}: {text!r:.60} may be one label or several. In a dataset.yaml, put "
        f"\"label_separator: '{mark}'\" if {mark!r} divides labels, or {otherwise}."
    )


def _dividing_mark(
    texts: Sequence[tuple[str, str]], marks: str, is_concept: _Test, separator: str
) -> str | None:
    """For cells that each hold one label when divided at `separator`. None if they plainly do."""
    counts = Counter(text for _, text in texts if not is_concept(text))
    if len(set(map(len, counts))) == 1 and all(map(_ZEROS_AND_ONES.fullmatch, counts)):
        raise HarnessError(
            f"{texts[0][0]}: labels such as {texts[0][1]!r:.60} look like rows of 0s and 1s. List "
            "the names or ids of each document's own labels instead. If each is one label, put "
            f"'label_separator: {NO_SEPARATOR}' in a dataset.yaml."
        )
    if all(map(_NUMBER_LIST.fullmatch, counts)) and not all(map(_ONE_NUMBER.fullmatch, counts)):
        return ","
    doubts = []
    for mark in marks:
        parts = {text: cells.parts_of(text, mark) for text in counts}
        if not (divided := {text for text, own in parts.items() if len(own) > 1}):
            continue
        uses = Counter(part for own in parts.values() for part in set(own))
        free = _share_of_free_parts(parts, counts)
        combine_freely = free > 0.5 if mark == "#" else free >= 0.9 and len(counts) > len(uses)
        if combine_freely or all(map(is_concept, uses)):
            return mark
        are_names = free < 0.2 and len(counts) <= min(len(uses), counts.total() / 2)
        if not (are_names or max(uses.values()) == 1):
            doubts.append(_doubt(mark, *next(row for row in texts if row[1] in divided), separator))
    if doubts:
        raise doubts[0]
    return None


def _share_of_free_parts(parts: Mapping[str, list[str]], counts: Mapping[str, int]) -> float:
    """A label can start one list and end another. The words of a name keep their places."""
    lists = [own for own in parts.values() if own]
    free = {own[0] for own in lists} & {own[-1] for own in lists}
    used = [(p in free, counts[cell]) for cell, own in parts.items() if len(own) > 1 for p in own]
    return sum(count for is_free, count in used if is_free) / sum(count for _, count in used)
