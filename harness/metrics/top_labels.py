"""What is known of each document's K best labels: counts for each label, and calibration."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from harness.core.scores import NO_LABEL, Scores, ranking, row_of_entries

_BINS = 10
# Probabilities are summed as whole multiples of 1 / _UNIT, so that no order of batches rounds them.
_UNIT = 2**32
# Gives the probability at each place of rankings, from their scores.
Calibrate = Callable[[np.ndarray], np.ndarray]
# For each bin that has labels: their mean probability, the share that is correct, and their number.
Reliability = list[tuple[float, float, int]]


class TopLabels:
    """Gathers them batch by batch, in one band of ranks for each cut-off."""

    def __init__(self, width: int, cutoffs: Sequence[int], calibrate: Calibrate | None) -> None:
        self._cutoffs, self._calibrate = sorted(cutoffs), calibrate
        self._correct, self._ranked = np.zeros((2, len(cutoffs), width), np.int32)
        # By band and bin of probabilities: how many there are, their sum, and the hits.
        self._binned, self._summed, self._hits = np.zeros((3, len(cutoffs), _BINS), np.int64)

    def add(self, scores: Scores, gold: sparse.csr_array, gold_ranks: np.ndarray) -> None:
        """`gold_ranks` has the rank of each entry of `gold`."""
        longest = scores.shape[1]
        if not isinstance(scores, np.ndarray):
            longest = np.diff(scores.indptr).max(initial=0)
        best, values = ranking(scores, min(self._cutoffs[-1], longest))
        probabilities = self._calibrate(values) if self._calibrate else None
        gold_rows, start = row_of_entries(gold), 0
        for band, end in enumerate(self._cutoffs):
            is_hit = (start <= gold_ranks) & (gold_ranks < end)
            columns = best[:, start:end]
            is_label = (columns != NO_LABEL) & (columns < self._ranked.shape[1])
            np.add.at(self._ranked[band], columns[is_label], np.int32(1))
            np.add.at(self._correct[band], gold.indices[is_hit], np.int32(1))
            if probabilities is not None:
                of_all = probabilities[:, start:end][columns != NO_LABEL]
                of_hits = probabilities[gold_rows[is_hit], gold_ranks[is_hit]]
                self._add_probabilities(band, of_all, of_hits)
            start = end

    def _add_probabilities(self, band: int, of_all: np.ndarray, of_hits: np.ndarray) -> None:
        edges = np.linspace(0, 1, _BINS + 1)[1:-1]
        bins = np.searchsorted(edges, of_all)
        np.add.at(self._binned[band], bins, 1)
        np.add.at(self._summed[band], bins, np.rint(of_all * _UNIT).astype(np.int64))
        np.add.at(self._hits[band], np.searchsorted(edges, of_hits), 1)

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
