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
    selected: sparse.csr_array, gold: sparse.csr_array, frequency: LabelFrequency
) -> dict[str, np.ndarray]:
    """Each document's `COUNTS` in each label group, and weighted by inverse propensity."""
    arrays, documents = {}, gold.shape[0]
    for name, matrix in zip(COUNTS, _counted(selected, gold), strict=True):
        rows, groups = row_of_entries(matrix), frequency.group_numbers[matrix.indices]
        for number, group in enumerate(GROUPS):
            arrays[f"{group}/{name}"] = np.bincount(rows[groups == number], minlength=documents)
        weights = frequency.inverse_propensity[matrix.indices]
        arrays[f"PS-{name}"] = np.bincount(rows, weights, documents).astype(np.float32)
    return arrays


class SetMetrics:
    """Counts of correct, selected and gold labels, for each label and each document."""

    def __init__(self, width: int) -> None:
        self.by_label = np.zeros((3, width), np.int64)
        self._by_document: list[np.ndarray] = []

    def add(self, selected: sparse.csr_array, gold: sparse.csr_array) -> None:
        matrices = _counted(selected, gold)
        for counts, matrix in zip(self.by_label, matrices, strict=True):
            np.add.at(counts, matrix.indices, 1)
        self._by_document.append(np.array([np.diff(matrix.indptr) for matrix in matrices]))

    @property
    def by_document(self) -> np.ndarray:
        return np.concatenate(self._by_document, axis=1)

    def metrics(self, frequency: LabelFrequency) -> Metrics:
        correct, selected, gold = self.by_label
        labels, documents = precision_recall_f1(*self.by_label), self.by_document
        metrics = pooled("micro-", correct, selected, gold)
        metrics |= {f"macro-{name}": mean(values) for name, values in labels.items()}
        metrics["macro-F1-present"] = mean(labels["F1"][gold > 0])
        metrics["macro-F1-train"] = mean(labels["F1"][frequency.counts > 0])
        metrics |= {f"weighted-{name}": mean(values, gold) for name, values in labels.items()}
        metrics |= {f"samples-{n}": mean(v) for n, v in precision_recall_f1(*documents).items()}
        metrics["PS-F1"] = pooled("", *(self.by_label * frequency.inverse_propensity))["F1"]
        wrong = documents[1] + documents[2] - 2 * documents[0]
        metrics["hamming"] = mean(wrong / len(gold))
        metrics["pair-accuracy"] = mean(1 - wrong / len(gold))
        metrics["subset-accuracy"] = mean(wrong == 0)
        for group, columns in frequency.groups.items():
            f1 = pooled("", *self.by_label[:, columns])["F1"]
            metrics[f"{group}/micro-F1"] = f1 if gold[columns].any() else None
        return metrics
