"""The rank of each gold label, which every ranking metric is computed from."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

import numpy as np
from scipy import sparse

from harness.core.scores import Scores, ranks_at, row_of_entries
from harness.metrics.names import KEPT_RANKS
from harness.metrics.ratios import ratio
from harness.metrics.whole_ranks import UNRANKED


def discount(ranks: np.ndarray) -> np.ndarray:
    return 1 / np.log2(ranks + 2)


def ideal_gain(gold: np.ndarray, k: int) -> np.ndarray:
    hits = np.minimum(k, gold)
    return np.concatenate([[0], discount(np.arange(hits.max(initial=0))).cumsum()])[hits]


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


class GoldRanks:
    """Gathers the ranks batch by batch, down to the `deepest` cut-off.

    Only the labels `among` are ranked. The gold labels are cut to them too, unless `whole_gold`.
    Scores may run on past the labels, for predictions outside the label space. `with_outside`
    says whether those are `among` the ranked ones.
    """

    def __init__(
        self,
        deepest: int,
        inverse_propensity: np.ndarray | None = None,
        among: np.ndarray | None = None,
        whole_gold: bool = False,
        with_outside: bool = False,
    ) -> None:
        self._deepest, self._weights = deepest, inverse_propensity
        self._among, self._whole_gold, self._with_outside = among, whole_gold, with_outside
        self._parts: defaultdict[str, list[np.ndarray]] = defaultdict(list)

    def add(self, scores: Scores, gold: sparse.csr_array) -> np.ndarray:
        """Returns the ranks of this batch's gold labels."""
        rows, columns = row_of_entries(gold), gold.indices
        if self._among is not None and not self._whole_gold:
            rows, columns = rows[self._among[columns]], columns[self._among[columns]]
        # A larger K changes nothing, and may not fit the compiled code's integers.
        deepest = min(self._deepest, scores.shape[1])
        among = self._among
        if among is not None and (outside := scores.shape[1] - len(among)):
            among = np.pad(among, (0, outside), constant_values=self._with_outside)
        ranks, depths = ranks_at(scores, rows, columns, deepest, among)
        ranks[ranks == deepest] = UNRANKED
        self._parts["gold"].append(np.bincount(rows, minlength=gold.shape[0]))
        self._parts["depth"].append(depths)
        self._parts["ranks"].append(ranks)
        self._parts["columns"].append(columns)
        return ranks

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

    @cached_property
    def labelled(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The gold count of each document that has a label, and each label's document and rank."""
        gold = self._joined("gold")
        gold = gold[gold > 0]
        return gold, np.repeat(np.arange(len(gold)), gold), self._joined("ranks")

    @cached_property
    def weighted(self) -> WeightedGold:
        assert self._weights is not None
        gold, _, ranks = self.labelled
        return WeightedGold(gold, ranks, self._weights[self._joined("columns")])
