"""Turn the rows of a user's files into labelled documents."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from eurovoc import Thesaurus
from harness.core.document_table import DocumentTable, joined_texts
from harness.core.errors import HarnessError
from harness.core.text_arrays import empty_texts, has_repeats, strings, text_array
from harness.data.attributes import ATTRIBUTE_KEYS, Attributes, attributes_in
from harness.data.checks.unread_columns import check_unread_columns
from harness.data.description import DatasetSettings
from harness.data.examples import Examples
from harness.data.formats.cells import split_labels
from harness.data.formats.jsonl import Row, column_name
from harness.data.formats.row_columns import RowColumns
from harness.data.formats.rows import (
    EXCLUDED_KEY,
    FEATURES_KEY,
    LABEL_KEYS,
    checked_labels,
    document_ids_in,
    has_ids,
    label_cells,
    ready_features,
    text_columns,
)
from harness.data.label_lists import LabelLists
from harness.data.labels.columns import find_label_columns, with_label_list
from harness.data.labels.lists import read_label_lists
from harness.data.labels.taxonomies import LabelResolver
from harness.data.names import FILE_STEMS, SPLITS, SplitName
from harness.data.splitting.dates import comparable_dates, date_parts
from harness.system.progress import log

_TRAIN = SPLITS.index("train")


class ReadExamples(NamedTuple):
    splits: Mapping[SplitName, Examples]
    dates: Mapping[str, date]  # By id, if the split rule names a column of them.
    attributes: Attributes
    excluded: Mapping[str, list[str]]  # By id, the labels that are removed from its scores.


def read_examples(
    split_rows: Mapping[SplitName, Sequence[Row]],
    settings: DatasetSettings,
    thesaurus: Thesaurus | None,
    ids_by_name: Mapping[str, str] = {},
) -> ReadExamples:
    (rows, homes), resolver = _labelled_rows(split_rows, settings), LabelResolver(thesaurus)
    for section in settings.sections:
        if section not in rows.keys:
            raise HarnessError(f"No row has the column {section!r}, which 'sections' names.")
    written = label_cells(rows)
    labels = read_label_lists(rows.places, written, homes == _TRAIN, settings, resolver.is_concept)
    days: list[tuple[int, ...]] = []
    if settings.split and settings.split.by:
        rows, days = _without_dates(rows, column_name(settings.split.by))
    if thesaurus or ids_by_name:
        labels = _resolved(labels, rows.places, resolver, ids_by_name)
    labels, ids = labels.in_order(), document_ids_in(rows) if has_ids(rows) else []
    texts = {name: text_array(own) for name, own in text_columns(rows, settings.sections).items()}
    features = None
    if FEATURES_KEY in rows.keys:
        features = text_array([ready_features(row) for row in rows])
    if not ids:
        whole = strings(joined_texts(DocumentTable.of_columns(empty_texts(len(rows)), texts)))
        lists = list(map(tuple, labels.lists()))
        ids = _ids_from_content(whole, lists, days)
        has_lists = all(isinstance(cell, list) for cell in written)
        _check_repeats(whole, lists, rows.places, has_lists=has_lists)
    documents = DocumentTable.of_columns(text_array(ids), texts, features)
    by_id = pc.sort_indices(documents.ids).to_numpy()
    if has_repeats(documents.ids.take(by_id)):
        _refuse_repeated_id(ids, rows.places)
    excluded = _excluded(rows, ids, settings, resolver) if EXCLUDED_KEY in rows.keys else {}
    attributes: dict[str, dict[str, str]] = defaultdict(dict)
    if rows.keys & ATTRIBUTE_KEYS:
        for id_, fields in zip(ids, rows.fields, strict=True):
            for key, value in attributes_in(fields).items():
                attributes[key][id_] = value
    check_unread_columns(rows, documents, settings.sections)
    examples = Examples(documents, labels)
    splits = {name: examples.take(by_id[homes[by_id] == n]) for n, name in enumerate(SPLITS)}
    dates = comparable_dates(dict(zip(ids, days, strict=False)))
    return ReadExamples(splits, dates, dict(attributes), excluded)


def _labelled_rows(
    split_rows: Mapping[SplitName, Sequence[Row]], settings: DatasetSettings
) -> tuple[RowColumns, np.ndarray]:
    """Each row that is not ignored, with our column names and its labels in one cell.

    With the place of each row's split in `SPLITS`.
    """
    read = {split: own for split, own in split_rows.items() if split not in settings.ignore_splits}
    listed = list(chain.from_iterable(read.values()))
    if settings.columns or settings.ignore_columns:
        listed = list(map(settings.renamed, listed))
    rows = RowColumns(listed)
    homes = np.repeat([SPLITS.index(split) for split in read], list(map(len, read.values())))
    if "split" in rows.keys:
        for row in np.flatnonzero(homes == _TRAIN).tolist():
            homes[row] = SPLITS.index(_own_split(*listed[row]))
        if (is_ignored := np.isin(homes, list(map(SPLITS.index, settings.ignore_splits)))).any():
            rows, homes = RowColumns(list(compress(listed, ~is_ignored))), homes[~is_ignored]
    label_columns = settings.label_columns
    if not label_columns and any(map(frozenset(LABEL_KEYS).isdisjoint, rows.shapes)):
        label_columns = find_label_columns(list(compress(rows, homes == _TRAIN)))
    if label_columns:
        rows = RowColumns([with_label_list(row, label_columns) for row in rows])
    return rows, homes


def _without_dates(rows: RowColumns, key: str) -> tuple[RowColumns, list[tuple[int, ...]]]:
    days = []
    for place, fields in rows:
        if key not in fields:
            raise HarnessError(f"{place} has no {key!r}. Its keys: {', '.join(fields)}.")
        days.append(date_parts(fields.pop(key), place))
    return RowColumns(list(rows)), days


def _resolved(
    labels: LabelLists,
    places: Sequence[str],
    resolver: LabelResolver,
    ids_by_name: Mapping[str, str],
) -> LabelLists:
    firsts = zip(strings(labels.names), labels.first_rows().tolist(), strict=True)
    return labels.renamed(
        [
            resolver.resolve(ids_by_name.get(name, name), places[row]) if row < len(labels) else ""
            for name, row in firsts
        ]
    )


def _excluded(
    rows: RowColumns, ids: Sequence[str], settings: DatasetSettings, resolver: LabelResolver
) -> dict[str, list[str]]:
    excluded = {}
    for id_, (place, fields) in zip(ids, rows, strict=True):
        if cell := fields.get(EXCLUDED_KEY):
            listed = split_labels(cell, settings.label_separator or ";", place)
            excluded[id_] = [resolver.resolve(own, place) for own in checked_labels(listed, place)]
    return excluded


def _ids_from_content(
    texts: Sequence[str], labels: Sequence[tuple[str, ...]], days: Sequence[tuple[int, ...]]
) -> list[str]:
    """So that the order of the rows changes nothing."""
    ids, repeats = [], Counter[str]()
    for text, own, day in zip(texts, labels, days or [()] * len(texts), strict=True):
        content = hashlib.sha256(ascii((text, own, *day)).encode()).hexdigest()[:16]
        repeats[content] = number = repeats.get(content, 0) + 1
        ids.append(f"{content}-{number}")
    return ids


def _refuse_repeated_id(ids: Sequence[str], places: Sequence[str]) -> None:
    first: dict[str, str] = {}
    for id_, place in zip(ids, places, strict=True):
        if first.setdefault(id_, place) != place:
            raise HarnessError(
                f"The id {id_!r} is in {first[id_]} and again in {place}. Give each document one "
                "row, with all its labels and an id of its own."
            )


def _check_repeats(
    texts: Sequence[str],
    labels: Sequence[tuple[str, ...]],
    places: Sequence[str],
    *,
    has_lists: bool,
) -> None:
    """Without ids, rows of one text and unlike labels may be one document or several."""
    first: dict[str, int] = {}
    for row, text in enumerate(texts):
        if labels[earlier := first.setdefault(text, row)] != labels[row]:
            both = f"{places[earlier]} and {places[row]}"
            if not has_lists and all(len(own) <= 1 for own in labels):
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
