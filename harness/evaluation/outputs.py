"""What an approach returned for the documents of a split."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from harness.core.documents import Split
from harness.core.labels import LabelSpace
from harness.core.scores import NO_SCORE, Scores
from harness.core.tagging import GoldPair, TaggedList, token_categories
from harness.evaluation.decisions import ON_SCORES, Decider
from harness.metrics.category_lists import token_losses
from harness.metrics.whole_ranks import WholeRanks

Answers = Sequence[tuple[GoldPair, TaggedList]]


@dataclass(frozen=True)
class ScoredSplit:
    """The output of `score`, in batches of consecutive documents that may be read many times."""

    split: Split
    batches: Iterable[Scores]
    first_stage: ScoredSplit | None = None
    # The batches hold every score that reaches this. Lower ones may have been dropped.
    complete_from: float = NO_SCORE
    seconds: float = 0  # Spent in the approach's `score`.
    # The mean cross-entropy over documents and labels, where the scores are probabilities.
    loss: float | None = None
    whole_ranks: WholeRanks | None = None  # From before the batches were pruned, if they were.
    decider: Decider = ON_SCORES  # For the open protocol.

    def take(self, rows: np.ndarray) -> ScoredSplit:
        """Only these documents, whose scores can be gone through once. `rows` are in order."""
        batches = (scores for scores, _ in self.with_gold(rows.tolist()))
        return ScoredSplit(self.split.take(rows), batches, decider=self.decider)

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


@dataclass(frozen=True)
class TaggedSplit:
    """The output of `tag`, for each list that holds a gold label of a document."""

    split: Split
    answers: Answers
    # The answers to the same questions with each list shuffled.
    reordered_answers: Answers | None = None

    def labels_only(self, labels: LabelSpace) -> TaggedSplit:
        """The same answers, with no way to pick a listed term that is not a label."""
        answers = []
        for pair, tagged in self.answers:
            choices = pair.question.choices
            others = np.flatnonzero(labels.list_columns(choices) >= len(labels))
            is_other = np.isin(token_categories(choices, tagged.offsets), others)
            # Below every probability, so that no threshold reaches it.
            answers.append(
                (pair, replace(tagged, probabilities=np.where(is_other, -1, tagged.probabilities)))
            )
        return TaggedSplit(self.split, answers)

    @property
    def loss(self) -> float | None:
        """The mean cross-entropy over the tokens of all lists."""
        losses = [token_losses(pair, tagged) for pair, tagged in self.answers]
        return float(np.concatenate(losses).mean()) if losses else None


Output = ScoredSplit | TaggedSplit
