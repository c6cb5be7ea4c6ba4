"""One table of approaches by data sets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from harness.core.errors import HarnessError
from harness.reports.formats.html import table_html
from harness.reports.formats.latex import PREAMBLE, latex
from harness.reports.formats.markdown import markdown
from harness.reports.tables.grouping import Board, read_board
from harness.reports.tables.published import numbered, published_cell, sources_note
from harness.reports.tables.ranking import marks_note
from harness.reports.tables.selection import Names, Selection
from harness.reports.tables.summary_columns import (
    Method,
    SummaryColumn,
    method_of,
    summary_columns,
    summary_task,
)
from harness.reports.tables.summary_json import cell_json, published_json
from harness.reports.tables.summary_names import method_names
from harness.reports.tables.summary_ranks import SummaryRanks
from harness.reports.tables.table import NOTHING, AnyCell, Cell, Score, Table, number
from harness.reports.tables.tracks import comparable
from harness.store.tracks import TRACKS

if TYPE_CHECKING:
    import pandas

PUBLISHED = "Best published (not ranked)"


class Summary:
    """The approaches of one track by data sets, the best mean rank first. `summary` makes one.

    Attributes
    ----------
    ranking : Ranking
        With `mean_ranks`, `time_ranks`, `friedman_p`, `critical_difference`, the `groups` of a
        critical-difference diagram, and the methods that are `unbeaten` in quality and time.
    """

    def __init__(self, _board: Board, _selection: Selection) -> None:
        board, self._track_note = comparable(_board, _selection)
        self._selection, self.columns = _selection, summary_columns(board, _selection)
        self._names = method_names(self.columns, _selection)
        task = summary_task(board)
        by_table = [
            [method_of(row, _selection) for row in rows if row.record.task == task]
            for rows in board.tables
        ]
        self._has_chosen = any(len(set(own)) < len(own) for own in by_table)
        self._left_out = sorted({m.key for own in by_table for m in own if m not in self._names})
        names = {method: self.name(method) for method in self._names}
        self._ranks = SummaryRanks(self.columns, names, _selection.ranked_datasets)
        self.ranking, self.ranks = self._ranks.ranking, self._ranks.by_method
        self.methods = sorted(names, key=lambda m: (self.ranks.get(m, np.inf), names[m]))

    def name(self, method: Method, marks_import: bool = True) -> str:
        """What a table calls a `method`, one of `methods`. `marks_import` adds "(imported)"."""
        name = self._names[method]
        return f"{name} (imported)" if method.is_imported and marks_import else name

    def headings(self, column: SummaryColumn) -> list[str]:
        """The data set and the metric of a `column`, which is one of `columns`."""
        return [column.dataset, self._selection.metric_name(column.metric)]

    @property
    def scores(self) -> list[Score]:
        """Every value of a run in the table."""
        return [score for column in self.columns for score in column.cells.values()]

    @property
    def track_note(self) -> str:
        """Which track the table holds, or which line is of which."""
        by_track = {t: [self.name(m) for m in self.methods if m.track == t] for t in TRACKS}
        lists = "; ".join(f"{t} has {', '.join(own)}" for t, own in by_track.items() if own)
        return self._track_note or f"Lines of different tracks had unequal effort: {lists}."

    @property
    def rank_note(self) -> str:
        """Which data sets the mean rank covers, what the tests say, and the unbeaten methods."""
        return self._ranks.note

    @property
    def published(self) -> list[Cell]:
        """The best published figure of each column. Empty if no column has one."""
        sources = self._sources()
        marks = numbered(sources.values())
        cells = [
            published_cell(own, c.metric, marks[sources[c.dataset, c.metric]])
            if (own := c.published)
            else NOTHING
            for c in self.columns
        ]
        return cells if marks else []

    def _sources(self) -> dict[tuple[str, str], str]:
        return {
            (column.dataset, column.metric): f"{own.method}: {own.source}"
            for column in self.columns
            if (own := column.published)
        }

    @property
    def published_note(self) -> str:
        """The source and the caveats of each published figure."""
        return sources_note(list(self._sources().values())).strip()

    @property
    def note(self) -> str:
        """How to read the table, and each run that is not an approach's plain default."""
        return self._note("is in bold")

    def _note(self, best: str) -> str:
        rows = [row for column in self.columns for row in column.rows.values()]
        parts = [self.track_note, marks_note(rows, self.scores, best), self.rank_note]
        if variants := [text for method in self.methods for text in self._variants(method)]:
            parts.append(f"The runs: {'; '.join(variants)}.")
        if self._has_chosen:
            by = (
                f" by {self._selection.metric_name(m[0])}" if (m := self._selection.metrics) else ""
            )
            parts.append(f"Of an approach's several recipes, the best on validation{by} is shown.")
        return " ".join(filter(None, [*parts, self.left_out_note, self.published_note]))

    @property
    def left_out_note(self) -> str:
        """Which approaches of the track have no line, since they have none of the metrics."""
        names = ", ".join(self._left_out)
        return f"Left out, with no value here: {names}." if names else ""

    def _variants(self, method: Method) -> list[str]:
        datasets: dict[str, dict[str, None]] = defaultdict(dict)
        for column in self.columns:
            if row := column.rows.get(method):
                datasets[row.variant_within_track][column.dataset] = None
        places = {variant: f" on {', '.join(names)}" for variant, names in datasets.items()}
        return [
            f"{self.name(method)} ({variant}){place if len(places) > 1 else ''}"
            for variant, place in places.items()
            if variant
        ]

    def _lines(self) -> list[tuple[str, Cell, list[Cell | Score]]]:
        """The name, the mean rank and the cells of each."""
        lines = [
            (
                self.name(method),
                number(self.ranks[method], 2) if method in self.ranks else NOTHING,
                [column.cell(method) for column in self.columns],
            )
            for method in self.methods
        ]
        return [*lines, (PUBLISHED, NOTHING, [*self.published])] if self.published else lines

    def to_table(self) -> Table:
        """The table for formats in which * stands for bold."""
        headings = (" ".join(self.headings(column)).strip() for column in self.columns)
        rows: list[list[AnyCell]] = [[name, rank, *cells] for name, rank, cells in self._lines()]
        return Table(["Approach", "Mean rank", *headings], rows, "Summary", self._note("has a *"))

    def to_markdown(self) -> str:
        """The table as Markdown."""
        return markdown(self.to_table())

    def to_latex(self) -> str:
        """A `table*` environment, for the packages booktabs and graphicx."""
        headings = [["Method", ""], *map(self.headings, self.columns)]
        rows: list[list[AnyCell]] = [[name, *cells] for name, _, cells in self._lines()]
        if self.ranks:
            headings.append(["Mean rank", ""])
            rows = [[name, *cells, rank] for name, rank, cells in self._lines()]
        header, subheader = zip(*headings, strict=True)
        return PREAMBLE + latex(Table(header, rows, note=self.note), subheader)

    def to_pandas(self) -> pandas.DataFrame:
        """The runs' means over seeds, as fractions, with the columns (data set, metric).

        Where a run gave no result, the column (data set, "status") says why.
        """
        import pandas

        values = [[column.cell(m).value for column in self.columns] for m in self.methods]
        index = pandas.Index([*map(self.name, self.methods)], name="approach")
        columns = pandas.MultiIndex.from_tuples(
            [tuple(self.headings(column)) for column in self.columns], names=["dataset", "metric"]
        )
        table = pandas.DataFrame(values, index, columns, dtype=float)
        table["mean rank", ""] = [self.ranks.get(method, np.nan) for method in self.methods]
        for column in self.columns:
            if column.absences:
                table[column.dataset, "status"] = [column.status(m) for m in self.methods]
        return table

    def to_json(self) -> list[dict[str, Any]]:
        """One object for each approach, with the runs behind each of its values.

        Published figures follow in an object of their own, whose "published" is true.
        """
        ranking = self.ranking
        tests = {key: getattr(ranking, key) for key in ("friedman_p", "critical_difference")}
        unbeaten = ranking.unbeaten
        lines = [
            {
                "approach": method.key,
                "name": (name := self.name(method)),
                "track": method.track,
                "imported": method.is_imported,
                "submitted": method.is_submitted,
                "published": False,
                "mean_rank": self.ranks.get(method),
                "time_rank": ranking.time_ranks.get(name),
                "is_unbeaten": name in unbeaten,
                **tests,
                "cells": [
                    cell_json(column, method, in_mean_rank=self._ranks.counts(column, method))
                    for column in self.columns
                    if method in column.rows or method in column.absences
                ],
            }
            for method in self.methods
        ]
        if published := [published_json(column) for column in self.columns if column.published]:
            about = {"name": PUBLISHED, "published": True, "cells": published}
            lines.append(dict.fromkeys(lines[0]) | about)
        return lines

    def __repr__(self) -> str:
        return self.to_markdown()

    def _repr_html_(self) -> str:
        return table_html(self.to_table())


def summary(
    results: str | Path = "results",
    *,
    datasets: Names = None,
    approaches: Names = None,
    metrics: Names = None,
    names: Mapping[str, str] | None = None,
    task: str | None = None,
    track: str | None = None,
) -> Summary:
    """Make one table of approaches by data sets, as `harness leaderboard --summary` does.

    Parameters
    ----------
    results : str or Path
        The folder of runs.
    datasets, approaches, metrics, task
        As for `leaderboard`. By default, each data set has its headline metric.
    names : mapping of str to str, optional
        What to call an approach, a data set or a metric.
    track : {"defaults", "tuned", "free", "all"}, optional
        By default, the first of the three that has a run, and all the chosen `approaches`.
        "all" gives an approach a line for each track.

    Returns
    -------
    Summary
        With `to_latex`, `to_markdown`, `to_pandas` and `ranking`.

    Raises
    ------
    HarnessError
        If no run passes the filters, or no track has all the chosen `approaches`.
    """
    selection = Selection.of(datasets, approaches, metrics, names, task, track)
    table = Summary(read_board(Path(results), selection), selection)
    if not table.columns:
        raise HarnessError(f"{results} holds no run with a value to show. `harness run` makes one.")
    return table
