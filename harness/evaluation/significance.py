"""The paired permutation test over documents, and Holm's correction."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from harness.metrics.ratios import ratio

ALPHA = 0.05
_PERMUTATIONS = 10_000
_CELLS_AT_ONCE = 2_000_000


def _chunks(draws: int, documents: int) -> Iterator[int]:
    size = max(_CELLS_AT_ONCE // documents, 1)
    return (min(size, draws - start) for start in range(0, draws, size))


def _values(sums: np.ndarray) -> np.ndarray:
    """From columns that are numerator and denominator in turn."""
    return ratio(sums[..., 0::2], sums[..., 1::2])


def paired_p_values(
    pairs: Sequence[tuple[np.ndarray, np.ndarray]], permutations: int = _PERMUTATIONS
) -> np.ndarray:
    """For each pair, how often swapping the two runs on random documents gives as large a gap."""
    first, second = (np.hstack(side) for side in zip(*pairs, strict=True))
    totals, change = (first.sum(axis=0), second.sum(axis=0)), second - first
    # The margin keeps rounding from telling equal gaps apart.
    observed = np.abs(_values(totals[0]) - _values(totals[1])) - 1e-12
    rng, as_large = np.random.default_rng(0), np.zeros(len(pairs))
    for size in _chunks(permutations, len(first)):
        moved = rng.integers(2, size=(size, len(first)), dtype=bool) @ change
        gaps = np.abs(_values(totals[0] + moved) - _values(totals[1] - moved))
        as_large += (gaps >= observed).sum(axis=0)
    return (as_large + 1) / (permutations + 1)


def holm(p_values: np.ndarray, family: int | None = None) -> np.ndarray:
    """Adjusted p-values. The `family` may be larger than the tests that were made."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    factors = (family or len(p_values)) - np.arange(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * factors).clip(max=1)
    return adjusted


def separable_from_best(best: np.ndarray, others: Sequence[np.ndarray]) -> list[bool]:
    """The best was picked after the fact, so the correction counts every pair of rows."""
    family = len(others) * (len(others) + 1) // 2
    permutations = max(_PERMUTATIONS, round(5 * family / ALPHA))
    p_values = paired_p_values([(best, other) for other in others], permutations)
    return (holm(p_values, family) < ALPHA).tolist()
