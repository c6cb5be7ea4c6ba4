"""Score matrices, dense or sparse, and the one rule by which they are ranked."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from harness.core.errors import HarnessError

# Documents by labels. A label has no score where a dense matrix holds NO_SCORE, or where a
# sparse one stores nothing. A stored zero is a score.
Scores: TypeAlias = np.ndarray | sparse.csr_array
NO_SCORE = -np.inf
NO_LABEL = -1


def checked_scores(scores: Any, shape: tuple[int, int], source: str) -> Scores:
    """An approach's output as a float matrix, or an error that says how it breaks the contract."""
    matrix = sparse.csr_array(scores, copy=True) if sparse.issparse(scores) else np.asarray(scores)
    if matrix.shape != shape:
        raise HarnessError(
            f"{source} returned scores of shape {matrix.shape}, not {shape}: one row for each "
            "document and one column for each label."
        )
    matrix = matrix.astype(np.result_type(matrix.dtype, np.float32), copy=False)
    values = matrix if isinstance(matrix, np.ndarray) else matrix.data
    if not (values < np.inf).all():
        raise HarnessError(f"{source} returned NaN or +inf as a score. Use -inf for no score.")
    if not isinstance(matrix, np.ndarray):
        matrix.sum_duplicates()
    return matrix


def scored_entries(
    scores: Scores, at_least: float = NO_SCORE
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, columns and values of the scores that reach `at_least`, row by row."""
    values = scores if isinstance(scores, np.ndarray) else scores.data
    kept = values > NO_SCORE if at_least == NO_SCORE else values >= at_least
    if isinstance(scores, np.ndarray):
        rows, columns = np.divmod(np.flatnonzero(kept), scores.shape[1])
        return rows, columns, values[kept]
    return row_of_entries(scores)[kept], scores.indices[kept], values[kept]


def row_of_entries(matrix: sparse.csr_array) -> np.ndarray:
    """The row of each value that a sparse matrix stores."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def scores_at(scores: Scores, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The scores at these places, with NO_SCORE where there is none."""
    if isinstance(scores, np.ndarray):
        return scores[rows, columns]
    if not len(rows):
        return np.empty(0, scores.dtype)
    # Looking up positions, counted from 1, tells a stored zero from no score.
    positions = sparse.csr_array(
        (np.arange(1, scores.nnz + 1), scores.indices, scores.indptr), shape=scores.shape
    )
    return np.concatenate([[NO_SCORE], scores.data], dtype=scores.dtype)[positions[rows, columns]]


def repeated_scores(scores: Scores, counts: sparse.csr_array) -> np.ndarray:
    """The score at each stored position of `counts`, repeated that many times."""
    values = scores_at(scores, row_of_entries(counts), counts.indices)
    return np.repeat(values, counts.data.astype(int))


def dense_scores(scores: Scores, missing: float = NO_SCORE) -> np.ndarray:
    """Copy scores into a dense matrix.

    Parameters
    ----------
    scores : numpy.ndarray or scipy.sparse.csr_array
    missing : float
        The value for a label that has no score.

    Returns
    -------
    numpy.ndarray
    """
    if isinstance(scores, np.ndarray):
        return np.where(scores > NO_SCORE, scores, missing)
    dense = np.full(scores.shape, missing, scores.dtype)
    rows, columns, values = scored_entries(scores)
    dense[rows, columns] = values
    return dense


def select(scores: Scores, threshold: float) -> sparse.csr_array:
    """A 0/1 matrix of the labels whose score reaches the threshold."""
    rows, columns, _ = scored_entries(scores, threshold)
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=scores.shape)


def top_k(scores: Scores, k: int) -> np.ndarray:
    """Rank the labels of each document. The lower column wins a tie.

    Parameters
    ----------
    scores : numpy.ndarray or scipy.sparse.csr_array
    k : int

    Returns
    -------
    numpy.ndarray
        Documents by `k`: the best columns in order, padded with NO_LABEL.
    """
    if isinstance(scores, np.ndarray) and k < scores.shape[1]:
        rows, columns, values = _dense_best(scores, k)
    else:
        rows, columns, values = scored_entries(scores)
    order = np.lexsort((columns, -values, rows))
    rows, columns = rows[order], columns[order]
    ranks = np.arange(len(rows)) - np.searchsorted(rows, rows)
    ranked = np.full((scores.shape[0], k), NO_LABEL)
    kept = ranks < k
    ranked[rows[kept], ranks[kept]] = columns[kept]
    return ranked


def ranked_places(ranked: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """List the entries of a ranking, without its padding.

    Parameters
    ----------
    ranked : numpy.ndarray
        The result of `top_k`.

    Returns
    -------
    rows, columns, ranks : numpy.ndarray
    """
    rows, ranks = np.nonzero(ranked != NO_LABEL)
    return rows, ranked[rows, ranks], ranks


def _dense_best(scores: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Few enough entries to sort, among which are the best `k` of each row."""
    # The k-th best of some maxima is a floor for the k-th best score, and much quicker to find.
    block = max(1, min(16, scores.shape[1] // (8 * k)))
    width = scores.shape[1] // block
    maxima = scores[:, : block * width].reshape(len(scores), block, width).max(axis=1)
    cut = np.partition(maxima, -k, axis=1)[:, [-k]]
    kept = scores >= np.maximum(cut, np.finfo(scores.dtype).min)
    if len(crowded := np.flatnonzero(np.count_nonzero(kept, axis=1) > 2 * k)):
        tied = scores[crowded] == cut[crowded]
        kept[crowded] &= ~tied | (tied.cumsum(axis=1, dtype=np.int32) <= k)
    rows, columns = np.divmod(np.flatnonzero(kept), scores.shape[1])
    return rows, columns, scores[rows, columns]
