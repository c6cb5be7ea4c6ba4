"""The metrics of the selected labels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from harness.core.labels import LabelSpace
from harness.metrics.metric import Metric, Stored
from harness.metrics.names import GROUPS, prefixed
from harness.metrics.ratios import COUNTS, mean, pooled, precision_recall_f1
from harness.metrics.tally import Tally


class PooledMetric(Metric):
    """Precision, recall and F1 of the counts of all documents together."""

    variants = {"P": "precision", "R": "recall", "F1": "F1"}
    # What the keys of its stored counts start with.
    counts_key = ""

    def fraction(self, stored: Stored) -> Sequence[np.ndarray]:
        keys = (prefixed(self.prefix, self.counts_key + name) for name in COUNTS)
        correct, selected, gold = (stored[key] for key in keys)
        if self.variant == "F1":
            return 2 * correct, selected + gold
        return correct, selected if self.variant == "P" else gold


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
    has_test = False

    def value(self, tally: Tally) -> float | None:
        return mean(tally.sets.label_scores[self.variant])


class MacroAmong(Macro):
    name = "macro-F1-*"
    description = "The mean F1 of the labels that occur in the * documents."
    variants = {"present": "scored", "train": "training"}

    def value(self, tally: Tally) -> float | None:
        counts = tally.frequency.counts if self.variant == "train" else tally.sets.by_label[2]
        return mean(tally.sets.label_scores["F1"][counts > 0])


class Weighted(Macro):
    name = "weighted-*"
    description = "The mean of each label's *, weighted by its number of gold documents."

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
