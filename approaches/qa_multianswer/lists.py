"""Lists as the tagger is asked them: cut, reordered, and with what is known beforehand."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from eurovoc import CategoryList
from harness import Document, LabelSpace, Split


@dataclass(frozen=True)
class ListQuery:
    """A question. `shifts` are added to the logits of its categories."""

    document: Document
    choices: CategoryList
    shifts: np.ndarray

    def pick(self, places: Sequence[int] | np.ndarray) -> ListQuery:
        """The same question with these categories only, in this order."""
        return ListQuery(self.document, self.choices.pick(places), self.shifts[places])

    def orders(self, count: int) -> list[np.ndarray]:
        """Its own order, then shuffles that depend on nothing but the list."""
        size = len(self.shifts)
        rng = np.random.default_rng(zlib.crc32(self.choices.text.encode()))
        return [np.arange(size), *(rng.permutation(size) for _ in range(count - 1))]


def log_odds(hits: np.ndarray, trials: np.ndarray | int) -> np.ndarray:
    """Smoothed, so that what was never seen is unlikely but not ruled out."""
    return logit((hits + 0.25) / (trials + 1)).astype(np.float32)


@dataclass(frozen=True)
class AnswerCounts:
    """In training, how often each list held an answer, and how often each term was one."""

    labels: LabelSpace
    of_lists: np.ndarray
    of_terms: np.ndarray

    @classmethod
    def of(cls, train: Split, labels: LabelSpace) -> AnswerCounts:
        terms = np.pad(train.label_counts, (0, len(labels.category_column) - len(labels)))
        return cls(labels, labels.lists_with_answers(train.gold).sum(axis=0), terms)

    def prior(self, choices: CategoryList, own_answers: np.ndarray | None = None) -> np.ndarray:
        """The log-odds of each category. A training document's own answers are not counted."""
        hits = self.of_terms[self.labels.list_columns(choices)]
        trials = self.of_lists[self.labels.list_number[choices.heading]]
        if own_answers is None:
            return log_odds(hits, trials)
        return log_odds(hits - own_answers, trials - own_answers.any())

    def ask(
        self,
        document: Document,
        choices: CategoryList,
        prior: bool,
        own_answers: np.ndarray | None = None,
    ) -> ListQuery:
        """A question about a whole list, with or without its `prior`."""
        if prior:
            return ListQuery(document, choices, self.prior(choices, own_answers))
        return ListQuery(document, choices, np.zeros(len(choices.categories), np.float32))
