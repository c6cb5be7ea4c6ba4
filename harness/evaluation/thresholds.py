"""Choose the threshold with the best micro-F1, or the best UFET-F1."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse

from harness.core.scores import Scores, repeated_scores
from harness.metrics.ratios import harmonic_mean, ratio

SELECT_NOTHING = float(np.finfo(np.float32).max)


def _candidates(gold_scores: np.ndarray, lowest: float) -> tuple[np.ndarray, np.ndarray]:
    is_candidate = (gold_scores > -np.inf) & (gold_scores >= lowest)
    return np.unique(gold_scores[is_candidate], return_counts=True)


def best_threshold(
    gold_scores: np.ndarray, all_scores: Iterable[np.ndarray], lowest: float = -np.inf
) -> float:
    """The exact best threshold, the highest if several tie.

    `gold_scores` has one value for each gold item, -inf if it has no score. `all_scores` streams
    the scores of all items, gold included. F1 can only rise at a gold item's score, so those are
    the only thresholds to try. None below `lowest` is tried, so `all_scores` may lack such scores.
    """
    candidates, repeats = _candidates(gold_scores, lowest)
    if not len(candidates):
        return SELECT_NOTHING
    correct = repeats[::-1].cumsum()[::-1]
    selected = np.zeros(len(candidates), np.int64)
    for scores in all_scores:
        reaching = np.sort(scores[scores >= candidates[0]])
        selected += len(reaching) - np.searchsorted(reaching, candidates)
    f1 = 2 * correct / (selected + len(gold_scores))
    return float(candidates[np.flatnonzero(f1 == f1.max())[-1]])


def best_ufet_threshold(
    gold_scores: np.ndarray,
    batches: Iterable[tuple[Scores, sparse.csr_array]],
    lowest: float = -np.inf,
) -> float:
    """As `best_threshold`, for UFET-F1. `batches` streams the scores with their gold labels."""
    candidates, _ = _candidates(gold_scores, lowest)
    if not len(candidates):
        return SELECT_NOTHING
    # What each sum over documents gains when the threshold falls to a candidate.
    gains = precision, selecting, recall = np.zeros((3, len(candidates)))
    labelled = 0
    for scores, of_gold in _documents(batches):
        labelled += len(of_gold) > 0
        reaching = np.sort(scores[scores >= candidates[0]])
        # Tied scores share a candidate, where their changes add up to the right one.
        places = np.searchsorted(candidates, reaching, "right")[::-1] - 1
        correct = len(of_gold) - np.searchsorted(np.sort(of_gold), reaching)[::-1]
        np.add.at(precision, places, np.diff(correct / np.arange(1, len(places) + 1), prepend=0))
        np.add.at(recall, places, np.diff(correct, prepend=0) / max(len(of_gold), 1))
        selecting[places[:1]] += 1
    precision, selecting, recall = gains[:, ::-1].cumsum(axis=1)
    f1 = harmonic_mean(ratio(precision, selecting), recall / labelled)
    return float(candidates[::-1][np.argmax(f1 >= f1.max() - 1e-12)])  # Rounding breaks no tie.


def _documents(
    batches: Iterable[tuple[Scores, sparse.csr_array]],
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The scores of each document, and those of its gold labels."""
    for scores, gold in batches:
        rows = (
            scores if isinstance(scores, np.ndarray) else np.split(scores.data, scores.indptr[1:-1])
        )
        of_gold = repeated_scores(scores, gold)
        for row, (start, end) in zip(rows, pairwise(gold.indptr), strict=True):
            yield row, of_gold[start:end]
