"""Decide on validation between the learned ranker, a blend of the sources and the lead alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np
from scipy import sparse

from harness import best_scores

# From scores to the headline metric of each validation document.
Measure = Callable[[sparse.csr_array], np.ndarray]
_BLEND_STEPS = 8


def blended(
    scores: Mapping[str, sparse.csr_array], factors: Mapping[str, float]
) -> sparse.csr_array:
    """The weighted sum of the sources' scores. A missing or negative score counts as 0."""
    first, *others = (
        scores[name].maximum(0) * np.float32(factor) for name, factor in factors.items()
    )
    return sparse.csr_array(sum(others, first))


def choose_blend(scores: Mapping[str, sparse.csr_array], measure: Measure) -> dict[str, float]:
    """Add one share of a source at a time, always the one that then gives the best blend."""
    # A share gives a source's best label a score of 1 on average.
    scales = {n: best_scores(s, 1).maximum(0).sum() / s.shape[0] for n, s in scores.items()}
    shares = {name: 0 for name, scale in scales.items() if scale > 0}
    best, best_value = dict.fromkeys(scores, 1.0), -np.inf

    def factors_with(added: str) -> dict[str, float]:
        counts = shares | {added: shares[added] + 1}
        total = sum(counts.values())
        return {n: float(f"{c / total / scales[n]:.3g}") for n, c in counts.items() if c}

    for _ in range(_BLEND_STEPS if shares else 0):
        values = {name: measure(blended(scores, factors_with(name))).mean() for name in shares}
        added = max(values, key=values.__getitem__)
        if values[added] > best_value:
            best, best_value = factors_with(added), values[added]
        shares[added] += 1
    return best


def choose_ranking(
    learned: np.ndarray | None, blend: np.ndarray, lead: np.ndarray
) -> Literal["learned", "blend", "lead"]:
    """From each one's metric by document. `learned` is None if no ranker could be trained.

    The blend was fitted on these documents, which flatters it. So the ranker must beat the lead
    by one standard error, and may trail the blend by less than one.
    """
    if learned is not None and _is_clearly_above(learned, lead):
        return "blend" if _is_clearly_above(blend, learned) else "learned"
    return "blend" if blend.mean() > lead.mean() else "lead"


def _is_clearly_above(values: np.ndarray, others: np.ndarray) -> bool:
    gains = values - others
    return bool(gains.mean() > gains.std() / np.sqrt(len(gains)))
