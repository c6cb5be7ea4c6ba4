"""The rank of each gold label among all labels that have a score, as MAP and MRR need it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from harness.core.scores import Scores, ranks_at, row_of_entries

UNRANKED = 2**31 - 1  # The rank of a gold label that has no score, or is not among the best.


class WholeRanks(NamedTuple):
    """Taken before scores are pruned, since a gold label may lie far below what a run stores."""

    gold: np.ndarray  # How many gold labels each document has.
    ranks: np.ndarray  # From 0, document after document.
    lengths: np.ndarray  # Of each document's ranking. 0 if it has no gold label.

    @classmethod
    def of(cls, scores: Scores, gold: sparse.csr_array) -> WholeRanks:
        counts, width = np.diff(gold.indptr), scores.shape[1]
        ranks, of_labelled = ranks_at(scores, row_of_entries(gold), gold.indices, width)
        lengths = np.zeros(len(counts), np.int32)
        lengths[counts > 0] = of_labelled
        return cls(counts, np.where(ranks == width, UNRANKED, ranks).astype(np.int32), lengths)

    @classmethod
    def joined(cls, parts: Sequence[WholeRanks]) -> WholeRanks:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def within(self, rows: Sequence[int]) -> WholeRanks:
        """Only these documents, in the order that they have here."""
        is_kept = np.isin(np.arange(len(self.gold)), rows)
        ranks = self.ranks[np.repeat(is_kept, self.gold)]
        return WholeRanks(self.gold[is_kept], ranks, self.lengths[is_kept])

    def cut_at(self, labels: int | np.ndarray) -> tuple[int, int] | None:
        """The shortest and the longest ranking, unless each holds all of its possible `labels`."""
        if not ((self.lengths < labels) & (self.gold > 0)).any():
            return None
        lengths = self.lengths[self.gold > 0]
        return int(lengths.min()), int(lengths.max())
