"""Candidate (document, label) pairs and their features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

NO_PAIR = -1


def remove_rounding_noise(features: np.ndarray) -> None:
    """A feature such as the sum of a softmax is constant, but for its rounding.

    A model would learn from that, and would then score differently on another processor.
    """
    lowest, highest = features.min(axis=0), features.max(axis=0)
    is_constant = highest - lowest <= 1e-5 * np.abs(highest)
    features[:, is_constant] = highest[is_constant]


@dataclass(frozen=True)
class Pairs:
    """The pairs of one document are next to each other."""

    rows: np.ndarray
    columns: np.ndarray
    features: np.ndarray
    names: list[str]

    @classmethod
    def joined(cls, parts: Sequence[Pairs]) -> Pairs:
        return cls(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.features for part in parts]),
            parts[0].names,
        )

    def feature(self, name: str) -> np.ndarray:
        return self.features[:, self.names.index(name)]

    def where(self, kept: np.ndarray) -> Pairs:
        return Pairs(self.rows[kept], self.columns[kept], self.features[kept], self.names)

    def are_gold(self, gold: sparse.csr_array) -> np.ndarray:
        return gold[self.rows, self.columns] > 0 if len(self.rows) else np.zeros(0, bool)

    def by_document(self) -> np.ndarray:
        """A row of pair numbers for each document that has pairs, padded with NO_PAIR."""
        _, starts, sizes = np.unique(self.rows, return_index=True, return_counts=True)
        places = np.arange(sizes.max(initial=0))
        return np.where(places < sizes[:, None], starts[:, None] + places, NO_PAIR)

    def are_best(self, scores: np.ndarray, count: int) -> np.ndarray:
        """Whether each pair has one of the `count` highest scores of its document."""
        order = np.lexsort((-scores, self.rows))
        rows, is_best = self.rows[order], np.empty(len(order), bool)
        is_best[order] = np.arange(len(rows)) - np.searchsorted(rows, rows) < count
        return is_best

    def save(self, path: Path) -> None:
        np.savez(path, self.rows, self.columns, self.features, self.names)

    @classmethod
    def load(cls, path: Path) -> Pairs:
        with np.load(path) as stored:
            return cls(stored["arr_0"], stored["arr_1"], stored["arr_2"], stored["arr_3"].tolist())
