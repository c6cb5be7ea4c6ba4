"""The percentile bootstrap over documents."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from harness.metrics.ratios import FromSums, mean_ratio

_RESAMPLES = 2000
_FEWEST_VALUES = 10
_CELLS_AT_ONCE = 2_000_000


def bootstrap(fractions: Sequence[np.ndarray], from_sums: FromSums = mean_ratio) -> np.ndarray:
    """The value of each metric in each resample: resamples by metrics.

    A metric is given as its dense `Summands`. By default, it is one sum over another.
    All metrics get the same resampled documents, so their values can be subtracted.
    """
    # Many documents have the same counts, so a resample is a multinomial draw of the distinct rows.
    distinct, repeats = np.unique(np.hstack(fractions), axis=0, return_counts=True)
    documents, rng = repeats.sum(), np.random.default_rng(0)
    step = max(_CELLS_AT_ONCE // len(distinct), 1)
    sums = np.concatenate(
        [
            rng.multinomial(documents, repeats / documents, min(step, _RESAMPLES - done)) @ distinct
            for done in range(0, _RESAMPLES, step)
        ]
    )
    return from_sums(sums.reshape(len(sums), len(fractions), -1))


def interval(resamples: np.ndarray) -> tuple[float, float]:
    """The 95% interval of a metric's resampled values."""
    low, high = np.quantile(resamples, [0.025, 0.975])
    return float(low), float(high)


def mean_interval(values: np.ndarray) -> tuple[float | None, float | None]:
    """The 95% interval of a mean, or None twice where the values cannot support one."""
    if len(values) < _FEWEST_VALUES or values.min() == values.max():
        return None, None  # Resampling these would give an interval that is far too narrow.
    return interval(bootstrap([np.column_stack([values, np.ones(len(values))])]))
