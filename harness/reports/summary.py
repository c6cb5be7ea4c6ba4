"""One table of approaches by data sets."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.stats import rankdata

from harness.core.errors import HarnessError
from harness.data.names import TASKS
from harness.metrics.names import ZERO_SHOT
from harness.reports.formats.html import table_html
from harness.reports.formats.latex import PREAMBLE, latex
from harness.reports.formats.markdown import markdown
from harness.reports.tables.choice import best_on_validation
from harness.reports.tables.entries import Row
from harness.reports.tables.grouping import grouped_tables
from harness.reports.tables.ranking import marks_note, scores_of
from harness.reports.tables.selection import Names, Selection, short_approach
from harness.reports.tables.standings import oriented
from harness.reports.tables.table import NOTHING, AnyCell, Cell, Score, Table, number

if TYPE_CHECKING:
    import pandas

# An approach, or one of its recipes that the user has named. And whether it is imported.
_Method = tuple[str, bool]


@dataclass(frozen=True)
class SummaryColumn:
    dataset: str  # As it is shown.
    metric: str
    rows: Mapping[_Method, Row]
    is_ranked: bool  # Whether its metric is the one that the mean rank goes by.

    @cached_property
    def cells(self) -> dict[_Method, Score]:
        scores = scores_of(list(self.rows.values()), self.metric, has_marks=True)
        return dict(zip(self.rows, scores, strict=True))


class Summary:
    """Approaches by data sets, the best mean rank first. `summary` makes one."""

    def __init__(self, _tables: Sequence[Sequence[Row]], _selection: Selection) -> None:
        self._selection, self.columns = _selection, _columns(_tables, _selection)
        self._rows = {m: row for column in self.columns[::-1] for m, row in column.rows.items()}
        self._common = [c for c in self.columns if c.is_ranked and len(c.rows) == len(self._rows)]
        methods = list(self._rows)
        tasks = {row.record.task for row in self._rows.values()}
        by_table = [[_method(r, _selection) for r in t if r.record.task in tasks] for t in _tables]
        self._has_chosen = any(len(set(own)) < len(own) for own in by_table)
        self._left_out = sorted({m[0] for own in by_table for m in own if m not in self._rows})
        ranks = [rankdata([-oriented(c.rows[m], c.metric) for m in methods]) for c in self._common]
        self.ranks = (
            dict(zip(methods, np.mean(ranks, axis=0).tolist(), strict=True)) if ranks else {}
        )
        self.methods = sorted(methods, key=lambda method: (self.ranks.get(method, 0), method))

    def name(self, method: _Method, marks_import: bool = True) -> str:
        """What a table calls a `method`, one of `methods`. `marks_import` adds "(imported)"."""
        row, (key, is_imported) = self._rows[method], method
        name = self._selection.names.get(key)
        if name is None:
            name = self._selection.names.get(row.record.approach, short_approach(row.record))
            if key not in (row.record.approach, short_approach(row.record)):
                name += f" ({row.variant or row.recipe_name})"
        return f"{name} (imported)" if is_imported and marks_import else name

    def headings(self, column: SummaryColumn) -> list[str]:
        """The data set and the metric of a `column`, which is one of `columns`."""
        return [column.dataset, self._selection.metric_name(column.metric)]

    @property
    def scores(self) -> list[Score]:
        """Every value of the table."""
        return [score for column in self.columns for score in column.cells.values()]

    @property
    def rank_note(self) -> str:
        """Which data sets the mean rank covers."""
        if not self._common:
            return "There is no mean rank, since no data set has all of these approaches."
        if len(self._common) == sum(column.is_ranked for column in self.columns):
            return "The mean rank is over all data sets."
        names = ", ".join(column.dataset for column in self._common)
        return f"The mean rank is over the data sets that all rows have: {names}."

    @property
    def note(self) -> str:
        """How to read the table, and each run that is not an approach's plain default."""
        return self._note("is in bold")

    def _note(self, best: str) -> str:
        rows = [row for column in self.columns for row in column.rows.values()]
        parts = [marks_note(rows, self.scores, best), self.rank_note]
        if variants := [text for method in self.methods for text in self._variants(method)]:
            parts.append(f"The runs: {'; '.join(variants)}.")
        if self._has_chosen:
            by = (
                f" by {self._selection.metric_name(m[0])}" if (m := self._selection.metrics) else ""
            )
            parts.append(f"Of an approach's several recipes, the best on validation{by} is shown.")
        if self._left_out:
            parts.append(f"Left out, with no value here: {', '.join(self._left_out)}.")
        return " ".join(parts)

    def _variants(self, method: _Method) -> list[str]:
        datasets = defaultdict(list)
        for column in self.columns:
            if column.is_ranked and (row := column.rows.get(method)):
                datasets[row.variant].append(column.dataset)
        places = {variant: f" on {', '.join(names)}" for variant, names in datasets.items()}
        return [
            f"{self.name(method)} ({variant}){place if len(places) > 1 else ''}"
            for variant, place in places.items()
            if variant
        ]

    def _cells(self, method: _Method) -> list[Cell | Score]:
        return [column.cells.get(method, NOTHING) for column in self.columns]

    def _rank(self, method: _Method) -> Cell:
        return number(self.ranks[method], 2) if self.ranks else NOTHING

    def to_table(self) -> Table:
        """The table for formats in which * stands for bold."""
        header = ["Approach", "Mean rank", *(" ".join(self.headings(c)) for c in self.columns)]
        rows: list[list[AnyCell]] = [
            [self.name(method), self._rank(method), *self._cells(method)] for method in self.methods
        ]
        return Table(header, rows, "Summary", self._note("has a *"))

    def to_markdown(self) -> str:
        """The table as Markdown."""
        return markdown(self.to_table())

    def to_latex(self) -> str:
        """A `table*` environment, for the packages booktabs and graphicx."""
        headings = [["Method", ""], *map(self.headings, self.columns)]
        rows: list[list[AnyCell]] = [[self.name(m), *self._cells(m)] for m in self.methods]
        if self.ranks:
            headings.append(["Mean rank", ""])
            rows = [[*row, self._rank(m)] for row, m in zip(rows, self.methods, strict=True)]
        header, subheader = zip(*headings, strict=True)
        return PREAMBLE + latex(Table(header, rows, note=self.note), subheader)

    def to_pandas(self) -> pandas.DataFrame:
        """Means over seeds, as fractions, with the columns (data set, metric)."""
        import pandas

        values = [[cell.value for cell in self._cells(method)] for method in self.methods]
        index = pandas.Index([*map(self.name, self.methods)], name="approach")
        columns = pandas.MultiIndex.from_tuples(
            [tuple(self.headings(column)) for column in self.columns], names=["dataset", "metric"]
        )
        table = pandas.DataFrame(values, index, columns, dtype=float)
        table["mean rank", ""] = [self.ranks.get(method, np.nan) for method in self.methods]
        return table

    def to_json(self) -> list[dict[str, Any]]:
        """One object for each approach, with the runs behind each of its values."""
        return [
            {
                "approach": method[0],
                "name": self.name(method),
                "imported": method[1],
                "mean_rank": self.ranks.get(method),
                "cells": [
                    {
                        "dataset": row.record.dataset,
                        "sample": row.evaluation.sample,
                        "metric": column.metric,
                        "mean": (score := column.cells[method]).value,
                        "deviation": score.deviation,
                        "is_best": score.is_best,
                        "is_worse": score.standing == "lower",
                        "is_untested": score.standing == "untested",
                        "in_mean_rank": any(column is other for other in self._common),
                        "runs": [entry.record.run for entry in row.entries],
                        "calibrated": not row.is_uncalibrated,
                        "refit": row.is_refitted,
                        "rule": (rule := row.record.rule) and rule.model_dump(exclude_none=True),
                    }
                    for column in self.columns
                    if (row := column.rows.get(method))
                ],
            }
            for method in self.methods
        ]

    def __repr__(self) -> str:
        return self.to_markdown()

    def _repr_html_(self) -> str:
        return table_html(self.to_table())


def _columns(tables: Sequence[Sequence[Row]], selection: Selection) -> list[SummaryColumn]:
    task = min((rows[0].record.task for rows in tables), key=TASKS.index, default=None)
    by_data = defaultdict(list)
    for rows in tables:
        record, evaluation = rows[0].record, rows[0].evaluation
        is_fair = evaluation.sample != ZERO_SHOT and evaluation.choices != "listed"
        if record.task == task and is_fair:
            by_data[record.data_fingerprint].append(rows)
    names = {
        key: selection.dataset_name(own[0][0].record, short=True) for key, own in by_data.items()
    }
    uses, columns = Counter(names.values()), []
    for fingerprint, own_tables in by_data.items():
        name = names[fingerprint]
        if uses[name] > 1:
            name += f" [{fingerprint[:6]}]"
        if task != TASKS[0]:
            name += f", {task}"
        metrics = selection.metrics or [own_tables[0][0].record.headline]
        for metric in metrics:
            shown: set[_Method] = set()
            # The whole test split comes first. A sample follows only for an approach that needs it.
            for rows in own_tables:
                if (chosen := _representatives(rows, metric, selection)).keys() - shown:
                    label = name + _sample_mark(rows[0], is_second=bool(shown))
                    columns.append(SummaryColumn(label, metric, chosen, metric == metrics[0]))
                    shown |= chosen.keys()
    return columns


def _sample_mark(row: Row, *, is_second: bool) -> str:
    if (sample := row.evaluation.sample) != "full":
        return f" (sample {sample})"
    return f" [thesaurus {(row.record.thesaurus_fingerprint or 'none')[:6]}]" if is_second else ""


def _method(row: Row, selection: Selection) -> _Method:
    return selection.method_key(row), bool(row.record.imported)


def _representatives(rows: Sequence[Row], metric: str, selection: Selection) -> dict[_Method, Row]:
    by_method = defaultdict(list)
    for row in rows:
        by_method[_method(row, selection)].append(row)
    # One row serves all of a data set's columns, so that a line of the table is one system.
    chosen = {
        method: best_on_validation(own, selection.metrics) for method, own in by_method.items()
    }
    return {method: row for method, row in chosen.items() if row.mean(metric) is not None}


def summary(
    results: str | Path = "results",
    *,
    datasets: Names = None,
    approaches: Names = None,
    metrics: Names = None,
    names: Mapping[str, str] | None = None,
    task: str | None = None,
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

    Returns
    -------
    Summary
        With `to_latex`, `to_markdown` and `to_pandas`.

    Raises
    ------
    HarnessError
        If no run passes the filters.
    """
    selection = Selection.of(datasets, approaches, metrics, names, task)
    table = Summary(grouped_tables(Path(results), selection), selection)
    if not table.columns:
        raise HarnessError(f"{results} holds no run with a value to show. `harness run` makes one.")
    return table
