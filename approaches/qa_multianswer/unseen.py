"""Candidates among the labels with no training document, which only their names can find."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from approaches.qa_multianswer.config import UnseenConfig
from approaches.qa_multianswer.examples import held_out_predictions
from harness import (
    Context,
    Document,
    HarnessError,
    Split,
    score_sparsely,
    scored_entries,
    scores_from_entries,
)


class UnseenSource:
    """`fit` or `load` comes first."""

    def __init__(self, config: UnseenConfig, context: Context) -> None:
        self.approach, self._top = config.create(context), config.top
        if self.approach.info.learns_from == "labels" and not config.trains_nothing():
            raise HarnessError(
                f"candidates.unseen needs a zero-shot approach, and {config.approach} learns from "
                "training labels. Use label_match."
            )

    def fit(self, train: Split, validation: Split) -> None:
        self.approach.fit(train, validation)
        self._is_unseen = train.label_counts == 0

    def score(self, documents: Sequence[Document]) -> sparse.csr_array:
        return self._score(documents, self._is_unseen)

    def out_of_fold_scores(self, train: Split, rows: np.ndarray, folds: int) -> sparse.csr_array:
        """For the labels that each row's fold has not seen. They stand in for the unseen ones.

        The approach learns nothing from training labels, so one fit serves all folds.
        """
        return held_out_predictions(
            train, rows, lambda rest, held: self._score(held, rest.label_counts == 0), folds
        )

    def _score(self, documents: Sequence[Document], is_unseen: np.ndarray) -> sparse.csr_array:
        scores = score_sparsely(self.approach, documents, self._top, is_unseen.astype(int))
        rows, columns, values = scored_entries(scores)
        kept = is_unseen[columns]
        return scores_from_entries(rows[kept], columns[kept], values[kept], scores.shape)

    def save(self, folder: Path) -> None:
        folder.mkdir()
        self.approach.save(folder)

    def load(self, folder: Path, is_unseen: np.ndarray) -> None:
        self.approach.load(folder)
        self._is_unseen = is_unseen
