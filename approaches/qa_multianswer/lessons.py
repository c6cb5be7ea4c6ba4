"""The questions that the tagger is trained on, with their answers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from approaches.qa_multianswer.config import QaConfig
from approaches.qa_multianswer.lists import Asked
from harness import Document, HarnessError, Split

_FOLDS = 3


class Lesson(NamedTuple):
    asked: Asked
    answers: np.ndarray

    def pick(self, places: np.ndarray) -> Lesson:
        return Lesson(self.asked.pick(places), self.answers[places])


def tagger_rows(train: Split, config: QaConfig) -> np.ndarray:
    """An even spread of the training split."""
    count = min(config.tagger_documents or len(train), len(train))
    return np.arange(count) * len(train) // count


def out_of_fold(
    train: Split,
    rows: np.ndarray,
    rank: Callable[[Split, Sequence[Document]], np.ndarray],
) -> np.ndarray:
    """What `rank(training split, documents)` gives for these rows, never trained on its own."""
    folds, parts = math.ceil(_FOLDS * len(rows) / len(train)), []
    places = [np.arange(fold, len(rows), folds) for fold in range(min(folds, len(rows)))]
    for held in places:
        rest = train.take(np.setdiff1d(np.arange(len(train)), rows[held]))
        if not rest.gold.nnz:
            raise HarnessError("Too few labelled training documents to hold some of them out.")
        parts.append(rank(rest, train.take(rows[held]).documents))
    return np.concatenate(parts)[np.argsort(np.concatenate(places))]


def variants(
    lesson: Lesson, config: QaConfig, rng: np.random.Generator, *, may_cut: bool
) -> Iterator[Lesson]:
    """The forms in which a lesson is given: each with its own cut and order."""
    for _ in range(max(config.training_orders, 1)):
        found = lesson
        if may_cut and config.training_categories:
            found = _cut(found, config.training_categories, rng)
        yield found.pick(rng.permutation(len(found.answers))) if config.training_orders else found


def _cut(lesson: Lesson, count: int, rng: np.random.Generator) -> Lesson:
    wrong = np.flatnonzero(~lesson.answers)
    if len(wrong) <= count:
        return lesson
    kept = np.union1d(np.flatnonzero(lesson.answers), rng.choice(wrong, count, replace=False))
    asked, answers = lesson.pick(kept)
    # Dropping wrong categories raises the odds of the rest. The tagger must not learn that.
    return Lesson(replace(asked, shifts=asked.shifts + math.log(len(wrong) / count)), answers)
