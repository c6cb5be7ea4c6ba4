"""The mean ranks of a summary: which data sets and methods they cover, and their note."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from harness.reports.ranks import Ranking, rank_methods
from harness.reports.tables.ranking import machine_letters
from harness.reports.tables.standings import oriented
from harness.reports.tables.summary_columns import NOT_RUN, Method, SummaryColumn


class SummaryRanks:
    """With `ranked_datasets`, only those count, and only the methods that have run on them all."""

    def __init__(
        self,
        columns: Sequence[SummaryColumn],
        names: Mapping[Method, str],
        ranked_datasets: Sequence[str],
    ) -> None:
        self._columns, self._names = columns, names
        ranked = [column for column in columns if column.is_ranked]
        if ranked_datasets:
            ranked = [column for column in ranked if column.source in ranked_datasets]
        # Labelling with no training documents is another problem, which few approaches attempt.
        self._counted = [column for column in ranked if _has_training(column)] or ranked
        self._methods = [
            method
            for method in names
            if not ranked_datasets or all(c.status(method) != NOT_RUN for c in self._counted)
        ]
        self.ranking = self._ranking()
        means = self.ranking.mean_ranks
        self.by_method = {method: means[names[method]] for method in self._methods if means}

    def _ranking(self) -> Ranking:
        quality, seconds = np.full((2, len(self._counted), len(self._methods)), np.nan)
        for line, column in enumerate(self._counted):
            for place, method in enumerate(self._methods):
                if row := column.rows.get(method):
                    quality[line, place] = oriented(row, column.metric)
                    seconds[line, place] = np.nan if row.seconds is None else row.seconds
        datasets = [column.dataset for column in self._counted]
        return rank_methods([self._names[m] for m in self._methods], datasets, quality, seconds)

    def counts(self, column: SummaryColumn, method: Method) -> bool:
        """Whether this cell is part of a mean rank."""
        return method in self.by_method and any(column is own for own in self._counted)

    @property
    def note(self) -> str:
        if not self._counted:
            return "There is no mean rank, since no data set has a value."
        if not self._methods:
            return "There is no mean rank, since no method has run on every data set."
        covered = "all data sets"
        if len(self._counted) < len({c.source for c in self._columns}) or self._has_samples():
            covered = ", ".join(self.ranking.datasets)
        parts = [f"The mean rank is over {covered}."]
        if len(self._methods) < len(self._names):
            parts.append("A method that has not run on all of them has none.")
        cells = [(column, method) for column in self._counted for method in self._methods]
        rows = [column.rows[method] for column, method in cells if method in column.rows]
        if len(rows) < len(cells):
            parts.append("A cell without a value ranks last, and - means not run.")
        if not_run := sum(column.status(method) == NOT_RUN for column, method in cells):
            parts.append(
                f"The ranks are provisional, with {not_run} of {len(cells)} cells not run."
            )
        if len(self._methods) > 1:
            doubts = ["come from several machines"] if machine_letters(rows) else []
            if any(record.warm_cache for row in rows for record in row.trained):
                doubts.append("partly leave out cached work")
            doubt = f", though the times {' and '.join(doubts)}" if doubts else ""
            unbeaten = ", ".join(self.ranking.unbeaten)
            parts.append(self.ranking.note)
            parts.append(f"Unbeaten in mean rank by both quality and time{doubt}: {unbeaten}.")
        return " ".join(filter(None, parts))

    def _has_samples(self) -> bool:
        """Whether a metric has several columns on one data set."""
        return max(Counter((c.source, c.metric) for c in self._columns).values()) > 1


def _has_training(column: SummaryColumn) -> bool:
    return any(row.record.split_sizes["train"] for row in column.rows.values())
