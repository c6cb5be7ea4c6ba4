"""Search for the weights that rank the validation documents' labels best."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from approaches.label_match.evidence import NameEvidence
from harness import Document, best_scores, scored_entries, scores_at

# The headline metric of each validation document, for these scores.
Measure = Callable[[sparse.csr_array], np.ndarray]

_WEIGHTS = (0.0, 0.06, 0.12, 0.25, 0.5, 1.0, 2.0, 4.0)
_RARITY_POWERS = (0.0, 0.5, 1.0, 1.5, 2.0)
_ROUNDS = 2
_CANDIDATES_A_KIND = 30
_SCORES_AT_ONCE = 16_000_000
# More than the usual 2, since the best of many trials looks better than it is.
_STANDARD_ERRORS = 2.5


class Trial(NamedTuple):
    weights: dict[str, float]
    values: np.ndarray


def is_clear_gain(values: np.ndarray, before: np.ndarray) -> bool:
    """A paired test. Its error is that of random signs, so a few documents can never pass it."""
    gains = values - before
    return bool(gains.sum() > _STANDARD_ERRORS * np.linalg.norm(gains))


class WeightSearch:
    """Holds the evidence for each document's likely labels, so that a trial is only a sum."""

    def __init__(
        self,
        evidence: NameEvidence,
        documents: Sequence[Document],
        measure: Measure,
        with_ngrams: bool,
    ) -> None:
        rarities, self._measure = evidence.rarities["phrases"], measure
        size = max(1, _SCORES_AT_ONCE // len(rarities))
        candidates, values = [], []
        for start in range(0, len(documents), size):
            kinds = evidence.of(documents[start : start + size], with_ngrams)
            candidates.append(_best_of_each(list(kinds.values()), rarities))
            rows, columns, _ = scored_entries(candidates[-1])
            values.append({name: scores_at(own, rows, columns, 0) for name, own in kinds.items()})
        self._candidates = sparse.vstack(candidates, format="csr")
        self._rarities = rarities[self._candidates.indices]
        self._kinds = {name: np.concatenate([part[name] for part in values]) for name in values[0]}

    def trial(self, weights: Mapping[str, float]) -> Trial:
        scores = self._candidates.copy()
        total = sum(weights[name] * values for name, values in self._kinds.items())
        scores.data = total * self._rarities ** weights["rarity_power"]
        scores.eliminate_zeros()
        return Trial(dict(weights), self._measure(scores))

    def best(self, start: Trial, names: Sequence[str]) -> Trial:
        """Vary the weights with these `names`, one at a time."""
        best = start
        for name in [*names] * _ROUNDS:
            for value in _RARITY_POWERS if name == "rarity_power" else _WEIGHTS:
                # Words of the text find the most labels, so they always give the tail its order.
                if value or name != "text_words":
                    trial = self.trial(best.weights | {name: value})
                    if trial.values.sum() > best.values.sum():
                        best = trial
        return best


def _best_of_each(kinds: Sequence[sparse.csr_array], rarities: np.ndarray) -> sparse.csr_array:
    by_rarity = sparse.diags_array(rarities, format="csr")
    first, *others = (best_scores(kind @ by_rarity, _CANDIDATES_A_KIND) for kind in kinds)
    return sum(others, first)
