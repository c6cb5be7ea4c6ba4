"""The pairs of labels that share the most documents, in work that grows as the labels given do.

A document with n labels has n * n pairs, so a few long rows could outweigh a whole corpus.
"""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from harness.core.text_arrays import spans_of_size

# So many pairs are always counted, and in a large corpus so many for each label of a document.
_PAIRS, _PAIRS_AN_ENTRY = 10_000_000, 10
_PAIRS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Pairs:
    """Columns, and the exact number of documents that have both. The largest number comes first."""

    first: np.ndarray
    second: np.ndarray
    documents: np.ndarray
    # Where a pair that was not counted might belong among these: how many of the most frequent
    # labels were paired, and the most documents that any other pair can have.
    labels_paired: int | None = None
    others_at_most: int = 0


def most_frequent_pairs(
    first: sparse.csr_array, second: sparse.csr_array | None, count: int
) -> Pairs:
    """The `count` most frequent pairs of a label in `first` and one in `second`.

    Both are 0/1 matrices of documents by labels. Without `second`, the pairs are those within
    `first`. The lower columns win a tie.
    """
    sides = (first, first if second is None else second)
    frequencies = [np.bincount(side.indices, minlength=side.shape[1]) for side in sides]
    orders = [np.argsort(-own, kind="stable") for own in frequencies]
    paired = _labels_within_budget(sides, orders)
    left, right = (np.sort(order[:paired]) for order in orders)
    rows, columns, documents = _largest_counts(
        sides[0][:, left], sides[1][:, right], count, above_diagonal=second is None
    )
    # No pair has more documents than its rarer label.
    others = max(
        int(own[order[paired:]].max(initial=0))
        for own, order in zip(frequencies, orders, strict=True)
    )
    if others == 0 or (len(documents) == count and documents[-1] > others):
        return Pairs(left[rows], right[columns], documents)
    return Pairs(left[rows], right[columns], documents, paired, others)


def _labels_within_budget(sides: tuple[sparse.csr_array, ...], orders: list[np.ndarray]) -> int:
    """How many of each side's most frequent labels can be paired."""
    budget = max(_PAIRS, _PAIRS_AN_ENTRY * sum(side.nnz for side in sides))
    ranks = [np.argsort(order) for order in orders]

    def pairs_among(most: int) -> int:
        left, right = (
            side @ (own < most).astype(np.float32) for side, own in zip(sides, ranks, strict=True)
        )
        return int(np.sum(left.astype(float) * right))

    labels = sides[0].shape[1]
    if pairs_among(labels) <= budget:
        return labels
    return bisect_right(range(labels), budget, key=pairs_among) - 1


def _largest_counts(
    left: sparse.csr_array, right: sparse.csr_array, count: int, *, above_diagonal: bool
) -> np.ndarray:
    """The rows, columns and values of the largest entries of `left.T @ right`."""
    by_label = sparse.csr_array(left.T)
    work = by_label @ np.diff(right.indptr).astype(float)
    best = np.empty((3, 0), np.int64)
    for span in spans_of_size(work, _PAIRS_AT_ONCE):
        start, block = span.start, (by_label[span] @ right).tocoo()
        # The earlier blocks have the lower rows, so they win a tie.
        kept = block.data > (best[2, -1] if best.shape[1] == count else 0)
        if above_diagonal:
            kept &= block.col > block.row + start
        found = np.array([block.row[kept] + start, block.col[kept], block.data[kept]], np.int64)
        best = np.hstack([best, found])
        best = best[:, np.lexsort((best[1], best[0], -best[2]))[:count]]
    return best


def shared_documents(
    first: sparse.csr_array, second: sparse.csr_array, left: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """For a few pairs, how many documents have `left` in `first` and `right` in `second`."""
    if not len(left):
        return np.zeros(0, int)
    (rows, row_of), (columns, column_of) = (
        np.unique(own, return_inverse=True) for own in (left, right)
    )
    return (first[:, rows].T @ second[:, columns]).toarray()[row_of, column_of].astype(int)
