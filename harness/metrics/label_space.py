"""Measure every metric of the open protocol, batch by batch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np
from scipy import sparse

from harness.core.labels import LabelSpace
from harness.core.rankings import Rankings
from harness.core.scores import Scores, ranked_places, ranking, scores_at
from harness.metrics.frequency import LabelFrequency
from harness.metrics.metric import Metric, MetricBatch
from harness.metrics.names import CUTOFFS, KEPT_RANKS, Metrics
from harness.metrics.registry import is_built_in, metrics_of
from harness.metrics.tally import Tally
from harness.metrics.whole_ranks import WholeRanks
from harness.system.progress import log

_PLACES_AT_ONCE = 2_000_000  # Of a `MetricBatch`, whose rankings are as long as the largest K.


class LabelSpaceMetrics(Tally):
    """A tally that also gathers each metric's own statistic, and gives the metrics."""

    def __init__(
        self,
        labels: LabelSpace,
        frequency: LabelFrequency,
        cutoffs: Sequence[int] = CUTOFFS,
        *,
        whole_ranks: WholeRanks | None = None,
    ) -> None:
        super().__init__(labels, frequency, cutoffs, whole_ranks=whole_ranks)
        self._metrics, self._depth = metrics_of("open", labels, cutoffs), max(KEPT_RANKS, *cutoffs)
        self._failed: set[str] = set()

    def add(
        self,
        scores: Scores,
        selected: sparse.csr_array,
        gold: sparse.csr_array,
        best: Rankings | None = None,
    ) -> None:
        super().add(scores, selected, gold, best)
        with_statistic = [m for m in self._metrics if type(m).value is Metric.value]
        if not with_statistic:  # The others read the tally.
            return
        step = _PLACES_AT_ONCE // self._depth
        for start in range(0, gold.shape[0], step):
            batch = self._batch(*(rows[start : start + step] for rows in (scores, selected, gold)))
            for metric in with_statistic:
                if metric.full_name not in self._failed:
                    with self._guarded(metric):
                        self.own[metric.full_name].append(_statistic(metric, batch))

    def metrics(self) -> Metrics:
        values: Metrics = dict.fromkeys(metric.full_name for metric in self._metrics)
        for metric in self._metrics:
            if metric.full_name not in self._failed:
                with self._guarded(metric):
                    values[metric.full_name] = _checked(metric, metric.value(self))
        return values

    @contextmanager
    def _guarded(self, metric: Metric) -> Iterator[None]:
        """A plugin's fault makes its metric n/a, so that the run keeps its training."""
        try:
            yield
        except Exception as error:
            if is_built_in(type(metric)):
                raise
            self._failed.add(metric.full_name)
            self.own.pop(metric.full_name, None)
            _warn_once(f"The metric {metric.name} of {metric.__module__} is n/a: {error!r}.")

    def _batch(
        self, scores: Scores, selected: sparse.csr_array, gold: sparse.csr_array
    ) -> MetricBatch:
        gold, selected = gold.copy(), selected.copy()
        gold.resize(scores.shape)
        selected.resize(scores.shape)
        best, best_scores = ranking(scores, self._depth)
        rows, columns, ranks = ranked_places(best)
        hits = np.zeros(best.shape, bool)
        hits[rows, ranks] = scores_at(gold, rows, columns, 0) > 0
        frequency, outside = self.frequency, (0, scores.shape[1] - len(self.labels))
        counts = np.pad(frequency.counts, outside)
        weights = np.pad(
            frequency.inverse_propensity, outside, constant_values=frequency.unseen_weight
        )
        for shared in (best, hits, best_scores, counts, weights):
            shared.flags.writeable = False
        return MetricBatch(best, hits, best_scores, gold, selected, counts, weights)


def _statistic(metric: Metric, batch: MetricBatch) -> np.ndarray:
    values, documents = np.array(metric.statistic(batch), float), len(batch.ranking)
    if values.shape not in ((documents,), (documents, 2)):
        raise ValueError("`statistic` must give one or two numbers for each document")
    if not np.isfinite(values).all():
        raise ValueError("`statistic` gave a number that is not finite")
    return values if values.ndim == 2 else np.column_stack([values, np.ones(documents)])


def _checked(metric: Metric, value: float | None) -> float | None:
    if value is None or is_built_in(type(metric)):
        return value
    low, high = metric.range
    # The margin is for rounding.
    if not (np.isfinite(value) and low - 1e-6 <= value <= high + 1e-6):
        raise ValueError(f"its value is not a finite number in its `range`, {metric.range}")
    return float(value)


@cache
def _warn_once(message: str) -> None:
    log.warning(message)
