"""Ask a tagger its category lists, and check its answers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harness.core.errors import HarnessError
from harness.core.read_only import ReadOnlyList
from harness.core.tagging import GoldPair, Question, Tagger, category_scores
from harness.evaluation.outputs import Answers

_QUESTIONS_AT_ONCE = 4096


def ask_tagger(tagger: Tagger, pairs: Sequence[GoldPair]) -> Answers:
    answers = []
    for start in range(0, len(pairs), _QUESTIONS_AT_ONCE):
        batch = pairs[start : start + _QUESTIONS_AT_ONCE]
        tagged_lists = tagger.tag(ReadOnlyList(pair.question for pair in batch))
        if len(tagged_lists) != len(batch):
            raise HarnessError(
                f"The tagger answered {len(tagged_lists)} of {len(batch)} questions."
            )
        answers += list(zip(batch, tagged_lists, strict=True))
    for pair, tagged in answers:
        category_scores(pair.question.choices, tagged)  # Refuses a list with gaps.
    return answers


def reordered(pairs: Sequence[GoldPair]) -> list[GoldPair]:
    """The same questions with each list shuffled, in the same way for every approach and seed."""
    rng, shuffled = np.random.default_rng(0), []
    for pair in pairs:
        document, choices = pair.question.document, pair.question.choices
        order = rng.permutation(len(choices.categories))
        question = Question(document, choices.pick(order))
        shuffled.append(replace(pair, question=question, answers=pair.answers[order]))
    return shuffled
