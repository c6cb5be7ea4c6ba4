"""Read a run's per-document statistics, which intervals and paired tests need."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

import numpy as np

from harness.data.splitting.samples import Size, sample_rows
from harness.evaluation.evaluations import Evaluation
from harness.metrics.names import ZERO_SHOT
from harness.metrics.ratios import Summands
from harness.metrics.registry import find_metric, metric_named
from harness.store.folders import STATISTICS, Run
from harness.system.files import DAMAGED_ARRAYS, digest


@dataclass(frozen=True)
class PerDocument:
    """The statistics of all scored documents, and the `rows` that one evaluation covers."""

    arrays: Mapping[str, np.ndarray]
    ids: list[str]
    rows: np.ndarray

    @classmethod
    def read(cls, run: Run, prefix: str) -> PerDocument | None:
        if (run.folder / STATISTICS).exists():
            run.check(STATISTICS)
        try:
            with np.load(run.folder / STATISTICS) as stored:
                own = {k.removeprefix(prefix): stored[k] for k in stored if k.startswith(prefix)}
                ids = own.get("ids", stored["ids"]).tolist()
        except DAMAGED_ARRAYS:
            return None
        return cls(own, ids, np.arange(len(ids)))

    def within(self, sample: str | int) -> PerDocument:
        """Only the documents of a sample, or those with a label of the zero group."""
        if sample == ZERO_SHOT:
            rows = np.flatnonzero(self.arrays.get("zero/gold", ()))
        else:
            rows = np.array(sample_rows(self.ids, cast(Size, sample)), int)
        return PerDocument(self.arrays, self.ids, rows)

    @property
    def fingerprint(self) -> str:
        return digest([self.ids[row] for row in self.rows])

    def fraction(self, name: str) -> Summands | None:
        """The metric's summands, or None if it has no paired test or they were not stored."""
        if not ((metric := find_metric(name)) and metric.has_test):
            return None
        try:
            return metric.summands(self.arrays)[self.rows]
        except (KeyError, ValueError, IndexError):
            return None

    def value(self, name: str) -> float | None:
        """The metric of these documents, where `fraction` gives its summands."""
        fraction = self.fraction(name)
        return (
            None if fraction is None else float(metric_named(name).from_sums(fraction.sum(axis=0)))
        )


def statistics_of(run: Run, evaluation: Evaluation) -> PerDocument | None:
    """Those of an evaluation, or None if the run's statistics do not cover it."""
    statistics = PerDocument.read(run, evaluation.statistics_prefix)
    if statistics and len(statistics.ids) != evaluation.documents:
        statistics = statistics.within(evaluation.sample)
    is_right = statistics and statistics.fingerprint == evaluation.documents_fingerprint
    return statistics if is_right else None
