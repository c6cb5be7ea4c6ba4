"""Bring features, which trees take as they are, into the ranges that a network needs."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np
from numba import njit

from approaches.rerank.pairs import remove_rounding_noise
from harness import Context

_QUANTILES = np.linspace(0, 1, 65)
_MOST_FITTED_ROWS = 100_000
_LARGEST_Z_SCORE = 4
_ROWS_AT_ONCE = 500  # Their columns then stay in the processor's cache.
_ROWS_A_TASK = 8 * _ROWS_AT_ONCE
_PADDED_QUANTILES = 128  # A power of two, for a binary search with no branches.
_RANK_SCALE = np.sqrt(12)  # Evenly spread ranks get a mean of 0 and a variance of 1.


def _rank_line(quantiles: np.ndarray) -> np.ndarray:
    """Rows of values, their ranks from 0 to 1, and the slope from there to the next value.

    Where several quantiles are equal, their value gets their mean rank.
    """
    distinct, groups = np.unique(quantiles, return_inverse=True)
    ranks = np.bincount(groups, _QUANTILES) / np.bincount(groups)
    line = np.full((3, _PADDED_QUANTILES), np.inf)
    line[:, : len(distinct)] = distinct, ranks, np.append(np.diff(ranks) / np.diff(distinct), 0)
    return line


@njit(nogil=True, cache=True, error_model="numpy")
def _scale(
    features: np.ndarray,
    varying: np.ndarray,
    lines: np.ndarray,
    means: np.ndarray,
    deviations: np.ndarray,
    scaled: np.ndarray,
) -> None:
    """Write the ranks of the `varying` features, and then their z-scores. A missing one gets 0."""
    values, found = np.empty(_ROWS_AT_ONCE), np.empty(_ROWS_AT_ONCE, np.uint32)
    for first in range(0, len(features), _ROWS_AT_ONCE):
        part, target = features[first : first + _ROWS_AT_ONCE], scaled[first:]
        for place, column in enumerate(varying):
            points, ranks, slopes = lines[place, 0], lines[place, 1], lines[place, 2]
            step, mean, deviation = _PADDED_QUANTILES // 2, means[column], deviations[column]
            for row in range(len(part)):
                values[row], found[row] = part[row, column], 0
            while step:
                ahead, jump = points[step:], np.uint32(step)
                for row in range(len(part) if ahead[0] < np.inf else 0):
                    found[row] += jump * np.uint32(ahead[found[row]] <= values[row])
                step //= 2
            for row in range(len(part)):
                value, below = values[row], found[row]
                rank = slopes[below] * max(value - points[below], 0) + ranks[below]
                z_score = min(max((value - mean) / deviation, -_LARGEST_Z_SCORE), _LARGEST_Z_SCORE)
                target[row, place] = 0 if np.isnan(rank + value) else (rank - 0.5) * _RANK_SCALE
                target[row, len(varying) + place] = 0 if np.isnan(value) else z_score


@dataclass(frozen=True)
class FeatureScaler:
    """A feature becomes its rank and its z-score, and a flag too if it can be missing.

    The rank spreads out crowded values, and the z-score keeps the size of the rare large ones.
    """

    quantiles: np.ndarray  # Features by quantiles.
    means: np.ndarray
    deviations: np.ndarray  # 0 for a feature that did not vary.
    can_be_missing: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray) -> FeatureScaler:
        rows = np.random.default_rng(0).permutation(len(features))[:_MOST_FITTED_ROWS]
        sample = features[rows].astype(np.float64)
        is_missing = np.isnan(sample)
        sample[:, is_missing.all(axis=0)] = 0
        remove_rounding_noise(sample)
        quantiles = np.nanquantile(sample, _QUANTILES, axis=0).T
        deviations = np.where(quantiles[:, 0] < quantiles[:, -1], np.nanstd(sample, axis=0), 0)
        return cls(quantiles, np.nanmean(sample, axis=0), deviations, is_missing.sum(axis=0) > 0)

    @property
    def width(self) -> int:
        return int(2 * np.count_nonzero(self.deviations) + np.count_nonzero(self.can_be_missing))

    @cached_property
    def _lines(self) -> np.ndarray:
        lines = [_rank_line(own) for own in self.quantiles[self.deviations != 0]]
        return np.reshape(lines, (-1, 3, _PADDED_QUANTILES))

    def transform(self, features: np.ndarray, context: Context) -> np.ndarray:
        sizes = {len(getattr(self, field.name)) for field in fields(self)}
        if sizes != {features.shape[1]}:  # Compiled code trusts every index.
            raise ValueError("the features do not fit their scaler")
        scaled, lines = np.empty((len(features), self.width), np.float32), self._lines
        varying = np.flatnonzero(self.deviations)

        def scale(start: int) -> None:
            rows = slice(start, start + _ROWS_A_TASK)
            _scale(features[rows], varying, lines, self.means, self.deviations, scaled[rows])
            scaled[rows, 2 * len(varying) :] = np.isnan(features[rows, self.can_be_missing])

        context.map_in_threads(scale, range(0, len(features), _ROWS_A_TASK))
        return scaled

    def save(self, path: Path) -> None:
        np.savez(path, **{field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def load(cls, path: Path) -> FeatureScaler:
        with np.load(path) as stored:
            return cls(**stored)
