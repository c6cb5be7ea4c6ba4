"""Turn a first stage's scores, on any scale, into log-odds without changing their order."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from approaches.qa_multianswer.lists import log_odds
from harness import NO_SCORE

_MOST_BINS, _SMALLEST_BIN = 40, 25
_SMALLEST_RISE = 1e-3


@dataclass(frozen=True)
class Calibration:
    """A rising, piecewise linear function. `knots` holds its scores, and below them its values."""

    knots: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, is_right: np.ndarray) -> Calibration:
        if not len(scores):
            return cls(np.zeros((2, 1)))
        count = int(np.clip(len(scores) // _SMALLEST_BIN, 1, _MOST_BINS))
        edges = np.quantile(scores, np.arange(1, count) / count)
        _, bins, sizes = np.unique(
            np.searchsorted(edges, scores), return_inverse=True, return_counts=True
        )
        values = np.maximum.accumulate(log_odds(np.bincount(bins, is_right), sizes), dtype=float)
        rising = values + _SMALLEST_RISE * np.arange(len(values))
        return cls(np.array([np.bincount(bins, scores) / sizes, rising]))

    def logits(self, scores: np.ndarray) -> np.ndarray:
        """NO_SCORE stays as it is."""
        known, values = self.knots
        # Past the outer knots it still rises, by at most 2.
        beyond = (scores - scores.clip(known[0], known[-1], dtype=float)) / (np.ptp(known) or 1)
        logits = np.interp(scores, known, values) + 4 / np.pi * np.arctan(beyond)
        return np.where(scores > NO_SCORE, logits, NO_SCORE)
