"""How scores and a threshold become selected labels."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict
from scipy import sparse

from harness.core.scores import Scores, best_scores, select
from harness.evaluation.calibration import Calibrator


class Decider(BaseModel):
    """The open protocol's. By default, a label is selected when its score reaches the threshold."""

    model_config = ConfigDict(frozen=True)

    calibrator: Calibrator | None = None
    # False for a threshold that a recipe fixes, which is meant for the approach's own scores.
    on_probabilities: bool = False
    most_labels: int | None = None  # For each document.

    def values(self, scores: Scores) -> Scores:
        """What the threshold is compared with."""
        if self.calibrator and self.on_probabilities:
            scores = self.calibrator.probabilities(scores)
        return scores if self.most_labels is None else best_scores(scores, self.most_labels)

    def select(self, scores: Scores, threshold: float) -> sparse.csr_array:
        return select(self.values(scores), threshold)

    def lowest_needed(self, threshold: float) -> float:
        """The score from which a label must be stored even if it is not among the best."""
        if self.calibrator and self.on_probabilities:
            return self.calibrator.lowest_needed
        return threshold


ON_SCORES = Decider()
