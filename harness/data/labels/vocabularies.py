"""A flat vocabulary: the ids and names of all labels, with no hierarchy."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, islice, takewhile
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
_URI = r"<[^\s<>]+>|(?:\w+://|urn:)[^\s<>\"]+"
# A comma before an underscore is part of the URI, as in DBpedia's Paris,_Texas.
_MARK_AFTER_URI = re.compile(r'\s*"?(?:<[^\s<>]+>|\w+://[^\s<>",;]+)"?([,; ])(?!_)')
_ANNIF_HEADER = re.compile(r"(?=.*\buri\b).*\blabel[_ -]\w", re.IGNORECASE)
_LINES_TO_RECOGNISE = 20


def subject_in(line: str) -> dict[str, str]:
    """The `uri` and the `label` on a line of Annif's, as far as it has them."""
    after_uri = _MARK_AFTER_URI.match(line)
    mark = after_uri[1] if after_uri and "\t" not in line else "\t"
    if mark == " ":
        cells = line.split(maxsplit=1)
    elif mark != "\t" or re.match(rf'"(?:{_URI})"', line):  # As a spreadsheet saves it.
        cells = next(csv.reader([line.strip()[: csv.field_size_limit()]], delimiter=mark))
    else:
        cells = line.split("\t")
    subject: dict[str, str] = {}
    for cell in filter(None, map(str.strip, cells)):
        subject.setdefault("uri" if re.fullmatch(_URI, cell) else "label", cell)
    return subject


def _first_lines(path: Path, encoding: str) -> list[str]:
    return [line for _, line in islice(jsonl.filled_lines(path, encoding), _LINES_TO_RECOGNISE)]


def _are_subjects(lines: Sequence[str]) -> bool:
    """Most start with a URI and have a name. Annif's documents have their text first."""
    starts = [line for line in lines if re.match(rf'\s*"?(?:{_URI})', line)]
    return 2 * sum(len(subject_in(line)) == 2 for line in starts) > len(lines)


def is_annif_vocabulary(path: Path, encoding: str) -> bool:
    lines = _first_lines(path, encoding)
    is_header = (_ANNIF_HEADER.match(line) and "://" not in line for line in lines)
    return any(is_header) or (path.suffix != ".csv" and _are_subjects(lines))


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
    lines = _first_lines(path, encoding) if suffix in (".txt", ".tsv") else []
    are_subjects = _are_subjects(lines)
    above = takewhile(lambda line: "://" not in line, lines) if are_subjects else lines[:1]
    has_header = any(
        max(known_columns(line, wanted).values()) > 1
        or _ANNIF_HEADER.match(line)
        or (are_subjects and line.strip().count("\t") > 1)  # Any column may be the names.
        for line in above
    )
    if not has_header and (are_subjects or suffix == ".txt"):
        yield from (_subject_terms if are_subjects else _line_terms)(path, encoding)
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


def _subject_terms(path: Path, encoding: str) -> Iterator[tuple[str, Term]]:
    subjects = ((place, subject_in(line)) for place, line in jsonl.filled_lines(path, encoding))
    for place, subject in dropwhile(lambda row: "uri" not in row[1], subjects):  # Title rows.
        if "uri" not in subject:
            raise HarnessError(f"{place} is not of the form '<URI><tab>name'.")
        id_ = normal_label(subject["uri"])
        yield place, Term("concept", id_, normal_label(subject.get("label", id_)))


def _line_terms(path: Path, encoding: str) -> Iterator[tuple[str, Term]]:
    for place, line in jsonl.filled_lines(path, encoding):
        if cells := [cell for cell in map(normal_label, line.split("\t")) if cell]:
            yield place, Term("concept", cells[0], cells[:2][-1])
