"""Scale and join the rows of sparse features.

Steps pass on plain arrays, since making a SciPy matrix takes longer than one title's features.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy import sparse

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # A CSR matrix's values, columns and pointers.


def to_length(rows: Rows, length: float) -> Rows:
    """Scale each row in place. Empty rows stay empty."""
    values, _, pointers = rows
    sizes = pointers[1:] - pointers[:-1]
    filled = sizes.nonzero()
    values /= np.sqrt(np.add.reduceat(np.square(values), pointers[filled])).repeat(sizes[filled])
    if length != 1:
        values *= length
    return rows


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """Scale each row to length 1, in place. Empty rows stay empty.

    Parameters
    ----------
    matrix : scipy.sparse.csr_array

    Returns
    -------
    scipy.sparse.csr_array
        The same object.
    """
    matrix.sum_duplicates()
    to_length((matrix.data, matrix.indices, matrix.indptr), 1)
    return matrix


@njit(nogil=True, cache=True)
def side_by_side(left: Rows, right: Rows, left_width: int) -> Rows:
    pointers = left[2] + right[2]
    values, columns = np.empty(pointers[-1], np.float32), np.empty(pointers[-1], np.int32)
    end = 0
    for row in range(len(pointers) - 1):
        for entry in range(left[2][row], left[2][row + 1]):
            values[end], columns[end] = left[0][entry], left[1][entry]
            end += 1
        for entry in range(right[2][row], right[2][row + 1]):
            values[end], columns[end] = right[0][entry], right[1][entry] + left_width
            end += 1
    return values, columns, pointers


def stacked(parts: Sequence[Rows], width: int) -> sparse.csr_array:
    """One matrix with the rows of all `parts`."""
    values, columns, own_pointers = zip(*parts, strict=True)
    sizes = np.concatenate([own[1:] - own[:-1] for own in own_pointers])
    pointers = np.zeros(len(sizes) + 1, np.int32 if sum(map(len, values)) < 2**31 else np.int64)
    np.cumsum(sizes, out=pointers[1:])
    arrays = np.concatenate(values), np.concatenate(columns), pointers
    return sparse.csr_array(arrays, shape=(len(sizes), width))
