"""Check the order of a matrix's rows and columns against the gold labels.

Under a wrong order, the best labels of some rows or columns are right only by chance. The check
asks for proof of the opposite, so a weak system fails it too, and has to give its ids.
"""

from __future__ import annotations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from harness.core.scores import NO_LABEL, ranking, scores_at, scores_from_entries

_MOST_PARTS, _SMALLEST_PART = 8, 20
_STANDARD_ERRORS = 3
_DEEPEST = 5
# A column stands in another's place if it finds that label so often and with such an F1, and so
# many times better than it finds its own, or than that label's column does.
_FEWEST_FINDS, _LOWEST_F1, _TIMES_BETTER = 3, 0.5, 4


def is_aligned(scores: sparse.csr_array, gold: sparse.csr_array) -> bool:
    """Whether the rows and columns of `scores` are shown to be those of `gold`."""
    best, _ = ranking(scores, _DEEPEST)
    # As many labels as the document has, so that a perfect system is always right.
    is_taken = (best != NO_LABEL) & (np.arange(best.shape[1]) < np.diff(gold.indptr)[:, None])
    rows, columns = np.nonzero(is_taken)[0], best[is_taken]
    hits = scores_at(gold, rows, columns, 0).astype(float)
    chance = gold.sum(axis=0)[columns] / gold.shape[0]
    count = np.clip(len(rows) // _SMALLEST_PART, 1, _MOST_PARTS)
    by_row = np.array_split(np.arange(len(rows)), count)
    for part in [*by_row, *np.array_split(np.argsort(columns, kind="stable"), count)]:
        if hits[part].sum() <= chance[part].sum() + _margin(chance[part]):
            return False
    # Documents are alike, so rows that are right under half as often as the rest are mixed up.
    for part in by_row:
        half = np.full(len(part), hits.mean() / 2)
        if hits[part].sum() < half.sum() - _margin(half):
            return False
    taken = scores_from_entries(rows, columns, np.ones(len(rows), np.float32), gold.shape)
    return not _has_swapped_columns(taken, gold)


def _margin(probabilities: np.ndarray) -> float:
    """How far the number of hits strays by chance."""
    return _STANDARD_ERRORS * float(np.sqrt(np.sum(probabilities * (1 - probabilities))))


def _has_swapped_columns(taken: sparse.csr_array, gold: sparse.csr_array) -> bool:
    """A few of them hardly lower the hits of their part."""
    finds, predicted, actual = (taken.T @ gold).tocoo(), taken.sum(axis=0), gold.sum(axis=0)
    own = 2 * finds.diagonal() / np.maximum(predicted + actual, 1)
    f1 = 2 * finds.data / (predicted[finds.row] + actual[finds.col])
    is_better = f1 > _TIMES_BETTER * np.maximum(own[finds.row], own[finds.col])
    finds.data = is_better & (finds.data >= _FEWEST_FINDS) & (f1 >= _LOWEST_F1)
    finds.eliminate_zeros()
    # A system's own mistakes, as on texts from one template, go one way. A swap makes a cycle.
    return bool(connected_components(finds, connection="strong")[0] < gold.shape[1])
