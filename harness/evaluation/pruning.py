"""Cut scores down to what the metrics need, so that nothing holds documents by labels."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from harness.core.scores import (
    NO_SCORE,
    Scores,
    best_scores,
    row_of_entries,
    scored_entries,
    scores_at,
    scores_from_entries,
)
from harness.metrics.frequency import LabelFrequency

# While thresholds are chosen, at least this many of a split's highest scores are at hand.
_HIGHEST_SCORES, _HIGHEST_SCORES_A_DOCUMENT = 16_000_000, 100


@dataclass(frozen=True, eq=False)
class Pruner:
    """Keeps the best `depth` labels of each label group, which hold the best overall too."""

    depth: int
    groups: np.ndarray

    def prune(
        self, scores: Scores, at_least: float, needed: Iterable[sparse.csr_array] = ()
    ) -> Scores:
        """Also keep the scores that reach `at_least`, and those at the places in `needed`."""
        if at_least == NO_SCORE or scores.shape[1] <= self.depth:
            return scores
        kept = best_scores(scores, self.depth, self.groups, at_least)
        for places in needed:
            rows, columns = row_of_entries(places), places.indices
            values = scores_at(scores, rows, columns)
            is_new = (values > NO_SCORE) & (scores_at(kept, rows, columns) == NO_SCORE)
            both = zip(scored_entries(kept), (rows, columns, values), strict=True)
            rows, columns, values = (np.concatenate([old, new[is_new]]) for old, new in both)
            kept = scores_from_entries(rows, columns, values, scores.shape)
        return kept


class RisingFloor:
    """A score that only so many of those seen so far reach. It stays at -inf for a small split."""

    def __init__(self, documents: int) -> None:
        self.value = NO_SCORE
        self._count = max(_HIGHEST_SCORES, _HIGHEST_SCORES_A_DOCUMENT * documents)
        self._reaching: list[np.ndarray] = []

    def add(self, scores: Scores) -> None:
        values = scores if isinstance(scores, np.ndarray) else scores.data
        if self.value == NO_SCORE:
            self._reaching.append(values[values > NO_SCORE])
        else:  # Where many are left out, `compress` is much faster than a mask.
            self._reaching.append(values.compress((values >= self.value).ravel()))
        if sum(map(len, self._reaching)) > 2 * self._count:
            values = np.concatenate(self._reaching)
            values.partition(-self._count - 1)
            # Just above that score, since any number of others may tie with it.
            self.value = float(np.nextafter(values[-self._count - 1], values.dtype.type(np.inf)))
            self._reaching = [values.compress(values >= self.value)]


def certain_depth(batches: Iterable[Scores], frequency: LabelFrequency, kept: int) -> int | None:
    """How deep every ranking is known, once a `Pruner` has `kept` so many labels of each group.

    None if nothing can have been dropped: each group has all its labels, or fewer than are kept.
    """
    sizes, depths = np.array([len(columns) for columns in frequency.groups.values()]), []
    for scores in batches:
        rows, columns, _ = scored_entries(scores)
        places = rows * len(sizes) + frequency.group_numbers[columns]
        counts = np.bincount(places, minlength=scores.shape[0] * len(sizes)).reshape(-1, len(sizes))
        if len(cut := counts[(counts >= kept) & (counts < sizes)]):
            depths.append(int(cut.min()))
    return min(depths, default=None)
