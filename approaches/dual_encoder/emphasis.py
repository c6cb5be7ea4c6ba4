"""Find the features that go with a label, so that the rest of a long text does not drown them."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.special import xlogy

# Chance alone often gives this G. Above the upper limit, a feature would drown the weaker signs.
_CHANCE, _CERTAIN = 10, 80
_PAIRS_AT_ONCE = 2_000_000  # Of a feature and a label.


def association(features: sparse.csr_array, gold: sparse.csr_array) -> np.ndarray:
    """For each feature, its largest G statistic with a label that it shares two documents with."""
    by_feature, total = features.T.tocsr().sign(), features.shape[0]
    label_counts = gold.sum(axis=0, dtype=float)
    largest = np.zeros(features.shape[1])
    pairs = (by_feature @ np.diff(gold.indptr).astype(float)).clip(max=gold.shape[1]).cumsum()
    _, starts = np.unique(pairs // _PAIRS_AT_ONCE, return_index=True)
    for start, end in pairwise([*starts, len(largest)]):
        part = by_feature[start:end]
        shared = (part @ gold).tocoo()
        both = shared.data.astype(float)
        having, labelled = part.sum(axis=1, dtype=float)[shared.row], label_counts[shared.col]
        kept = (both >= 2) & (both * total > having * labelled)
        statistics = _g_statistic(both[kept], having[kept], labelled[kept], total)
        np.maximum.at(largest, start + shared.row[kept], statistics)
    return largest


def _g_statistic(both: np.ndarray, one: np.ndarray, other: np.ndarray, total: int) -> np.ndarray:
    """The log-likelihood ratio of a 2 x 2 table, from one cell and the margins."""
    cells = (both, one - both, other - both, total - one - other + both)
    margins = (one, total - one, other, total - other)
    of_cells, of_margins = (sum(xlogy(n, n) for n in counts) for counts in (cells, margins))
    return 2 * (of_cells - of_margins + xlogy(total, total))


def feature_weights(features: sparse.csr_array, gold: sparse.csr_array, power: float) -> np.ndarray:
    """From 1, for a feature that says nothing of any label, to 8 to this `power`."""
    ratios = association(features, gold).clip(_CHANCE, _CERTAIN) / _CHANCE
    return (ratios**power).astype(np.float32)
