"""Span counts in the category lists that hold a gold label."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from harness.core.labels import LabelSpace
from harness.core.tagging import NO_CATEGORY, GoldPair, TaggedList, token_categories
from harness.metrics.spans import span_counts


def times_listed(labels: LabelSpace, gold: sparse.csr_array) -> sparse.csr_array:
    """Documents by `category_column`: how many of the revealed lists hold the term."""
    return labels.lists_with_answers(gold) @ labels.list_categories


def selection_counts(
    labels: LabelSpace, selected: sparse.csr_array, gold: sparse.csr_array
) -> np.ndarray:
    """Span counts of each document, for a system that selects labels and tags no tokens.

    `selected` may run on past the labels, over `category_column` and then over unlisted terms.
    """
    listed = times_listed(labels, gold)
    width = min(listed.shape[1], selected.shape[1])
    picked = sparse.csr_array(listed[:, :width].multiply(selected[:, :width]))
    counts = np.zeros((gold.shape[0], 2, 5), np.int64)
    counts[:, :, 0] = picked[:, : len(labels)].multiply(gold).sum(axis=1)[:, None]
    counts[:, :, 1] = picked.sum(axis=1)[:, None]
    counts[:, :, 2] = listed[:, : len(labels)].multiply(gold).sum(axis=1)[:, None]
    return counts


def gold_tags(pair: GoldPair, categories: np.ndarray) -> np.ndarray:
    return (categories != NO_CATEGORY) & pair.answers[categories]


def tagged_counts(pair: GoldPair, tagged: TaggedList, threshold: float) -> np.ndarray:
    """Span counts of one tagged list."""
    categories = token_categories(pair.question.choices, tagged.offsets)
    return span_counts(tagged.probabilities >= threshold, gold_tags(pair, categories), categories)


def token_losses(pair: GoldPair, tagged: TaggedList) -> np.ndarray:
    """The cross-entropy of each token."""
    gold = gold_tags(pair, token_categories(pair.question.choices, tagged.offsets))
    likelihood = np.where(gold, tagged.probabilities, 1 - tagged.probabilities)
    return -np.log(likelihood.clip(1e-12), dtype=np.float64)
