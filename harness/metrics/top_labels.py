"""What is known of each document's K best labels: counts for each label, and calibration."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from harness.core.rankings import Rankings
from harness.core.scores import row_of_entries

_BINS = 10
_INNER_EDGES = np.linspace(0, 1, _BINS + 1)[1:-1]
# Probabilities are summed as whole multiples of 1 / _UNIT, so that no order of batches rounds them.
_UNIT = 2**32
# For each bin that has labels: their mean probability, the share that is correct, and their number.
Reliability = list[tuple[float, float, int]]


class TopLabels:
    """Gathers them batch by batch, in one band of ranks for each cut-off."""

    def __init__(self, width: int, cutoffs: Sequence[int]) -> None:
        self._cutoffs = sorted(cutoffs)
        self._correct, self._ranked = np.zeros((2, len(cutoffs), width), np.int32)
        # By band and bin of probabilities: how many there are, their sum, and the hits.
        self._binned, self._summed, self._hits = np.zeros((3, len(cutoffs), _BINS), np.int64)

    def add(self, best: Rankings, gold: sparse.csr_array, gold_ranks: np.ndarray) -> None:
        """`best` reaches the largest cut-off. `gold_ranks` has the rank of each entry of `gold`."""
        from harness.metrics.counting import count_bands  # It imports numba.

        is_hit, is_ranked_hit = np.zeros(len(best.columns), bool), gold_ranks < self._cutoffs[-1]
        is_hit[(best.pointers[row_of_entries(gold)] + gold_ranks)[is_ranked_hit]] = True
        probabilities = np.empty(0) if best.probabilities is None else best.probabilities
        count_bands(
            (best.pointers, best.columns, is_hit, probabilities),
            np.array(self._cutoffs),
            (self._ranked, self._correct),
            (self._binned, self._summed, self._hits),
            _INNER_EDGES,
            _UNIT,
        )

    def _down_to(self, k: int, bands: np.ndarray) -> np.ndarray:
        return bands[: self._cutoffs.index(k) + 1].sum(axis=0)

    @cached_property
    def _ever_correct(self) -> np.ndarray:
        return np.flatnonzero(self._correct.any(axis=0))

    def found(self, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The labels that are rightly among a document's `k` best, and two counts for each.

        Those are the documents that rightly have it there, and all that have it there.
        """
        columns = self._ever_correct
        correct, ranked = (self._down_to(k, a[:, columns]) for a in (self._correct, self._ranked))
        return columns[correct > 0], correct[correct > 0], ranked[correct > 0]

    def calibration_error(self, k: int) -> float | None:
        if not (count := self._down_to(k, self._binned).sum()):
            return None
        excess = self._down_to(k, self._summed - _UNIT * self._hits)
        return float(np.abs(excess).sum() / _UNIT / count)

    def reliability(self, k: int) -> Reliability:
        """The bins behind `calibration_error`."""
        sums = (self._down_to(k, a).tolist() for a in (self._summed, self._hits, self._binned))
        return [
            (round(summed / _UNIT / count, 4), round(hits / count, 4), count)
            for summed, hits, count in zip(*sums, strict=True)
            if count
        ]
