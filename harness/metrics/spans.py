"""Strict and boundary-relaxed span scoring of tagged category lists."""

from __future__ import annotations

import numpy as np

from harness.core.tagging import NO_CATEGORY
from harness.metrics.names import Metrics
from harness.metrics.ratios import pooled, ratio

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


def span_metrics(counts: np.ndarray) -> Metrics:
    """The metrics of summed `span_counts`. With no tokens, accuracy is n/a."""
    metrics: Metrics = {}
    for mode, (correct, predicted, gold, right, tokens) in zip(MODES, counts, strict=True):
        metrics |= pooled(f"{mode}/", correct, predicted, gold)
        metrics[f"{mode}/accuracy"] = float(ratio(right, tokens)) if tokens else None
    return metrics
