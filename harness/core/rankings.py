"""Rankings of unequal length, so that one long ranking does not make all the others as long."""

from __future__ import annotations

from typing import NamedTuple, Self

import numpy as np

from harness.core.scores import NO_SCORE, Scores, compiled_rows

_EVERY_LABEL = np.empty(0, bool)


class Rankings(NamedTuple):
    """The best labels of each document in the order of `top_k`, one document after another."""

    pointers: np.ndarray  # Where each document's labels start, and where the last one's end.
    columns: np.ndarray
    scores: np.ndarray
    probabilities: np.ndarray | None = None  # Where a calibrator has made the rankings.

    @classmethod
    def of(cls, scores: Scores, depth: int, at_least: float = np.inf) -> Self:
        """The `depth` best labels of each document, and all whose score reaches `at_least`."""
        from harness.core.selection import rank_rows, ranking_ends

        pointers, columns, values = compiled_rows(scores)
        depth, floor = int(min(depth, scores.shape[1])), values.dtype.type(at_least)
        ends = ranking_ends(pointers, values, depth, floor)
        best = np.zeros(ends[-1], np.int32), np.zeros(ends[-1], values.dtype)
        rank_rows(pointers, columns, values, _EVERY_LABEL, ends, *best)
        return cls(ends, *best)

    @property
    def lengths(self) -> np.ndarray:
        return self.pointers[1:] - self.pointers[:-1]

    def located(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The document and the rank, both from 0, at each of these `places` of `columns`."""
        rows = self.pointers.searchsorted(places, "right") - 1
        return rows, places - self.pointers[rows]

    def score_at(self, rank: int) -> np.ndarray:
        """Each document's at this `rank` from 1, or NO_SCORE where its ranking ends before it."""
        places = self.pointers[:-1] + (rank - 1)
        is_there, scores = places < self.pointers[1:], np.empty(len(places), self.scores.dtype)
        scores.fill(NO_SCORE)
        scores[is_there] = self.scores[places[is_there]]
        return scores
