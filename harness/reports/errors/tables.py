"""Lay out the DataFrames of an error report for reading."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas

from harness.reports.tables.label_names import listed_names, short_name
from harness.reports.tables.table import AnyCell, Cell, Table, percent

_HEADINGS = {"f1": "F1", "training_count": "Training documents"}
_MOST_GROUPS = 200
_DISTANCE = (
    "A pair counts each document in which the first label is missed and the second is spurious. "
    "The distance counts links in the hierarchy: 1 is parent and child, and n/a is no common "
    "ancestor."
)


def _heading(column: str) -> str:
    name, side = column, ""
    if column.endswith(("_a", "_b")):
        name, side = column[:-2], f" ({column[-1].upper()})"
    return _HEADINGS.get(name, name if "@" in name else name.capitalize()) + side


def _cell(column: str, value: Any) -> AnyCell:
    if isinstance(value, str):  # A title is cut when the run stores it.
        return value if column == "title" else short_name(value)
    if isinstance(value, list):
        return listed_names(value)
    if pandas.isna(value):
        return Cell(None, "n/a")
    return Cell(value, percent(value)) if isinstance(value, float) else value


def _table(frame: pandas.DataFrame, title: str, note: str = "") -> Table:
    rows = [[*map(_cell, frame.columns, row)] for row in frame.astype(object).to_numpy().tolist()]
    return Table([*map(_heading, frame.columns)], rows, title, note)


def stacked(table: Table) -> Table:
    """A table of documents with one field on each line, since a terminal is too narrow for it."""
    if "Title" not in table.header:
        return table
    lines = [
        line
        for row in table.texts
        for line in [
            *([name, cell] for name, cell in zip(table.header, row, strict=True) if cell),
            ["", ""],
        ]
    ]
    return Table(["Field", "Value"], lines[:-1], table.title, table.note)


def _both_ends(frame: pandas.DataFrame, what: str, top: int) -> list[Table]:
    return [
        _table(frame[frame.f1_a > frame.f1_b.fillna(0)].head(top), f"{what} where A is better"),
        _table(
            frame[frame.f1_b > frame.f1_a.fillna(0)][::-1].head(top), f"{what} where B is better"
        ),
    ]


def _by_attribute(groups: pandas.DataFrame, name: str, most: int) -> Table:
    own = groups[groups.attribute == name].drop(columns="attribute").rename(columns={"value": name})
    note = f"These are the {most:,} largest of {len(own):,} groups." if len(own) > most else ""
    return _table(own.nlargest(most, "documents").sort_index(), f"By {name}", note)


def error_tables(
    frames: Mapping[str, pandas.DataFrame], top: int, confusions_note: str, *, is_pair: bool
) -> list[Table]:
    documents, labels, groups = frames["documents"], frames["labels"], frames["groups"]
    attributes = list(dict.fromkeys(groups.get("attribute", ())))
    documents = documents.drop(columns=attributes)
    if is_pair:
        long = [*_both_ends(documents, "Documents", top), *_both_ends(labels, "Labels", top)]
    else:
        long = [
            _table(documents[documents.f1 < 1].head(top), "The worst documents"),
            _table(labels[labels.f1 < 1].head(top), "The labels with the most mistakes"),
        ]
    pairs = frames["confusions"].drop(columns=["missed_id", "spurious_id"]).head(top)
    tables = [
        _table(
            frames["bands"], "By label frequency", "In percent, pooled over each band's labels."
        ),
        *(_by_attribute(groups, name, max(top, _MOST_GROUPS)) for name in attributes),
        *long,
        _table(pairs, "Confused labels", f"{_DISTANCE} {confusions_note}".strip()),
    ]
    return [table for table in tables if table.rows]
