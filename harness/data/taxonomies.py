"""A user's own taxonomy, and the labels of a corpus checked against it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from eurovoc import SKOS_FORMATS, Term, Thesaurus, ThesaurusError, from_outline, read_skos
from harness.core.errors import HarnessError
from harness.data.builtin.thesaurus import load_eurovoc
from harness.data.readers.cells import split_labels
from harness.data.readers.rows import identifier, one_of
from harness.data.readers.tables import read_rows

_PARENT_KEYS = ("parent", "parent_id", "parents", "broader")


def load_taxonomy(source: str, folder: Path, language: str) -> Thesaurus:
    if source.lower() == "eurovoc":
        return load_eurovoc()
    path = folder / Path(source).expanduser()
    try:
        return (
            read_skos(path, language) if path.suffix.lower() in SKOS_FORMATS else _read_table(path)
        )
    except ThesaurusError as error:
        raise HarnessError(f"{path}: {error}") from None


def _read_table(path: Path) -> Thesaurus:
    terms: dict[str, Term] = {}
    links: dict[tuple[str, str], str] = {}
    for place, fields in read_rows(path, ("id", "name", *_PARENT_KEYS)):
        id_ = identifier(fields.get("id"), "the 'id'", place)
        term = Term(
            "concept", id_, " ".join(identifier(fields.get("name"), "the 'name'", place).split())
        )
        if terms.setdefault(id_, term) != term:
            raise HarnessError(f"{place} gives {id_!r} a second name, after {terms[id_].name!r}.")
        unknown_names = fields.keys() - {"id", "name"}
        if unknown_names and unknown_names.isdisjoint(_PARENT_KEYS):
            raise HarnessError(
                f"{place} has {min(unknown_names)!r}, but no column called 'parent'."
            )
        parents = one_of(fields, _PARENT_KEYS, place) or ""
        parents = split_labels(parents, "|" if "|" in str(parents) else ";", place)
        for parent in parents if isinstance(parents, list) else [parents]:
            links[id_, identifier(parent, "a parent", place)] = place
    for (_, parent), place in links.items():
        if parent not in terms:
            raise HarnessError(f"{place}: the parent {parent!r} is no id in this table.")
    return from_outline(terms.values(), links)


def label_resolver(thesaurus: Thesaurus | None) -> Callable[[str, str], str]:
    """Turns a label and its place into a concept's id. A name will do, if it is unique."""
    if thesaurus is None:
        return lambda label, _: label
    by_name = defaultdict(list)
    for term in thesaurus.concepts.values():
        by_name[term.name.casefold()].append(term.id)

    def resolve(label: str, place: str) -> str:
        if label in thesaurus.concepts:
            return label
        named = by_name.get(" ".join(label.split()).casefold(), [])
        if len(named) > 1:
            raise HarnessError(
                f"{place}: {label!r} names the concepts {', '.join(named)}. Use an id."
            )
        if not named:
            padded = [id_ for id_ in thesaurus.concepts if id_.lstrip("0") == label]
            hint = f" Did a spreadsheet drop the zero of {padded[0]!r}?" if padded else ""
            raise HarnessError(f"{place}: the label {label!r} is not in {thesaurus.name}.{hint}")
        return named[0]

    return resolve
