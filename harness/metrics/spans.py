"""Strict and boundary-relaxed span scoring of tagged category lists."""

from __future__ import annotations

import numpy as np

from harness.core.tagging import NO_CATEGORY
from harness.metrics.metric import Metric
from harness.metrics.names import Metrics
from harness.metrics.ratios import COUNTS, pooled
from harness.metrics.sets import PooledMetric

INSIDE, OUTSIDE = "I-CONCEPT", "O"
MODES = ("strict", "relaxed")


def widen(tags: np.ndarray, categories: np.ndarray) -> np.ndarray:
    """Tag the whole of each category that has a tagged token, and nothing else."""
    return np.isin(categories, categories[tags & (categories != NO_CATEGORY)])


def _spans(tags: np.ndarray, categories: np.ndarray) -> set[tuple[int, int]]:
    from seqeval.metrics.sequence_labeling import get_entities

    tagged = np.flatnonzero(tags)
    # seqeval walks token by token, and nearly all are O, so it gets one O for each gap. Two
    # categories with no separator token between them get one too: they are two spans.
    before, after = categories[tagged[:-1]], categories[tagged[1:]]
    touching = (before != after) & (before != NO_CATEGORY) & (after != NO_CATEGORY)
    tokens = np.insert(tagged, np.flatnonzero((np.diff(tagged) > 1) | touching) + 1, -1).tolist()
    entities = get_entities([INSIDE if token >= 0 else OUTSIDE for token in tokens])
    return {(tokens[start], tokens[end]) for _, start, end in entities}


def span_counts(predicted: np.ndarray, gold: np.ndarray, categories: np.ndarray) -> np.ndarray:
    """For each mode: correct, predicted and gold spans, then right tokens and all tokens."""
    gold_spans = _spans(gold, categories)
    counts = []
    for tags in (predicted, widen(predicted, categories)):
        spans = _spans(tags, categories)
        right = np.count_nonzero(tags == gold)
        counts.append([len(spans & gold_spans), len(spans), len(gold_spans), right, len(gold)])
    return np.array(counts)


class SpanScore(PooledMetric):
    name = "*"
    description = "The * of the picked categories."
    protocol = "gold-subdomains"
    prefixes = (*MODES, "zero/relaxed")

    @property
    def has_test(self) -> bool:
        return not self.is_optional

    @property
    def is_optional(self) -> bool:
        return self.prefix not in MODES

    def reduce(self, statistics: np.ndarray) -> float | None:
        return pooled("", *statistics[:, :3].T)[self.variant]


class TokenAccuracy(Metric):
    name = "accuracy"
    description = "The share of the category lists' tokens that a tagger tags rightly."
    protocol = "gold-subdomains"
    prefixes = MODES

    def reduce(self, statistics: np.ndarray) -> float | None:
        return super().reduce(statistics[:, 3:])


class Flips(Metric):
    name = "flips/*"
    description = "The share of a tagger's * that change when each list is shuffled."
    protocol = "gold-subdomains"
    variants = {"answers": "picks", "lists": "lists"}
    higher_is_better = False
    has_test = False
    is_optional = True


def span_metrics(counts: np.ndarray) -> Metrics:
    """The metrics of the `span_counts` of each document. With no tokens, accuracy is n/a."""
    return {
        metric.full_name: metric.reduce(counts[:, row])
        for row, mode in enumerate(MODES)
        for metric in (*SpanScore.members(()), *TokenAccuracy.members(()))
        if metric.prefix == mode
    }


def span_statistics(counts: np.ndarray) -> dict[str, np.ndarray]:
    """What a run stores of the same counts."""
    return {
        f"{mode}/{name}": counts[:, row, column]
        for row, mode in enumerate(MODES)
        for column, name in enumerate(COUNTS)
    }
