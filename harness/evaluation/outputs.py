"""What an approach returned for the documents of a split."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from harness.core.documents import Split
from harness.core.scores import Scores, dense_scores
from harness.core.tagging import GoldPair, TaggedList
from harness.metrics.category_lists import token_losses

Answers = Sequence[tuple[GoldPair, TaggedList]]


@dataclass(frozen=True)
class ScoredSplit:
    """The output of `score`, in batches of consecutive documents that may be read many times."""

    split: Split
    batches: Iterable[Scores]
    first_stage: ScoredSplit | None = None

    def with_gold(
        self, rows: Sequence[int] | None = None
    ) -> Iterator[tuple[Scores, sparse.csr_array]]:
        """Each batch with its gold labels, restricted to `rows` of the split if they are given."""
        is_wanted = np.isin(np.arange(len(self.split)), rows) if rows is not None else None
        end = 0
        for scores in self.batches:
            start, end = end, end + scores.shape[0]
            gold = self.split.gold[start:end]
            if is_wanted is None:
                yield scores, gold
            elif len(kept := np.flatnonzero(is_wanted[start:end])):
                yield scores[kept], gold[kept]
        if end != len(self.split):
            raise ValueError(f"Got scores for {end} of {len(self.split)} documents.")

    def cross_entropy(self) -> float:
        """The mean over documents and labels, for scores that are probabilities."""
        total = 0.0
        for scores, gold in self.with_gold():
            probabilities = dense_scores(scores, 0)
            likelihood = np.where(gold.toarray() > 0, probabilities, 1 - probabilities)
            total -= np.log(likelihood.clip(1e-12)).sum(dtype=np.float64)
        return float(total / (len(self.split) * self.split.gold.shape[1]))


@dataclass(frozen=True)
class TaggedSplit:
    """The output of `tag`, for each list that holds a gold label of a document."""

    split: Split
    answers: Answers
    # The answers to the same questions with each list shuffled.
    reordered_answers: Answers | None = None

    def cross_entropy(self) -> float | None:
        """The mean over the tokens of all lists."""
        losses = [token_losses(pair, tagged) for pair, tagged in self.answers]
        return float(np.concatenate(losses).mean()) if losses else None


Output = ScoredSplit | TaggedSplit
