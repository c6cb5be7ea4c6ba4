"""Turn the rows of a user's files into labelled documents."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from eurovoc import Thesaurus
from harness.core.errors import HarnessError
from harness.data.attributes import Attributes, attributes_in
from harness.data.checks.unread_columns import check_unread_columns
from harness.data.description import DatasetSettings
from harness.data.formats.cells import split_labels
from harness.data.formats.jsonl import Row, column_name
from harness.data.formats.rows import (
    EXCLUDED_KEY,
    Example,
    checked_labels,
    example_from,
    has_id,
    label_cell,
)
from harness.data.labels.columns import find_label_columns, with_label_list
from harness.data.labels.lists import read_label_lists
from harness.data.labels.taxonomies import LabelResolver
from harness.data.names import FILE_STEMS, SPLITS, SplitName
from harness.data.splitting.dates import comparable_dates, date_parts
from harness.system.progress import log

Splits = dict[SplitName, list[Example]]


class ReadExamples(NamedTuple):
    splits: Splits
    dates: Mapping[str, date]  # By id, if the split rule names a column of them.
    attributes: Attributes
    excluded: Mapping[str, list[str]]  # By id, the labels that are removed from its scores.


def _labelled_rows(
    rows: Mapping[SplitName, list[Row]], settings: DatasetSettings
) -> list[tuple[SplitName, Row]]:
    """Each row that is not ignored, with its split, our column names and its labels in one cell."""
    renamed = [
        (split, settings.renamed(row))
        for split, split_rows in rows.items()
        if split not in settings.ignore_splits
        for row in split_rows
    ]
    placed = [(_own_split(*row) if split == "train" else split, row) for split, row in renamed]
    kept = [(split, row) for split, row in placed if split not in settings.ignore_splits]
    train = [row for split, row in kept if split == "train"]
    if label_columns := settings.label_columns or find_label_columns(train):
        return [(split, with_label_list(row, label_columns)) for split, row in kept]
    return kept


def read_examples(
    rows: Mapping[SplitName, list[Row]],
    settings: DatasetSettings,
    thesaurus: Thesaurus | None,
    ids_by_name: Mapping[str, str] = {},
) -> ReadExamples:
    named, resolver = _labelled_rows(rows, settings), LabelResolver(thesaurus)
    for section in settings.sections:
        if not any(section in fields for _, (_, fields) in named):
            raise HarnessError(f"No row has the column {section!r}, which 'sections' names.")
    written = [(row[0], label_cell(row)) for _, row in named]
    is_train = [split == "train" for split, _ in named]
    label_lists = read_label_lists(written, is_train, settings, resolver.is_concept)
    needs_ids, repeats = not any(has_id(row) for _, row in named), Counter[str]()
    splits: Splits = {name: [] for name in SPLITS}
    places: dict[str, str] = {}
    date_key = column_name(settings.split.by) if settings.split and settings.split.by else None
    dates, excluded = {}, {}
    attributes: dict[str, dict[str, str]] = defaultdict(dict)
    for (split, (place, fields)), labels in zip(named, label_lists, strict=True):
        if date_key and date_key not in fields:
            raise HarnessError(f"{place} has no {date_key!r}. Its keys: {', '.join(fields)}.")
        day = date_parts(fields.pop(date_key), place) if date_key else ()
        concepts = (resolver.resolve(ids_by_name.get(label, label), place) for label in labels)
        document, label_ids = example_from(
            (place, fields), concepts, "" if needs_ids else None, settings.sections
        )
        if needs_ids:  # From the content, so that the order of the rows changes nothing.
            identity = ascii((document.text, label_ids, *day))
            content = hashlib.sha256(identity.encode()).hexdigest()[:16]
            repeats[content] += 1
            document = replace(document, id=f"{content}-{repeats[content]}")
        if places.setdefault(document.id, place) != place:
            raise HarnessError(
                f"The id {document.id!r} is in {places[document.id]} and again in {place}. "
                "Give each document one row, with all its labels and an id of its own."
            )
        splits[split].append(Example(document, label_ids))
        if day:
            dates[document.id] = day
        if cell := fields.get(EXCLUDED_KEY):
            listed = split_labels(cell, settings.label_separator or ";", place)
            excluded[document.id] = [
                resolver.resolve(label, place) for label in checked_labels(listed, place)
            ]
        for key, value in attributes_in(fields).items():
            attributes[key][document.id] = value
    examples = [example for split_examples in splits.values() for example in split_examples]
    if needs_ids:
        _check_repeats(examples, places, has_lists=all(isinstance(c, list) for _, c in written))
    check_unread_columns([row for _, row in named], examples, settings.sections)
    return ReadExamples(splits, comparable_dates(dates), dict(attributes), excluded)


def _check_repeats(examples: list[Example], places: Mapping[str, str], *, has_lists: bool) -> None:
    """Without ids, rows of one text and unlike labels may be one document or several."""
    first: dict[str, Example] = {}
    for example in examples:
        if (earlier := first.setdefault(example.document.text, example)).labels != example.labels:
            both = " and ".join(places[repeated.document.id] for repeated in (earlier, example))
            if not has_lists and all(len(labelled.labels) <= 1 for labelled in examples):
                raise HarnessError(
                    f"{both} have one text and two labels. Put a document's labels in one cell, "
                    "or add an 'id' column if they are two documents."
                )
            log.info("%s have one text and unlike labels. They count as two documents.", both)
            return


def _own_split(place: str, fields: Mapping[str, object]) -> SplitName:
    """The training file, or a lone one, may say in a column where each document belongs."""
    given = str(fields.get("split", "train")).strip().lower()
    for split in SPLITS:
        if given in FILE_STEMS[split]:
            return split
    raise HarnessError(f"{place}: the split must be train, validation or test, not {given!r}.")
