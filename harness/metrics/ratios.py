"""Ratios and means that stay defined when there is nothing to count."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from harness.metrics.names import Metrics

COUNTS = ("correct", "selected", "gold")

# A row for each document, whose columns are numerators and denominators in turn. A metric is a
# function of their sums. Those of a mean over labels are sparse, with two columns for each label.
Summands: TypeAlias = np.ndarray | sparse.csr_array
FromSums: TypeAlias = Callable[[np.ndarray], np.ndarray]


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> np.ndarray:
    """Divide element by element, with 0 where the denominator is 0.

    Parameters
    ----------
    numerator, denominator : array-like
        They are broadcast against each other.

    Returns
    -------
    numpy.ndarray
        Of the type that plain division gives, so float32 stays float32.
    """
    is_zero = np.equal(denominator, 0)
    return np.where(is_zero, 0, np.divide(numerator, np.where(is_zero, 1, denominator)))


def mean_ratio(sums: np.ndarray) -> np.ndarray:
    """Along the last axis, which holds numerators and denominators in turn."""
    return ratio(sums[..., 0::2], sums[..., 1::2]).mean(axis=-1)


def harmonic_mean(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return ratio(2 * first * second, first + second)


def mean(values: np.ndarray, weights: np.ndarray | None = None) -> float | None:
    """The mean, or None for "n/a" when there is nothing to average."""
    if not len(values) or (weights is not None and not weights.any()):
        return None
    return float(np.average(values, weights=weights))


def precision_recall_f1(
    correct: ArrayLike, chosen: ArrayLike, gold: ArrayLike
) -> dict[str, np.ndarray]:
    return {
        "P": ratio(correct, chosen),
        "R": ratio(correct, gold),
        "F1": ratio(np.multiply(2, correct), np.add(chosen, gold)),
    }


def pooled(prefix: str, correct: ArrayLike, chosen: ArrayLike, gold: ArrayLike) -> Metrics:
    """Precision, recall and F1 of summed counts."""
    metrics = precision_recall_f1(
        *(np.sum(counts, dtype=float) for counts in (correct, chosen, gold))
    )
    return {prefix + name: float(value) for name, value in metrics.items()}
