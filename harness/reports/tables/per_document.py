"""Read a run's per-document statistics, which intervals and paired tests need."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import cast

import numpy as np

from harness.data.splitting.samples import Size, sample_rows
from harness.evaluation.evaluations import Evaluation
from harness.metrics.names import ZERO_SHOT
from harness.metrics.ratios import Summands
from harness.metrics.registry import find_metric, metric_named
from harness.store.folders import Run
from harness.store.statistics import MissingStatisticsError
from harness.system.files import digest


@lru_cache(maxsize=64)
def _sample(ids: tuple[str, ...], sample: Size) -> tuple[np.ndarray, str]:
    """The rows of a sample and their fingerprint, which all runs on one data set share."""
    rows = sample_rows(ids, sample)
    return np.array(rows, int), digest([ids[row] for row in rows])


@dataclass(frozen=True)
class PerDocument:
    """The statistics of all scored documents, and the `rows` that one evaluation covers."""

    arrays: Mapping[str, np.ndarray]
    ids: tuple[str, ...]
    rows: np.ndarray
    fingerprint: str  # Of those rows' ids.
    # By metric, those of all documents. The samples of one run share them.
    summands: dict[str, Summands] = field(default_factory=dict)

    def within(self, sample: str | int) -> PerDocument:
        """Only the documents of a sample, or those with a label of the zero group."""
        if sample == ZERO_SHOT:
            rows = np.flatnonzero(self.arrays.get("zero/gold", ()))
            fingerprint = digest([self.ids[row] for row in rows])
        else:
            rows, fingerprint = _sample(self.ids, cast(Size, sample))
        return replace(self, rows=rows, fingerprint=fingerprint)

    def fraction(self, name: str) -> Summands | None:
        """The metric's summands, or None if it has no paired test or they were not stored."""
        if not ((metric := find_metric(name)) and metric.has_test):
            return None
        try:
            if name not in self.summands:
                self.summands[name] = metric.summands(self.arrays)
            return self.summands[name][self.rows]
        except (KeyError, ValueError, IndexError):
            return None

    def value(self, name: str) -> float | None:
        """The metric of these documents, where `fraction` gives its summands."""
        fraction = self.fraction(name)
        return (
            None if fraction is None else float(metric_named(name).from_sums(fraction.sum(axis=0)))
        )


class RunStatistics:
    """A run's statistics, which are opened once for all of its evaluations."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._by_prefix: dict[str, PerDocument | None] = {}

    def _read(self, prefix: str) -> PerDocument | None:
        try:
            stored = self._run.statistics()
            ids = stored.ids(f"{prefix}ids" if f"{prefix}ids" in stored else "ids")
        except (MissingStatisticsError, KeyError):
            return None
        return PerDocument(stored.under(prefix), ids, *_sample(ids, "full"))

    def of(self, evaluation: Evaluation) -> PerDocument | None:
        """None if they do not cover this evaluation."""
        if (prefix := evaluation.statistics_prefix) not in self._by_prefix:
            self._by_prefix[prefix] = self._read(prefix)
        statistics = self._by_prefix[prefix]
        if statistics and len(statistics.ids) != evaluation.documents:
            statistics = statistics.within(evaluation.sample)
        is_right = statistics and statistics.fingerprint == evaluation.documents_fingerprint
        return statistics if is_right else None
