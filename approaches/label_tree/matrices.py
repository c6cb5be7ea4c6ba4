"""Cut a node's own small matrix out of the large one."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse


class LocalMatrix(NamedTuple):
    """Some rows of a CSR matrix. Only the terms that occur have numbers, which keeps the weights
    for them in the processor's cache."""

    pointers: np.ndarray
    terms: np.ndarray
    values: np.ndarray
    # The column of each term in the large matrix, in rising order.
    columns: np.ndarray

    @classmethod
    def of(
        cls, matrix: sparse.csr_array, rows: np.ndarray, room: np.ndarray | None = None
    ) -> LocalMatrix:
        """`room` is memory to write it into: two uint32 numbers for each value."""
        if room is None:
            room = np.empty(2 * (matrix.indptr[rows + 1] - matrix.indptr[rows]).sum(), np.uint32)
        arrays = matrix.indptr, matrix.indices, matrix.data
        return cls(*_renumbered_rows(*arrays, matrix.shape[1], rows.astype(np.int64), room))


@njit(nogil=True, cache=True)
def _renumbered_rows(
    pointers: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    width: int,
    rows: np.ndarray,
    room: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    new_pointers = np.zeros(len(rows) + 1, np.int64)
    for place, row in enumerate(rows):
        new_pointers[place + 1] = new_pointers[place] + pointers[row + 1] - pointers[row]
    size = new_pointers[-1]
    terms, new_values = room[:size], room[size : 2 * size].view(np.float32)
    numbers = np.zeros(width, np.uint32)
    for place, row in enumerate(rows):
        start, new_start = np.uint64(pointers[row]), np.uint64(new_pointers[place])
        for offset in range(np.uint64(pointers[row + 1] - pointers[row])):
            column = np.uint32(columns[start + offset])
            terms[new_start + offset] = column
            new_values[new_start + offset] = values[start + offset]
            numbers[column] = 1
    occurring, count = np.empty(width + 1, np.int32), 0
    for term in range(width):
        occurs = numbers[term]
        occurring[count], numbers[term] = term, count
        count += occurs
    for entry in range(len(terms)):
        terms[entry] = numbers[terms[entry]]
    return new_pointers, terms, new_values, occurring[:count].copy()
