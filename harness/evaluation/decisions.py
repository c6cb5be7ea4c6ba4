"""How scores and a threshold become selected labels."""

from __future__ import annotations

import numpy as np
from pydantic import BaseModel, ConfigDict
from scipy import sparse

from harness.core.rankings import Rankings
from harness.core.scores import Scores, best_scores, scores_from_entries, select
from harness.evaluation.calibration import DEPTH, Calibrator


class Decider(BaseModel):
    """The open protocol's. By default, a label is selected when its score reaches the threshold."""

    model_config = ConfigDict(frozen=True)

    calibrator: Calibrator | None = None
    # False for a threshold that a recipe fixes, which is meant for the approach's own scores.
    on_probabilities: bool = False
    most_labels: int | None = None  # For each document.

    def ranked(self, scores: Scores, depth: int, at_least: float = np.inf) -> Rankings:
        """As `Rankings.of`, with any probabilities, and all labels that those could select."""
        if self.calibrator is None:
            return Rankings.of(scores, depth, at_least)
        if self.on_probabilities:
            at_least = min(at_least, self.calibrator.lowest_needed)
        return self.calibrator.ranked(scores, depth, at_least)

    def likely(self, best: Rankings, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        """The documents and places, in the result of `ranked`, that their probability selects."""
        assert self.calibrator
        assert best.probabilities is not None
        (places,) = (best.probabilities >= threshold).nonzero()
        rows, ranks = best.located(places)
        if np.count_nonzero(ranks >= DEPTH):
            is_candidate = (ranks < DEPTH) | (best.scores[places] >= self.calibrator.lowest_needed)
            rows, places = rows[is_candidate], places[is_candidate]
        return rows, places

    def select(
        self, scores: Scores, threshold: float, best: Rankings | None = None
    ) -> sparse.csr_array:
        """A 0/1 matrix. `best` is a result of `ranked`, if one is at hand."""
        if self.calibrator and self.on_probabilities:
            best = best or self.ranked(scores, DEPTH)
            assert best.probabilities is not None
            rows, places = self.likely(best, threshold)
            passing = best.columns[places], best.probabilities[places]
            scores = scores_from_entries(rows, *passing, scores.shape)
        if self.most_labels is not None:
            scores = best_scores(scores, self.most_labels)
        return select(scores, threshold)

    def lowest_needed(self, threshold: float) -> float:
        """The score from which a label must be stored even if it is not among the best."""
        if self.calibrator and self.on_probabilities:
            return self.calibrator.lowest_needed
        return threshold


ON_SCORES = Decider()
