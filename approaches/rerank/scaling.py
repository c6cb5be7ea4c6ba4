"""Bring features, which trees take as they are, into the ranges that a network needs."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from approaches.rerank.pairs import remove_rounding_noise

_QUANTILES = np.linspace(0, 1, 65)
_MOST_FITTED_ROWS = 100_000
_LARGEST_Z_SCORE = 4
_ROWS_AT_ONCE = 4000  # Their columns then stay in the processor's cache.


def _ranks(values: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """From 0 to 1. Where several quantiles are equal, their value gets their mean rank."""
    distinct, groups = np.unique(quantiles, return_inverse=True)
    return np.interp(values, distinct, np.bincount(groups, _QUANTILES) / np.bincount(groups))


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

    def transform(self, features: np.ndarray) -> np.ndarray:
        scaled = np.empty((len(features), self.width), np.float32)
        for start in range(0, len(features), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            scaled[rows] = self._transform_part(features[rows])
        return scaled

    def _transform_part(self, features: np.ndarray) -> np.ndarray:
        varying = np.flatnonzero(self.deviations)
        ranks = np.empty((len(features), len(varying)))
        for place, column in enumerate(varying):
            ranks[:, place] = _ranks(features[:, column], self.quantiles[column])
        z_scores = (features[:, varying] - self.means[varying]) / self.deviations[varying]
        parts = [
            (ranks - 0.5) * np.sqrt(12),  # Evenly spread ranks get a mean of 0 and a variance of 1.
            z_scores.clip(-_LARGEST_Z_SCORE, _LARGEST_Z_SCORE),
            np.isnan(features[:, self.can_be_missing]),
        ]
        return np.nan_to_num(np.hstack(parts), copy=False)

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> FeatureScaler:
        with np.load(path) as stored:
            return cls(**stored)
