"""Each document's selected and gold labels, which the paired test of a macro average needs."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from harness.metrics.frequency import LabelFrequency

PREFIX = "label-sets/"
# A threshold that selects more would have this hold documents by labels. Such a run has no test.
_MOST_A_DOCUMENT, _ALLOWANCE = 100, 1_000_000


class LabelSets:
    """Statistics are shared without their corpus, so labels are stored under shuffled numbers."""

    def __init__(self, frequency: LabelFrequency) -> None:
        self._frequency = frequency
        self._batches: dict[str, list[sparse.csr_array]] = {"selected": [], "gold": []}
        self._room = _ALLOWANCE

    def add(self, selected: sparse.csr_array, gold: sparse.csr_array) -> None:
        self._room += _MOST_A_DOCUMENT * gold.shape[0] - selected.nnz
        if self._room < 0:
            self._batches = {}
        for batches, matrix in zip(self._batches.values(), (selected, gold), strict=False):
            batches.append(matrix)

    def per_document(self) -> dict[str, np.ndarray]:
        numbers = self._frequency.shuffled_numbers
        arrays = {"labels": np.array([len(numbers)])}
        for name, batches in self._batches.items():
            own = sparse.vstack(batches, format="csr")
            shuffled = sparse.csr_array((own.data, numbers[own.indices], own.indptr), own.shape)
            shuffled.sort_indices()
            arrays |= {name: shuffled.indices, f"{name}-counts": np.diff(own.indptr)}
        return {PREFIX + name: array for name, array in arrays.items()}


def stored_label_sets(stored: Mapping[str, np.ndarray], name: str) -> sparse.csr_array:
    """Documents by shuffled labels, with 1 for each "selected" or "gold" one."""
    numbers, counts = stored[PREFIX + name], stored[f"{PREFIX}{name}-counts"]
    places = np.repeat(np.arange(len(counts)), counts), numbers
    shape = len(counts), stored[f"{PREFIX}labels"].item()
    return sparse.csr_array((np.ones(len(numbers)), places), shape)
