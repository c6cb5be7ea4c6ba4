"""Ranking metrics, gathered batch by batch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from scipy import sparse

from harness.core.scores import Scores, ranks_at, row_of_entries
from harness.metrics.names import CUTOFFS, Metrics, checked_cutoffs
from harness.metrics.ratios import mean, ratio

# How many ranks of each document a run keeps for paired tests.
KEPT_RANKS = max(CUTOFFS)
_UNRANKED = 2**31  # The rank of a gold label that is not among the best.


def discount(ranks: np.ndarray) -> np.ndarray:
    return 1 / np.log2(ranks + 2)


def ideal_gain(gold: np.ndarray, k: int) -> np.ndarray:
    hits = np.minimum(k, gold)
    return np.concatenate([[0], discount(np.arange(hits.max(initial=0))).cumsum()])[hits]


def discounted_gain(hits: np.ndarray, gold: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each document's gain in its first `k` ranks, and the most that it could have had."""
    return hits[:, :k] @ discount(np.arange(hits.shape[1]))[:k], ideal_gain(gold, k)


class WeightedGold:
    """The propensity-scored metrics, each as every document's value and the most it could be.

    `gold` counts each document's labels. `ranks` and `weights` list them, document after document.
    """

    def __init__(self, gold: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> None:
        self._gold, self._rows = gold, np.repeat(np.arange(len(gold)), gold)
        # The best ranking puts a document's gold labels first, the heaviest at the top.
        best_weights = weights[np.lexsort((-weights, self._rows))]
        best_ranks = np.arange(len(self._rows)) - (gold.cumsum() - gold)[self._rows]
        # Summed in the same order, a perfect ranking comes to exactly 1.
        order = np.lexsort((ranks, self._rows))
        given = (ranks[order].astype(float), weights[order])
        self._given_and_best = (given, (best_ranks, best_weights))

    def _by_document(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._rows, values, len(self._gold))

    def precision(self, k: int) -> list[np.ndarray]:
        return [self._by_document(weights * (ranks < k)) for ranks, weights in self._given_and_best]

    def gain(self, k: int) -> list[np.ndarray]:
        ideal = ideal_gain(self._gold, k)
        return [
            ratio(self._by_document(weights * (ranks < k) * discount(ranks)), ideal)
            for ranks, weights in self._given_and_best
        ]


class RankingMetrics:
    """Keeps the rank of each gold label, which every metric is computed from.

    Only the labels `among` are ranked. The gold labels are cut to them too, unless `whole_gold`.
    Scores may run on past the labels, for predictions outside the label space. `with_outside`
    says whether those are `among` the ranked ones.
    """

    def __init__(
        self,
        inverse_propensity: np.ndarray | None = None,
        cutoffs: Iterable[int] = CUTOFFS,
        among: np.ndarray | None = None,
        whole_gold: bool = False,
        with_outside: bool = False,
    ) -> None:
        self._weights, self._cutoffs = inverse_propensity, tuple(cutoffs)
        self._among, self._whole_gold, self._with_outside = among, whole_gold, with_outside
        self._parts: defaultdict[str, list[np.ndarray]] = defaultdict(list)

    def add(self, scores: Scores, gold: sparse.csr_array) -> None:
        rows, columns = row_of_entries(gold), gold.indices
        if self._among is not None and not self._whole_gold:
            rows, columns = rows[self._among[columns]], columns[self._among[columns]]
        # A larger K changes nothing, and may not fit the compiled code's integers.
        deepest = min(max(self._cutoffs), scores.shape[1])
        among = self._among
        if among is not None and (outside := scores.shape[1] - len(among)):
            among = np.pad(among, (0, outside), constant_values=self._with_outside)
        ranks, depths = ranks_at(scores, rows, columns, deepest, among)
        ranks[ranks == deepest] = _UNRANKED
        self._parts["gold"].append(np.bincount(rows, minlength=gold.shape[0]))
        self._parts["depth"].append(depths)
        self._parts["ranks"].append(ranks)
        self._parts["columns"].append(columns)

    def _joined(self, name: str) -> np.ndarray:
        return np.concatenate(self._parts[name])

    def per_document(self) -> dict[str, np.ndarray]:
        """The number of gold labels, and which of the first ranks are hits.

        With propensities, also the weight and rank of each gold label, document after document.
        """
        gold, ranks = self._joined("gold"), self._joined("ranks")
        hits, is_kept = np.zeros((len(gold), KEPT_RANKS), bool), ranks < KEPT_RANKS
        hits[np.repeat(np.arange(len(gold)), gold)[is_kept], ranks[is_kept]] = True
        arrays = {"hits": hits, "gold": gold}
        if self._weights is not None:
            arrays["gold_weights"] = self._weights[self._joined("columns")].astype(np.float32)
            arrays["gold_ranks"] = np.minimum(ranks, KEPT_RANKS).astype(np.uint8)
        return arrays

    @property
    def depth(self) -> int | None:
        """The shortest ranking that a counted document got, up to the largest cut-off."""
        depths = self._joined("depth")
        return int(depths.min()) if len(depths) else None

    def _labelled(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The gold count of each document that has a label, and each label's document and rank."""
        gold = self._joined("gold")
        gold = gold[gold > 0]
        return gold, np.repeat(np.arange(len(gold)), gold), self._joined("ranks")

    def r_precision(self, k: int) -> np.ndarray:
        gold, rows, ranks = self._labelled()
        return np.bincount(rows, ranks < k, len(gold)) / np.minimum(k, gold)

    def metrics(self) -> Metrics:
        gold, rows, ranks = self._labelled()
        discounts = discount(ranks.astype(float))
        weighted = None
        if self._weights is not None:
            weighted = WeightedGold(gold, ranks, self._weights[self._joined("columns")])
        metrics: Metrics = {}
        for k in self._cutoffs:
            is_hit, ideal = ranks < k, ideal_gain(gold, k)
            hit_counts = np.bincount(rows, is_hit, len(gold))
            metrics[f"P@{k}"] = mean(hit_counts / k)
            metrics[f"R@{k}"] = mean(hit_counts / gold)
            metrics[f"RP@{k}"] = mean(hit_counts / np.minimum(k, gold))
            metrics[f"nDCG@{k}"] = mean(np.bincount(rows, is_hit * discounts, len(gold)) / ideal)
            if weighted:
                metrics[f"PSP@{k}"] = _ratio_of_sums(*weighted.precision(k))
                metrics[f"PSnDCG@{k}"] = _ratio_of_sums(*weighted.gain(k))
        return metrics


def _ratio_of_sums(values: np.ndarray, best_values: np.ndarray) -> float | None:
    return float(ratio(values.sum(), best_values.sum())) if len(values) else None


def ranking_metrics(
    scores: Scores, gold: sparse.csr_array, k: int | Iterable[int] = CUTOFFS
) -> Metrics:
    """Compute P, R, RP and nDCG, for an approach's own choices on validation.

    Parameters
    ----------
    scores : numpy.ndarray or scipy.sparse.csr_array
        Documents by labels.
    gold : scipy.sparse.csr_array
    k : int or iterable of int
        The cut-offs. By default 1, 3, 5, 10, 20 and 100.

    Returns
    -------
    dict
        Fractions by name, such as "RP@5". None if no document has a label.

    Raises
    ------
    HarnessError
        If a cut-off is not a positive whole number.
    """
    accumulator = RankingMetrics(cutoffs=checked_cutoffs(k))
    accumulator.add(scores, gold)
    return accumulator.metrics()
