"""A flat vocabulary: the ids and names of all labels, with no hierarchy."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from eurovoc import SKOS_FORMATS, Term, Thesaurus
from harness.core.errors import HarnessError
from harness.core.vocabulary import Vocabulary
from harness.data.formats import jsonl
from harness.data.formats.delimited import known_columns
from harness.data.formats.rows import identifier, normal_label, one_of
from harness.data.formats.tables import delimited_rows, read_rows
from harness.data.labels.taxonomies import listed_in_cell, load_taxonomy

_ID_KEYS, _NAME_KEYS = ("id", "uri"), ("name", "label")
_ANNIF_LINE = re.compile(r"\s*(?:<[^\s<>]+>|(?:\w+://|urn:)[^\s<>]+)\t(?!\s*<?\w+://)")
_ANNIF_HEADER = re.compile(r"\W*uri\W.*\blabel_", re.IGNORECASE)


def is_annif_vocabulary(path: Path, encoding: str) -> bool:
    line = jsonl.first_line(path, encoding)
    return bool(_ANNIF_LINE.match(line) or _ANNIF_HEADER.match(line))


def read_vocabulary(path: Path, language: str | None, encoding: str) -> Thesaurus:
    """A table of ids and names, one of Annif's, SKOS, or a .txt file with a name a line."""
    names: dict[str, str] = {}
    alternative_names: dict[str, tuple[str, ...]] = {}
    for place, term in _terms(path, language, encoding):
        if (first := names.setdefault(term.id, term.name)) != term.name:
            raise HarnessError(f"{place} gives {term.id!r} a second name, after {first!r}.")
        if term.alternative_names:
            earlier = alternative_names.get(term.id, ())
            alternative_names[term.id] = tuple(dict.fromkeys([*earlier, *term.alternative_names]))
    if not names:
        raise HarnessError(f"{path} holds no labels.")
    try:
        # Its name is in the fingerprint, so it is not the file's.
        return Vocabulary("the vocabulary", names, alternative_names)
    except UnicodeEncodeError:
        raise HarnessError(f"{path} holds half of a Unicode surrogate pair.") from None


def _terms(path: Path, language: str | None, encoding: str) -> Iterator[tuple[str, Term]]:
    suffix, wanted = path.suffix.lower(), (*_ID_KEYS, *_NAME_KEYS)
    if suffix in SKOS_FORMATS:
        skos = load_taxonomy(path.name, path.parent, language or "en", encoding)
        for uri, id_ in skos.id_of_uri.items():
            yield str(path), replace(skos.concepts[id_], id=uri)
        return
    line = jsonl.first_line(path, encoding) if suffix in (".txt", ".tsv") else ""
    has_header = max(known_columns(line, wanted).values()) > 1
    if _ANNIF_LINE.match(line) or (suffix == ".txt" and not has_header):
        yield from _line_terms(path, encoding)
        return
    for place, fields in (delimited_rows if suffix == ".txt" else read_rows)(
        path, wanted, encoding
    ):
        id_, name = (one_of(fields, keys, place) for keys in (_ID_KEYS, _NAME_KEYS))
        if by_language := {k[6:]: v for k, v in fields.items() if k.startswith("label_")}:
            name = name or _name_in(by_language, language, place)
        id_ = normal_label(identifier(id_ or name, "the 'id' or 'name'", place))
        name = " ".join(identifier(name or id_, "the 'name'", place).split())
        others = listed_in_cell(fields.get("alternative_names"), "an alternative name", place)
        yield place, Term("concept", id_, name, tuple(others))


def _name_in(by_language: dict[str, str], language: str | None, place: str) -> str:
    if language is None and len(by_language) == 1:
        return next(iter(by_language.values()))
    if (code := (language or "").lower().replace("-", "_")) not in by_language:
        raise HarnessError(
            f"{place} has names in {', '.join(by_language)}. Choose one with 'language: CODE' in a "
            "dataset.yaml."
        )
    return by_language[code]


def _line_terms(path: Path, encoding: str) -> Iterator[tuple[str, Term]]:
    for place, line in jsonl.filled_lines(path, encoding):
        if cells := [cell for cell in map(normal_label, line.split("\t")) if cell]:
            yield place, Term("concept", cells[0], cells[:2][-1])
