"""Metrics of the selected labels, gathered batch by batch."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from harness.core.scores import row_of_entries
from harness.metrics.frequency import LabelFrequency
from harness.metrics.names import GROUPS, Metrics
from harness.metrics.ratios import mean, pooled, precision_recall_f1

COUNTS = ("correct", "selected", "gold")


def _counted(selected: sparse.csr_array, gold: sparse.csr_array) -> list[sparse.csr_array]:
    """The matrices whose entries are the `COUNTS`."""
    return [sparse.csr_array(selected.multiply(gold)), selected, gold]


def counts_by_frequency(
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


class SetMetrics:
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

    @property
    def by_document(self) -> np.ndarray:
        return np.concatenate(self._by_document, axis=1)

    def metrics(self, frequency: LabelFrequency) -> Metrics:
        gold, outside = self.by_label[2], np.array([0, self.outside, 0])
        labels, documents = precision_recall_f1(*self.by_label), self.by_document
        metrics = pooled("micro-", *documents)
        metrics |= {f"macro-{name}": mean(values) for name, values in labels.items()}
        metrics["macro-F1-present"] = mean(labels["F1"][gold > 0])
        metrics["macro-F1-train"] = mean(labels["F1"][frequency.counts > 0])
        metrics |= {f"weighted-{name}": mean(values, gold) for name, values in labels.items()}
        metrics |= {f"samples-{n}": mean(v) for n, v in precision_recall_f1(*documents).items()}
        weighted = (self.by_label * frequency.inverse_propensity).sum(axis=1)
        metrics["PS-F1"] = pooled("", *(weighted + outside * frequency.unseen_weight))["F1"]
        wrong = documents[1] + documents[2] - 2 * documents[0]
        metrics["hamming"] = mean(wrong / len(gold))
        metrics["pair-accuracy"] = mean(1 - wrong / len(gold))
        metrics["subset-accuracy"] = mean(wrong == 0)
        for group, columns in frequency.groups.items():
            counts = self.by_label[:, columns].sum(axis=1) + outside * (group == "zero")
            f1 = pooled("", *counts)["F1"]
            metrics[f"{group}/micro-F1"] = f1 if gold[columns].any() else None
        return metrics
