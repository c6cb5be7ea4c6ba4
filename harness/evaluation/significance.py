"""The paired permutation test over documents, what seeds add to it, and Holm's correction."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from harness.metrics.bootstrap import bootstrap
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


class SeedSpread(NamedTuple):
    """The standard error that seeds give a gap between two means, and its degrees of freedom.

    Documents and seeds each have a margin of error, and the gap's margin is the root of their
    summed squares. Giving the seeds their own t quantile keeps that safe with as few as two.
    """

    error: float = 0
    degrees: float = 1

    @classmethod
    def of(cls, first: Sequence[float], second: Sequence[float]) -> SeedSpread:
        sides = [values for values in (first, second) if len(set(values)) > 1]
        if not sides:
            return cls()
        counts = np.array([len(values) for values in sides])
        variances = np.array([np.var(values, ddof=1) for values in sides]) / counts
        degrees = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
        return cls(float(np.sqrt(variances.sum())), float(degrees))

    def _margin(self, alpha: float) -> float:
        return -special.stdtrit(self.degrees, alpha / 2) * self.error

    def widen(self, gap: float, over_documents: tuple[float, float]) -> tuple[float, float]:
        """The 95% interval over documents and seeds."""
        if not self.error:
            return over_documents
        below, above = np.hypot(np.subtract(over_documents, gap), self._margin(ALPHA)).tolist()
        return gap - below, gap + above

    def p_value(self, over_documents: float, pair: tuple[np.ndarray, np.ndarray]) -> float:
        """The level at which the joint margin just reaches the gap. Seeds never lower a p-value."""
        if not self.error:
            return over_documents
        gap = abs(np.subtract(*_values(np.hstack(pair).sum(axis=0))))
        document_error = np.subtract(*bootstrap(pair).T).std()

        def excess(alpha: float) -> float:
            return np.hypot(special.ndtri(alpha / 2) * document_error, self._margin(alpha)) - gap

        if excess(over_documents) <= 0:
            return over_documents
        return 1.0 if excess(1) >= 0 else optimize.brentq(excess, over_documents, 1)


def holm(p_values: np.ndarray, family: int | None = None) -> np.ndarray:
    """Adjusted p-values. The `family` may be larger than the tests that were made."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    factors = (family or len(p_values)) - np.arange(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * factors).clip(max=1)
    return adjusted


def separable_from_best(
    best: np.ndarray, others: Sequence[np.ndarray], spreads: Sequence[SeedSpread] = ()
) -> list[bool]:
    """The best was picked after the fact, so the correction counts every pair of rows."""
    family = len(others) * (len(others) + 1) // 2
    permutations = max(_PERMUTATIONS, round(5 * family / ALPHA))
    p_values = paired_p_values([(best, other) for other in others], permutations)
    for number, spread in enumerate(spreads):
        p_values[number] = spread.p_value(p_values[number], (best, others[number]))
    return (holm(p_values, family) < ALPHA).tolist()
