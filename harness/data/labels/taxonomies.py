"""A user's own taxonomy, and the labels of a corpus checked against it."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

from eurovoc import SKOS_FORMATS, Term, Thesaurus, ThesaurusError, from_outline, read_skos
from harness.core.errors import HarnessError
from harness.core.vocabulary import Vocabulary
from harness.data.formats.cells import split_labels
from harness.data.formats.rows import identifier, normal_label, one_of
from harness.data.formats.tables import read_rows
from harness.data.labels.eurovoc_source import load_eurovoc

_PARENT_KEYS = ("parent", "parent_id", "parents", "broader")
_EUROVOC_URI = re.compile(r"\Ahttps?://eurovoc\.europa\.eu/")


def load_taxonomy(source: str, folder: Path, language: str, encoding: str) -> Thesaurus:
    if source.lower() == "eurovoc":
        return load_eurovoc()
    path = folder / Path(source).expanduser()
    try:
        return (
            read_skos(path, language)
            if path.suffix.lower() in SKOS_FORMATS
            else _read_table(path, encoding)
        )
    except ThesaurusError as error:
        raise HarnessError(f"{path}: {error}") from None


def _read_table(path: Path, encoding: str) -> Thesaurus:
    terms: dict[str, Term] = {}
    links: dict[tuple[str, str], str] = {}
    for place, fields in read_rows(path, ("id", "name", *_PARENT_KEYS), encoding):
        id_ = identifier(fields.get("id"), "the 'id'", place)
        name = " ".join(identifier(fields.get("name"), "the 'name'", place).split())
        others = listed_in_cell(fields.get("alternative_names"), "an alternative name", place)
        term = Term("concept", id_, name, tuple(others))
        if terms.setdefault(id_, term) != term:
            raise HarnessError(f"{place} gives {id_!r} a second name, after {terms[id_].name!r}.")
        unknown_names = fields.keys() - {"id", "name", "alternative_names"}
        if unknown_names and unknown_names.isdisjoint(_PARENT_KEYS):
            raise HarnessError(
                f"{place} has {min(unknown_names)!r}, but no column called 'parent'."
            )
        for parent in listed_in_cell(one_of(fields, _PARENT_KEYS, place), "a parent", place):
            links[id_, parent] = place
    for (_, parent), place in links.items():
        if parent not in terms:
            raise HarnessError(f"{place}: the parent {parent!r} is no id in this table.")
    return from_outline(terms.values(), links)


def listed_in_cell(cell: Any, what: str, place: str) -> list[str]:
    items = split_labels(cell or "", "|" if "|" in str(cell) else ";", place)
    return [
        identifier(item, what, place) for item in (items if isinstance(items, list) else [items])
    ]


class LabelResolver:
    """Turns a label into a concept's id. A URI will do, and so will a name if it is unique."""

    def __init__(self, thesaurus: Thesaurus | None) -> None:
        self._thesaurus = thesaurus

    @cached_property
    def _by_id(self) -> dict[str, str]:
        assert self._thesaurus is not None
        if isinstance(self._thesaurus, Vocabulary):  # Its ids are in their normal spelling already.
            return {id_: id_ for id_ in self._thesaurus.ids.to_pylist()}
        ids = self._thesaurus.id_of_uri | {id_: id_ for id_ in self._thesaurus.concepts}
        return {normal_label(key): id_ for key, id_ in ids.items()} | ids

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        assert self._thesaurus is not None
        by_name = defaultdict(list)
        for term in self._thesaurus.concepts.values():
            by_name[normal_label(term.name).casefold()].append(term.id)
        return by_name

    def _candidates(self, label: str) -> list[str]:
        if self._thesaurus is None:
            return []
        for key in (label, _EUROVOC_URI.sub("", label)):
            if key in self._by_id:
                return [self._by_id[key]]
        named = self._thesaurus.shared_notations.get(label) or self._by_name.get(
            label.casefold(), []
        )
        return [id_ for id_ in named if id_ not in self._thesaurus.deprecated] or named

    def is_concept(self, label: str) -> bool:
        return bool(self._candidates(label))

    def resolve(self, label: str, place: str) -> str:
        if (thesaurus := self._thesaurus) is None:
            return label
        candidates = self._candidates(label)
        if len(candidates) > 1:
            raise HarnessError(
                f"{place}: {label!r} names the concepts {', '.join(sorted(candidates))}. Use an id."
            )
        if not candidates:
            padded = [id_ for id_ in thesaurus.concepts if id_.lstrip("0") == label]
            hint = f" Did a spreadsheet drop the zero of {padded[0]!r}?" if padded else ""
            raise HarnessError(f"{place}: the label {label!r} is not in {thesaurus.name}.{hint}")
        return candidates[0]
