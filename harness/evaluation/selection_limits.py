"""How a model without a calibrator keeps from selecting labels by the dozen for an unrelated text.

Its threshold can lie below the flat scores that an approach gives where there is no evidence. The
sign of that is that more labels pass than for any of the run's own documents.
"""

from __future__ import annotations

import numpy as np
from pydantic import BaseModel

from harness.core.scores import Scores, scored_entries


def _passing_counts(scores: Scores, threshold: float) -> np.ndarray:
    return np.bincount(scored_entries(scores, threshold)[0], minlength=scores.shape[0])


class SelectionLimits(BaseModel):
    """No test document reaches a limit, so `predict` repeats the run's figures."""

    most_labels: int
    # For a document with nothing to read. None if the test split has none such: it gets no labels.
    most_if_unread: int | None
    # Past a limit, a label needs this: the median of the scores that were selected on validation.
    strict_threshold: float

    def selected_counts(self, scores: Scores, threshold: float, unread: np.ndarray) -> np.ndarray:
        """How many of its best labels each document gets."""
        limits = np.where(unread, self.most_if_unread or 0, self.most_labels)
        counts = _passing_counts(scores, threshold)
        strict = _passing_counts(scores, max(threshold, self.strict_threshold))
        return np.where(counts > limits, np.minimum(strict, limits), counts)
