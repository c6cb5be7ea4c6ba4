"""Measurements that a recipe can ask for, beside the two protocols."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy import sparse

from harness.config import Config
from harness.data.samples import Size
from harness.documents import Split
from harness.labels import LabelSpace
from harness.metrics.evaluator import Answers
from harness.metrics.list_protocol import times_listed
from harness.metrics.names import Metrics
from harness.metrics.ratios import mean, pooled
from harness.scores import Scores, select
from harness.tagging import GoldPair, Question, category_scores


class Measures(Config):
    # A tagger is asked the gold subdomains' lists of this sample only. `open` keeps its own.
    lists_on: Size | None = None
    # Ask a tagger the validation lists again, in another order.
    flips: bool = False
    # Also score all test documents that have a label of the zero group.
    zero_shot: bool = False


def reordered(pairs: list[GoldPair]) -> list[GoldPair]:
    """The same questions with each list shuffled, in the same way for every approach and seed."""
    rng, shuffled = np.random.default_rng(0), []
    for pair in pairs:
        document, choices = pair.question.document, pair.question.choices
        order = rng.permutation(len(choices.categories))
        question = Question(document, choices.pick(order))
        shuffled.append(replace(pair, question=question, answers=pair.answers[order]))
    return shuffled


def _picked(answers: Answers, threshold: float) -> list[set[str]]:
    picked = []
    for pair, tagged in answers:
        choices = pair.question.choices
        chosen = np.flatnonzero(category_scores(choices, tagged) >= threshold)
        picked.append({choices.categories[place].id for place in chosen})
    return picked


def flip_metrics(first: Answers, second: Answers, threshold: float) -> Metrics:
    """How much the picks differ between two orders of the same lists."""
    both = list(zip(_picked(first, threshold), _picked(second, threshold), strict=True))
    flipped, picked = (np.array([len(join(*p)) for p in both]) for join in (set.__xor__, set.union))
    return {
        "flips/answers": float(flipped.sum() / picked.sum()) if picked.any() else None,
        "flips/lists": mean(flipped > 0),
    }


def zero_group_metrics(
    answers: Answers, threshold: float, labels: LabelSpace, zero_columns: np.ndarray
) -> Metrics:
    """The relaxed figures among the labels that no training document has."""
    unseen, counts = {labels.ids[column] for column in zero_columns}, np.zeros(3, int)
    for (pair, _), picked in zip(answers, _picked(answers, threshold), strict=True):
        categories = pair.question.choices.categories
        gold = {categories[place].id for place in np.flatnonzero(pair.answers)} & unseen
        counts += [len(picked & gold), len(picked & unseen), len(gold)]
    return pooled("zero/relaxed/", *counts)


def zero_group_of_scores(
    scores: Iterable[Scores],
    split: Split,
    threshold: float,
    labels: LabelSpace,
    zero_columns: np.ndarray,
) -> Metrics:
    """The same for an approach that does not tag."""
    selected = sparse.vstack([select(batch, threshold) for batch in scores], format="csr")
    listed = times_listed(labels, split.gold)[:, zero_columns]
    picked, gold = (listed.multiply(m[:, zero_columns]) for m in (selected, split.gold))
    correct = picked.multiply(split.gold[:, zero_columns])
    return pooled("zero/relaxed/", correct.sum(), picked.sum(), gold.sum())
