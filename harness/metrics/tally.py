"""The statistics that the open protocol's metrics share, gathered once for each batch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from harness.core.labels import LabelSpace
from harness.core.rankings import Rankings
from harness.core.scores import Scores, row_of_entries
from harness.metrics.frequency import LabelFrequency
from harness.metrics.gold_ranks import GoldRanks
from harness.metrics.label_sets import LabelSets
from harness.metrics.names import CUTOFFS, GROUPS, TRAIN_LABELS, prefixed
from harness.metrics.ratios import COUNTS, precision_recall_f1
from harness.metrics.top_labels import TopLabels
from harness.metrics.whole_ranks import WholeRanks


def _counted(selected: sparse.csr_array, gold: sparse.csr_array) -> list[sparse.csr_array]:
    """The matrices whose entries are the `COUNTS`."""
    return [sparse.csr_array(selected.multiply(gold)), selected, gold]


def _counts_by_frequency(
    selected: sparse.csr_array,
    gold: sparse.csr_array,
    outside: np.ndarray,
    frequency: LabelFrequency,
) -> dict[str, np.ndarray]:
    """Each document's `COUNTS` in each label group, and weighted by inverse propensity."""
    arrays, documents = {}, gold.shape[0]
    for name, matrix in zip(COUNTS, _counted(selected, gold), strict=True):
        rows, groups = row_of_entries(matrix), frequency.group_numbers[matrix.indices]
        for number, group in enumerate(GROUPS):
            arrays[f"{group}/{name}"] = np.bincount(rows[groups == number], minlength=documents)
        weights = frequency.inverse_propensity[matrix.indices]
        arrays[f"PS-{name}"] = np.bincount(rows, weights, documents).astype(np.float32)
    arrays["zero/selected"] += outside
    arrays["PS-selected"] += outside * frequency.unseen_weight
    return arrays


class SetCounts:
    """Counts of correct, selected and gold labels, for each label and each document.

    `outside` counts a document's selected labels that are not in the label space. They are wrong,
    and have no training document. The averages over labels do not see them.
    """

    def __init__(self, width: int) -> None:
        self.by_label = np.zeros((3, width), np.int64)
        self.outside = 0
        self._by_document: list[np.ndarray] = []

    def add(
        self, selected: sparse.csr_array, gold: sparse.csr_array, outside: np.ndarray | int = 0
    ) -> None:
        matrices = _counted(selected, gold)
        for counts, matrix in zip(self.by_label, matrices, strict=True):
            np.add.at(counts, matrix.indices, 1)
        self._by_document.append(np.array([np.diff(matrix.indptr) for matrix in matrices]))
        self._by_document[-1][1] += outside
        self.outside += int(np.sum(outside))

    @cached_property
    def by_document(self) -> np.ndarray:
        return np.concatenate(self._by_document, axis=1)

    @cached_property
    def label_scores(self) -> dict[str, np.ndarray]:
        return precision_recall_f1(*self.by_label)


class Tally:
    """Add every batch first, and then read it. Memory grows with documents plus labels.

    If the batches have been pruned, `whole_ranks` must give the ranks that they had before.
    """

    def __init__(
        self,
        labels: LabelSpace,
        frequency: LabelFrequency,
        cutoffs: Sequence[int] = CUTOFFS,
        *,
        whole_ranks: WholeRanks | None = None,
    ) -> None:
        self.labels, self.frequency, deepest = labels, frequency, max(cutoffs)
        self._deepest, self._is_pruned = deepest, whole_ranks is not None
        self._whole_ranks = [] if whole_ranks is None else [whole_ranks]
        self.top = TopLabels(len(labels), cutoffs)
        self._label_sets = LabelSets(frequency)
        # By a metric's prefix.
        self.ranks = {"": GoldRanks(deepest, frequency.inverse_propensity)}
        for number, group in enumerate(GROUPS):
            among = frequency.group_numbers == number
            self.ranks[group] = GoldRanks(deepest, among=among, with_outside=group == "zero")
        self.ranks[TRAIN_LABELS] = GoldRanks(deepest, among=frequency.counts > 0, whole_gold=True)
        self.sets = SetCounts(len(labels))
        self.hierarchy = SetCounts(labels.with_ancestors.shape[1]) if labels.lists else None
        self._counts: list[dict[str, np.ndarray]] = []
        # By name, the batches of each metric that has a statistic of its own.
        self.own: defaultdict[str, list[np.ndarray]] = defaultdict(list)

    def add(
        self,
        scores: Scores,
        selected: sparse.csr_array,
        gold: sparse.csr_array,
        best: Rankings | None = None,
    ) -> None:
        """Columns past the labels hold predictions outside the label space, which are wrong.

        `best` reaches the largest cut-off. Calibration is measured only if it has probabilities.
        """
        gold_ranks = {prefix: ranks.add(scores, gold) for prefix, ranks in self.ranks.items()}
        self.top.add(best or Rankings.of(scores, self._deepest), gold, gold_ranks[""])
        if not self._is_pruned:
            self._whole_ranks.append(WholeRanks.of(scores, gold))
        selected_counts = np.diff(selected.indptr)
        if selected.shape[1] > len(self.labels):
            selected = selected[:, : len(self.labels)]
        outside = selected_counts - np.diff(selected.indptr)
        self.sets.add(selected, gold, outside)
        self._label_sets.add(selected, gold)
        self._counts.append(_counts_by_frequency(selected, gold, outside, self.frequency))
        if self.hierarchy:
            ancestors = self.labels.with_ancestors
            self.hierarchy.add(selected @ ancestors, gold @ ancestors, outside)

    @cached_property
    def whole_ranks(self) -> WholeRanks:
        return WholeRanks.joined(self._whole_ranks)

    def depths(self) -> dict[str, int | None]:
        """The shortest ranking given, overall and in each group, up to the largest K."""
        return {prefix or "all": ranks.depth for prefix, ranks in self.ranks.items()}

    def per_document(self) -> dict[str, np.ndarray]:
        """What `Metric.fraction` reads. It does not name the labels that a document has."""
        arrays = dict(zip(COUNTS, self.sets.by_document, strict=True))
        arrays |= {"whole_ranks": self.whole_ranks.ranks} | self._label_sets.per_document()
        arrays |= {key: np.concatenate([c[key] for c in self._counts]) for key in self._counts[0]}
        if self.hierarchy:
            names = (f"hierarchical-{name}" for name in COUNTS)
            arrays |= dict(zip(names, self.hierarchy.by_document, strict=True))
        for prefix, ranks in self.ranks.items():
            arrays |= {prefixed(prefix, name): v for name, v in ranks.per_document().items()}
        return arrays | {f"metric/{name}": np.concatenate(own) for name, own in self.own.items()}
