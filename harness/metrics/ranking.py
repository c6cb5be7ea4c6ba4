"""Ranking metrics, gathered batch by batch."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
from scipy import sparse

from harness.core.scores import NO_LABEL, Scores, ranked_places, top_k
from harness.metrics.names import CUTOFFS, Metrics
from harness.metrics.ratios import mean, ratio

DEPTH = max(CUTOFFS)
_DISCOUNT = 1 / np.log2(np.arange(DEPTH) + 2)
_IDEAL = np.concatenate([[0], _DISCOUNT.cumsum()])


def _values_at(matrix: sparse.csr_array, ranked: np.ndarray) -> np.ndarray:
    """The matrix's value at each ranked column, and 0 where the ranking has ended."""
    values = np.zeros(ranked.shape)
    rows, columns, ranks = ranked_places(ranked)
    if len(rows):
        values[rows, ranks] = matrix[rows, columns]
    return values


def discounted_gain(hits: np.ndarray, gold: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each document's gain in its first `k` ranks, and the most that it could have had."""
    return hits[:, :k] @ _DISCOUNT[:k], _IDEAL[np.minimum(k, gold)]


class RankingMetrics:
    """Keeps the first ranks of each document, from one partial sort that every metric shares."""

    def __init__(self, inverse_propensity: np.ndarray | None = None) -> None:
        self._weights = inverse_propensity
        self._parts: defaultdict[str, list[np.ndarray]] = defaultdict(list)

    def add(self, scores: Scores, gold: sparse.csr_array) -> None:
        gold_counts = np.diff(gold.indptr)
        ranked = np.full((len(gold_counts), DEPTH), NO_LABEL)
        if gold_counts.all():
            ranked = top_k(scores, DEPTH)
        elif len(rows := np.flatnonzero(gold_counts)):
            ranked[rows] = top_k(scores[rows], DEPTH)
        self._parts["gold"].append(gold_counts)
        self._parts["depth"].append((ranked != NO_LABEL).sum(axis=1))
        self._parts["hits"].append(_values_at(gold, ranked) > 0)
        if self._weights is not None:
            worth = sparse.csr_array(
                (self._weights[gold.indices], gold.indices, gold.indptr), shape=gold.shape
            )
            self._parts["collected"].append(_values_at(worth, ranked))
            self._parts["collectable"].append(_values_at(worth, top_k(worth, DEPTH)))

    def per_document(self, name: str) -> np.ndarray:
        return np.concatenate(self._parts[name])

    def _of_labelled(self, name: str) -> np.ndarray:
        """Only documents with a gold label count."""
        return self.per_document(name)[self.per_document("gold") > 0]

    @property
    def depth(self) -> int | None:
        """The shortest ranking that a counted document got, up to the largest cut-off."""
        depths = self._of_labelled("depth")
        return int(depths.min()) if len(depths) else None

    def r_precision(self, k: int) -> np.ndarray:
        return self._of_labelled("hits")[:, :k].sum(axis=1) / np.minimum(
            k, self._of_labelled("gold")
        )

    def metrics(self) -> Metrics:
        hits, gold = self._of_labelled("hits"), self._of_labelled("gold")
        metrics: Metrics = {}
        for k in CUTOFFS:
            hit_counts, (gain, ideal) = hits[:, :k].sum(axis=1), discounted_gain(hits, gold, k)
            metrics[f"P@{k}"] = mean(hit_counts / k)
            metrics[f"R@{k}"] = mean(hit_counts / gold)
            metrics[f"RP@{k}"] = mean(self.r_precision(k))
            metrics[f"nDCG@{k}"] = mean(gain / ideal)
            if self._weights is not None:
                got, best = (
                    self._of_labelled(name)[:, :k] for name in ("collected", "collectable")
                )
                gains = ((part @ _DISCOUNT[:k] / ideal).sum() for part in (got, best))
                metrics[f"PSP@{k}"] = float(ratio(got.sum(), best.sum())) if len(gold) else None
                metrics[f"PSnDCG@{k}"] = float(ratio(*gains)) if len(gold) else None
        return metrics


def ranking_metrics(scores: Scores, gold: sparse.csr_array) -> Metrics:
    """Compute P, R, RP and nDCG at 1, 3, 5 and 10, for an approach's own choices on validation.

    Parameters
    ----------
    scores : numpy.ndarray or scipy.sparse.csr_array
        Documents by labels.
    gold : scipy.sparse.csr_array

    Returns
    -------
    dict
        Fractions by name, such as "RP@5". None if no document has a label.
    """
    accumulator = RankingMetrics()
    accumulator.add(scores, gold)
    return accumulator.metrics()
