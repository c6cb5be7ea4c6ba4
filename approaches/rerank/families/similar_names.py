"""How much a label's name resembles those of the labels that the document probably has.

Names are compared by the prefixes of their words. So the codes C78.7 and C78.00 are similar, and
so are two modules of one library, even if one of them has no training document.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from approaches.rerank.config import RerankConfig
from approaches.rerank.families.base import (
    Batch,
    Candidates,
    Evidence,
    Family,
    Features,
    State,
    Training,
)
from harness import LabelSpace, best_scores, indicator_matrix
from harness.text import unit_rows

_WORD = re.compile(r"\w+(?:\.\d\w*)*")  # A dot before a digit is part of a code.
_PREFIX_LENGTHS = (2, 3, 5)
# A prefix of more names than this says little, and would make every label a little similar.
_MOST_NAMES_A_PREFIX = 300


def _prefix_vectors(names: Sequence[str]) -> sparse.csr_array:
    """Labels by prefixes, each weighted by how few names have it. Rows have length 1."""
    columns: dict[str, int] = {}
    rows = [
        [
            columns.setdefault(word[:length], len(columns))
            for word in _WORD.findall(name.casefold())
            for length in (*_PREFIX_LENGTHS, len(word))
        ]
        for name in names
    ]
    vectors = indicator_matrix(rows, max(len(columns), 1))
    holders = vectors.sum(axis=0)
    vectors.data *= np.log1p(len(names) / holders[vectors.indices])
    return unit_rows(vectors)[:, (holders > 1) & (holders <= _MOST_NAMES_A_PREFIX)]


class SimilarNames(Family):
    suggests = {"guess": 10}  # noqa: RUF012
    suggests_unseen = {"guess": 5}  # noqa: RUF012

    def __init__(
        self, labels: LabelSpace, gold: sparse.csr_array, state: State, config: RerankConfig
    ) -> None:
        super().__init__(labels, gold, state, config)
        self._by_prefix = state["vectors"].T.tocsr()
        self._with_itself = state["vectors"].power(2).sum(axis=1)
        self._use_of_similar = state["vectors"] @ (self._by_prefix @ self.counts)
        self._use_of_similar -= self._with_itself * self.counts
        self._similar = state["vectors"] @ self._by_prefix.sum(axis=1) - self._with_itself

    @classmethod
    def learn(cls, training: Training) -> State:
        return {"vectors": _prefix_vectors(training.labels.names)}

    def _spread(self, weights: sparse.csr_array) -> sparse.csr_array:
        """Each label's weight, given to the other labels by their similarity to it."""
        spread = weights @ self.state["vectors"] @ self._by_prefix - weights * self._with_itself
        spread.data[spread.data < 1e-5] = 0  # What rounding leaves of a label's own weight.
        return sparse.csr_array(spread)

    def evidence(self, batch: Batch) -> Evidence:
        return {"guess": self._spread(batch.guess)}

    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features:
        yield "guess", candidates.lookup(evidence["guess"])
        for name, scores in batch.scores.items():
            yield f"of_{name}", candidates.lookup(self._spread(best_scores(scores, 10).maximum(0)))
        yield "count", self._similar[candidates.columns].round(3)
        yield "use", self._use_of_similar[candidates.columns].round(3) / self.gold.shape[0]
