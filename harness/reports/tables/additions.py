"""The lines below a table's ranked rows: runs that gave no result, and published figures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from harness.metrics.names import ZERO_SHOT
from harness.reports.tables.absences import Absence
from harness.reports.tables.entries import Row
from harness.reports.tables.published import numbered, published_cell, published_for, sources_note
from harness.reports.tables.selection import Selection
from harness.reports.tables.table import NOTHING, Cell


class Line(NamedTuple):
    """A line that is not ranked."""

    name: str
    mark: str  # "published", or why there is no result.
    cells: list[Cell]  # One for each metric.
    recipe: str = ""
    backbone: str = ""
    track: str = ""


class Additions(NamedTuple):
    lines: list[Line]
    note: str  # With a space before it, if there is one.


def absence_lines(absences: Sequence[Absence], metrics: int, selection: Selection) -> Additions:
    lines, causes = [], []
    for absence in absences:
        own, name = absence.first, selection.absence_name(absence)
        cells = [Cell(None, own.status), *[NOTHING] * (metrics - 1)]
        lines.append(Line(name, own.status, cells, absence.recipe, own.backbone or "", own.track))
        causes.append(f" {name} ({own.status}): {absence.cause.removesuffix('.')}.")
    return Additions(lines, "".join(dict.fromkeys(causes)))


def _home(absence: Absence, ranked: Sequence[Sequence[Row]]) -> Sequence[Row] | None:
    """The table that its result would have stood in, or else the first of its data set."""
    own = [rows for rows in ranked if absence.is_on_data_of(rows[0].record)]
    sample = absence.first.sample or "full"
    return min(own, key=lambda rows: rows[0].evaluation.sample != sample, default=None)


def homeless(absences: Sequence[Absence], ranked: Sequence[Sequence[Row]]) -> list[list[Absence]]:
    """By data set and task, those where no run gave a result."""
    grouped = defaultdict(list)
    for own in absences:
        if _home(own, ranked) is None:
            grouped[own.first.dataset, own.first.task].append(own)
    return [grouped[key] for key in sorted(grouped)]


def _published_lines(
    rows: Sequence[Row], ranked: Sequence[Sequence[Row]], metrics: Sequence[str], chosen: Selection
) -> Additions:
    """They join the first table of their data set and protocol."""

    def kind(row: Row) -> tuple[str, str, str]:
        return row.record.dataset, row.record.task, row.evaluation.protocol

    sample = rows[0].evaluation.sample
    if sample == ZERO_SHOT or next(t for t in ranked if kind(t[0]) == kind(rows[0])) is not rows:
        return Additions([], "")
    results = [r for r in published_for(rows[0], chosen) if r.metrics.keys() & set(metrics)]
    marks = numbered(sources := [result.source for result in results])
    lines = [
        Line(f"{r.method} {marks[r.source]}", "published", [published_cell(r, m) for m in metrics])
        for r in results
    ]
    on_others = " They were not measured on this sample." if lines and sample != "full" else ""
    return Additions(lines, sources_note(sources) + on_others)


def additions_to(
    rows: Sequence[Row],
    ranked: Sequence[Sequence[Row]],
    absences: Sequence[Absence],
    metrics: Sequence[str],
    selection: Selection,
) -> Additions:
    """For the table of these `rows`, which is one of `ranked`."""
    here = [own for own in absences if own.is_on_data_of(rows[0].record)]
    absent = absence_lines([o for o in here if _home(o, ranked) is rows], len(metrics), selection)
    published = _published_lines(rows, ranked, metrics, selection)
    return Additions(absent.lines + published.lines, absent.note + published.note)
