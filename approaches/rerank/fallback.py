"""Decide on validation between the learned ranker, a blend of the sources and the lead alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from scipy import sparse

from harness import Blend, Context, SettingSearch, Split

# From scores to the headline metric of each validation document.
Measure = Callable[[sparse.csr_array], np.ndarray]
MEASURED_LABELS = 200  # The best of each document, on which the rankings are compared.


def blended(
    scores: Mapping[str, sparse.csr_array], factors: Mapping[str, float]
) -> sparse.csr_array:
    """The weighted sum of the sources' scores. A missing or negative score counts as 0."""
    first, *others = (
        scores[name].maximum(0) * np.float32(factor) for name, factor in factors.items()
    )
    return sparse.csr_array(sum(others, first))


def choose_blend(
    scores: Mapping[str, sparse.csr_array], context: Context, train: Split, validation: Split
) -> dict[str, float]:
    """The factor of each source's scores. They are a setting, so a refit can keep them."""
    one_group = np.zeros(len(context.labels), int)
    options: dict[str, Any] = {"depth": MEASURED_LABELS, "label_groups": one_group}
    blend = Blend.fit(list(scores.values()), context, train, validation, steps=10, **options)
    factors = zip(scores, blend.weights / blend.scales[:, 1], strict=True)
    return {name: float(f"{factor:.3g}") for name, factor in factors if factor}


def choose_ranking(
    learned: np.ndarray | None, blend: np.ndarray, lead: np.ndarray
) -> Literal["learned", "blend", "lead"]:
    """From each one's metric by document. `learned` is None if no ranker could be trained.

    The blend was fitted on these documents, which flatters it. So the ranker must beat the lead
    by one standard error, and may trail the blend by less than one.
    """
    if learned is not None and SettingSearch.beats(learned, lead):
        return "blend" if SettingSearch.beats(blend, learned) else "learned"
    return "blend" if blend.mean() > lead.mean() else "lead"
