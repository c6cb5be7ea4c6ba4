"""The metrics of the selected labels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from harness.core.labels import LabelSpace
from harness.metrics.label_sets import stored_label_sets
from harness.metrics.metric import Metric, Stored
from harness.metrics.names import GROUPS, UFET_F1, prefixed
from harness.metrics.ratios import (
    COUNTS,
    Summands,
    harmonic_mean,
    mean,
    pooled,
    precision_recall_f1,
    ratio,
)
from harness.metrics.tally import Tally


def _fraction(
    variant: str, correct: Summands, selected: Summands, gold: Summands
) -> Sequence[Summands]:
    if variant == "F1":
        return 2 * correct, selected + gold
    return correct, selected if variant == "P" else gold


class PooledMetric(Metric):
    """Precision, recall and F1 of the counts of all documents together."""

    variants = {"P": "precision", "R": "recall", "F1": "F1"}
    # What the keys of its stored counts start with.
    counts_key = ""

    def fraction(self, stored: Stored) -> Sequence[np.ndarray]:
        keys = (prefixed(self.prefix, self.counts_key + name) for name in COUNTS)
        return _fraction(self.variant, *(stored[key] for key in keys))


class Micro(PooledMetric):
    name = "micro-*"
    description = (
        "The * of the selected labels, pooled over all documents. The threshold comes from "
        "validation."
    )

    def value(self, tally: Tally) -> float | None:
        return pooled("", *tally.sets.by_document)[self.variant]


class GroupMicro(Micro):
    name = "micro-*"
    prefixes = GROUPS
    variants = {"F1": "F1"}

    def value(self, tally: Tally) -> float | None:
        columns = tally.frequency.groups[self.prefix]
        correct, selected, gold = tally.sets.by_label[:, columns].sum(axis=1)
        if self.prefix == "zero":
            selected += tally.sets.outside
        return pooled("", correct, selected, gold)["F1"] if gold else None


class Macro(Metric):
    name = "macro-*"
    description = "The mean of each label's *, so a rare label counts as much as a common one."
    variants = PooledMetric.variants

    def value(self, tally: Tally) -> float | None:
        return mean(tally.sets.label_scores[self.variant])

    def summands(self, stored: Stored) -> Summands:
        selected, gold = (stored_label_sets(stored, name) for name in ("selected", "gold"))
        numerators, denominators = _fraction(self.variant, selected.multiply(gold), selected, gold)
        in_turn = sparse.kron(numerators, [[1, 0]], "csr") + sparse.kron(
            denominators, [[0, 1]], "csr"
        )
        return sparse.csr_array(in_turn)


class MacroAmong(Metric):
    name = "macro-F1-*"
    description = "The mean F1 of the labels that occur in the * documents."
    variants = {"present": "scored", "train": "training"}
    has_test = False

    def value(self, tally: Tally) -> float | None:
        counts = tally.frequency.counts if self.variant == "train" else tally.sets.by_label[2]
        return mean(tally.sets.label_scores["F1"][counts > 0])


class Weighted(Metric):
    name = "weighted-*"
    description = "The mean of each label's *, weighted by its number of gold documents."
    variants = PooledMetric.variants
    has_test = False

    def value(self, tally: Tally) -> float | None:
        return mean(tally.sets.label_scores[self.variant], tally.sets.by_label[2])


class Samples(Metric):
    name = "samples-*"
    description = "The mean of each document's *."
    variants = PooledMetric.variants

    def value(self, tally: Tally) -> float | None:
        return mean(precision_recall_f1(*tally.sets.by_document)[self.variant])

    def fraction(self, stored: Stored) -> Sequence[np.ndarray]:
        values = precision_recall_f1(*(stored[name] for name in COUNTS))[self.variant]
        return values, np.ones(len(values))


class UfetF1(Metric):
    """As the scorer of Choi et al. (ACL 2018), which calls it macro-averaged."""

    name = UFET_F1
    description = (
        "The harmonic mean of two means: precision over the documents with a selected label, and "
        "recall over those with a gold label."
    )
    has_test = True

    def value(self, tally: Tally) -> float | None:
        return self.reduce(self.summands(dict(zip(COUNTS, tally.sets.by_document, strict=True))))

    def fraction(self, stored: Stored) -> Sequence[np.ndarray]:
        correct, selected, gold = (stored[name] for name in COUNTS)
        return ratio(correct, selected), selected > 0, ratio(correct, gold), gold > 0

    def from_sums(self, sums: np.ndarray) -> np.ndarray:
        return harmonic_mean(ratio(sums[..., 0], sums[..., 1]), ratio(sums[..., 2], sums[..., 3]))

    def reduce(self, statistics: np.ndarray) -> float | None:
        sums = statistics.sum(axis=0)
        return float(self.from_sums(sums)) if sums[3] else None


class PropensityF1(PooledMetric):
    name = "PS-*"
    description = "Micro-F1 with each label's counts weighted by its inverse propensity."
    variants = {"F1": "F1"}
    counts_key = "PS-"

    def value(self, tally: Tally) -> float | None:
        weights = tally.frequency.inverse_propensity
        correct, selected, gold = (tally.sets.by_label * weights).sum(axis=1)
        selected += tally.sets.outside * tally.frequency.unseen_weight
        return pooled("", correct, selected, gold)["F1"]


def _mistakes(correct: np.ndarray, selected: np.ndarray, gold: np.ndarray) -> np.ndarray:
    return selected + gold - 2 * correct


class HammingLoss(Metric):
    name = "hamming"
    description = "The share of (document, label) decisions that are wrong."
    higher_is_better = False
    decimals = 3
    has_test = False

    def value(self, tally: Tally) -> float | None:
        return mean(_mistakes(*tally.sets.by_document) / len(tally.labels))


class PairAccuracy(Metric):
    name = "pair-accuracy"
    description = "The share of (document, label) decisions that are right."
    has_test = False

    def value(self, tally: Tally) -> float | None:
        return mean(1 - _mistakes(*tally.sets.by_document) / len(tally.labels))


class SubsetAccuracy(Metric):
    name = "subset-accuracy"
    description = "The share of documents whose selected labels are exactly the gold ones."

    def value(self, tally: Tally) -> float | None:
        return mean(_mistakes(*tally.sets.by_document) == 0)

    def fraction(self, stored: Stored) -> Sequence[np.ndarray]:
        is_right = _mistakes(*(stored[name] for name in COUNTS)) == 0
        return is_right, np.ones(len(is_right))


class Hierarchical(PooledMetric):
    name = "hierarchical-*"
    description = "The * pooled over all documents, after adding every label's ancestors."
    counts_key = "hierarchical-"

    def applies_to(self, labels: LabelSpace) -> bool:
        return bool(labels.lists)

    def value(self, tally: Tally) -> float | None:
        assert tally.hierarchy
        return pooled("", *tally.hierarchy.by_document)[self.variant]
