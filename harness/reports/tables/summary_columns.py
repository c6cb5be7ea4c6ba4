"""The columns of the summary: for each data set and metric, the run that stands for each method."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from harness.data.names import TASKS
from harness.data.plugin import PublishedResult
from harness.data.registry import info_of
from harness.metrics.names import ZERO_SHOT
from harness.reports.tables.absences import FINISHED, Absence
from harness.reports.tables.additions import homeless
from harness.reports.tables.choice import best_on_validation
from harness.reports.tables.entries import Row
from harness.reports.tables.grouping import Board
from harness.reports.tables.published import best_published, published_for
from harness.reports.tables.ranking import scores_of
from harness.reports.tables.selection import Selection
from harness.reports.tables.table import NOTHING, Cell, Score
from harness.store.tracks import Track

NOT_RUN = "not run"


class Method(NamedTuple):
    """A line of the summary."""

    key: str  # An approach, or one of its recipes or runs that the user has named.
    is_imported: bool
    stacked_on: str
    track: Track
    is_submitted: bool = False


@dataclass(frozen=True)
class SummaryColumn:
    dataset: str  # As it is shown.
    source: str  # The data set's name in its records.
    metric: str
    rows: Mapping[Method, Row]
    absences: Mapping[Method, Sequence[Absence]] = field(default_factory=dict)
    published: PublishedResult | None = None
    # Whether it speaks for its data set in a mean rank: the first metric, on the most methods.
    is_ranked: bool = False

    @cached_property
    def cells(self) -> dict[Method, Score]:
        if not (rows := list(self.rows.values())):
            return {}
        scores = scores_of(rows, self.metric, has_marks=True)
        return {
            method: replace(score, effort=row.effort)
            for (method, row), score in zip(self.rows.items(), scores, strict=True)
        }

    def cell(self, method: Method) -> Cell | Score:
        if absences := self.absences.get(method):
            return Cell(None, ", ".join(dict.fromkeys(own.first.status for own in absences)))
        return self.cells.get(method, NOTHING)

    def status(self, method: Method) -> str:
        if method in self.absences:
            return self.cell(method).text
        return FINISHED if method in self.rows else NOT_RUN


def method_of(row: Row, selection: Selection) -> Method:
    key, record = selection.method_key(row), row.record
    return Method(key, bool(record.imported), row.stacked_on, row.track, record.submitted)


def _method_of_absence(absence: Absence, rows: Sequence[Row], selection: Selection) -> Method:
    """It has no config, so a run of the same recipe says whether it was stacked."""
    base = next((row.stacked_on for row in rows if absence.has_settings_of(row)), "")
    return Method(selection.absence_key(absence), False, base, absence.first.track)


def summary_task(board: Board) -> str:
    tasks = [row.record.task for row in board.rows] + [own.first.task for own in board.absences]
    return next((task for task in TASKS if task in tasks), TASKS[0])


def summary_columns(board: Board, selection: Selection) -> list[SummaryColumn]:
    task, by_data = summary_task(board), defaultdict(list)
    for rows in board.tables:
        record, evaluation = rows[0].record, rows[0].evaluation
        is_fair = evaluation.sample != ZERO_SHOT and evaluation.choices != "listed"
        if record.task == task and is_fair:
            by_data[record.data_fingerprint].append(rows)
    absences = [own for own in board.absences if own.first.task == task]
    names = {
        key: selection.dataset_name(own[0][0].record, short=True) for key, own in by_data.items()
    }
    uses, columns, every_row = Counter(names.values()), [], board.rows
    after_name = "" if task == TASKS[0] else f", {task}"

    def by_method(own: Sequence[Absence]) -> dict[Method, list[Absence]]:
        grouped = defaultdict(list)
        for absence in own:
            grouped[_method_of_absence(absence, every_row, selection)].append(absence)
        return grouped

    for fingerprint, tables in by_data.items():
        if uses[name := names[fingerprint]] > 1:
            name += f" [{fingerprint[:6]}]"
        here = by_method([own for own in absences if own.is_on_data_of(tables[0][0].record)])
        columns += _columns_of_dataset(name + after_name, tables, here, selection)
    for own in homeless(absences, [rows for tables in by_data.values() for rows in tables]):
        name, info = selection.dataset_name(own[0].first, short=True), info_of(own[0].first.dataset)
        metric = next(iter(selection.metrics), info.headline if info else "")
        columns.append(
            SummaryColumn(name + after_name, own[0].first.dataset, metric, {}, by_method(own))
        )
    return columns


def _columns_of_dataset(
    name: str,
    tables: Sequence[Sequence[Row]],
    absences: Mapping[Method, Sequence[Absence]],
    selection: Selection,
) -> list[SummaryColumn]:
    record, columns = tables[0][0].record, list[SummaryColumn]()
    metrics = selection.metrics or [record.headline]
    for metric in metrics:
        shown: set[Method] = set()
        # The whole test split comes first. A sample follows only for an approach that needs it.
        for rows in tables:
            if (chosen := _representatives(rows, metric, selection)).keys() - shown:
                label = name + _sample_mark(rows[0], is_second=bool(shown))
                is_whole = rows[0].evaluation.sample == "full"
                published = published_for(rows[0], selection) if is_whole else []
                cells = _with_absences(chosen, absences)
                best = best_published(published, metric)
                columns.append(SummaryColumn(label, record.dataset, metric, *cells, best))
                shown |= chosen.keys()
    if not columns and absences:
        return [SummaryColumn(name, record.dataset, metrics[0], {}, absences)]
    first = [column for column in columns if column.metric == metrics[0] and column.rows]
    ranked = max(first, key=lambda column: len(column.rows), default=None)
    return [replace(column, is_ranked=column is ranked) for column in columns]


def _with_absences(
    rows: Mapping[Method, Row], absences: Mapping[Method, Sequence[Absence]]
) -> tuple[dict[Method, Row], dict[Method, Sequence[Absence]]]:
    """A row with a seed that gave no result has no value, since the others would flatter it."""
    absent = dict(absences)
    for method in rows.keys() & absences.keys():
        # In the free track, it may be another recipe that gave no result.
        if own := [a for a in absent.pop(method) if a.has_settings_of(rows[method])]:
            absent[method] = own
    return {method: row for method, row in rows.items() if method not in absent}, absent


def _sample_mark(row: Row, *, is_second: bool) -> str:
    if (sample := row.evaluation.sample) != "full":
        return f" (sample {sample})"
    return f" [thesaurus {(row.record.thesaurus_fingerprint or 'none')[:6]}]" if is_second else ""


def _representatives(rows: Sequence[Row], metric: str, selection: Selection) -> dict[Method, Row]:
    by_method = defaultdict(list)
    for row in rows:
        by_method[method_of(row, selection)].append(row)
    # One row serves all of a data set's columns, so that a line of the table is one system.
    chosen = {
        method: best_on_validation(own, selection.metrics) for method, own in by_method.items()
    }
    return {method: row for method, row in chosen.items() if row.mean(metric) is not None}
