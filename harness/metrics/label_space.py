"""All ranking and set metrics over the whole label space, gathered batch by batch."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from harness.core.labels import LabelSpace
from harness.core.scores import Scores
from harness.metrics.bootstrap import mean_interval
from harness.metrics.frequency import LabelFrequency
from harness.metrics.names import CUTOFFS, TRAIN_LABELS, Metrics
from harness.metrics.ranking import RankingMetrics
from harness.metrics.ratios import pooled
from harness.metrics.sets import COUNTS, SetMetrics, counts_by_frequency


class LabelSpaceMetrics:
    """Every metric of the open protocol. Memory grows with documents plus labels."""

    def __init__(
        self, labels: LabelSpace, frequency: LabelFrequency, cutoffs: Sequence[int] = CUTOFFS
    ) -> None:
        self._labels, self._frequency, self._cutoffs = labels, frequency, cutoffs
        self._ranking = RankingMetrics(frequency.inverse_propensity, cutoffs)
        self._groups = {
            group: RankingMetrics(
                None, cutoffs, frequency.group_numbers == number, with_outside=group == "zero"
            )
            for number, group in enumerate(frequency.groups)
        }
        self._groups[TRAIN_LABELS] = RankingMetrics(
            None, cutoffs, frequency.counts > 0, whole_gold=True
        )
        self._sets = SetMetrics(len(labels))
        self._hierarchy = SetMetrics(labels.with_ancestors.shape[1]) if labels.lists else None
        self._counts: list[dict[str, np.ndarray]] = []

    def add(self, scores: Scores, selected: sparse.csr_array, gold: sparse.csr_array) -> None:
        """Columns past the labels hold predictions outside the label space, which are wrong."""
        self._ranking.add(scores, gold)
        for accumulator in self._groups.values():
            accumulator.add(scores, gold)
        selected_counts = np.diff(selected.indptr)
        if selected.shape[1] > len(self._labels):
            selected = selected[:, : len(self._labels)]
        outside = selected_counts - np.diff(selected.indptr)
        self._sets.add(selected, gold, outside)
        self._counts.append(counts_by_frequency(selected, gold, outside, self._frequency))
        if self._hierarchy:
            ancestors = self._labels.with_ancestors
            self._hierarchy.add(selected @ ancestors, gold @ ancestors, outside)

    def ranking_metrics(self) -> Metrics:
        metrics = self._ranking.metrics()
        for group, accumulator in self._groups.items():
            metrics |= {f"{group}/{name}": value for name, value in accumulator.metrics().items()}
        if not self._frequency.documents:
            metrics |= {name: None for name in metrics if name.startswith((TRAIN_LABELS, "PS"))}
        if 5 in self._cutoffs:
            interval = mean_interval(self._groups["zero"].r_precision(5))
            metrics["zero/RP@5/low"], metrics["zero/RP@5/high"] = interval
        return metrics

    def set_metrics(self) -> Metrics:
        metrics = self._sets.metrics(self._frequency)
        if self._hierarchy:
            metrics |= pooled("hierarchical-", *self._hierarchy.by_document)
        return metrics

    def metrics(self) -> Metrics:
        return self.ranking_metrics() | self.set_metrics()

    def depths(self) -> dict[str, int | None]:
        """The shortest ranking given, overall and in each group, up to the largest K."""
        return {"all": self._ranking.depth} | {g: t.depth for g, t in self._groups.items()}

    def per_document(self) -> dict[str, np.ndarray]:
        """What `metric_fraction` needs. It does not say which labels a document has."""
        arrays = dict(zip(COUNTS, self._sets.by_document, strict=True))
        arrays |= self._ranking.per_document()
        arrays |= {key: np.concatenate([c[key] for c in self._counts]) for key in self._counts[0]}
        if self._hierarchy:
            names = (f"hierarchical-{name}" for name in COUNTS)
            arrays |= dict(zip(names, self._hierarchy.by_document, strict=True))
        for group, accumulator in self._groups.items():
            arrays |= {f"{group}/{name}": v for name, v in accumulator.per_document().items()}
        return arrays
