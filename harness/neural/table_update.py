"""The compiled loops of row-wise Adagrad on a CPU. They round as torch does with AVX2."""

from __future__ import annotations

import numpy as np
from numba import njit

_LANES = 8


@njit(nogil=True, cache=True, fastmath={"contract"})
def _gradient_of_row(
    gradient: np.ndarray, users: np.ndarray, weights: np.ndarray, step: np.ndarray
) -> None:
    step[:] = 0
    whole = len(users) // 4 * 4
    for entry in range(0, whole, 4):  # Four at a time save loads and stores of `step`.
        a, b = gradient[users[entry]], gradient[users[entry + 1]]
        c, d = gradient[users[entry + 2]], gradient[users[entry + 3]]
        wa, wb, wc, wd = weights[entry], weights[entry + 1], weights[entry + 2], weights[entry + 3]
        for n in range(len(step)):
            step[n] = step[n] + wa * a[n] + wb * b[n] + wc * c[n] + wd * d[n]
    for entry in range(whole, len(users)):
        own, weight = gradient[users[entry]], weights[entry]
        for n in range(len(step)):
            step[n] += weight * own[n]


@njit(nogil=True, cache=True)
def _length(values: np.ndarray) -> np.float32:
    """Eight sums side by side, since one would wait for each addition."""
    a = b = c = d = e = f = g = h = np.float32(0)
    for block in range(len(values) // _LANES):
        own = values[block * _LANES :]
        a, b, c, d = a + own[0] ** 2, b + own[1] ** 2, c + own[2] ** 2, d + own[3] ** 2
        e, f, g, h = e + own[4] ** 2, f + own[5] ** 2, g + own[6] ** 2, h + own[7] ** 2
    total = a + b + c + d + e + f + g + h
    for value in values[len(values) // _LANES * _LANES :]:
        total += value * value
    return np.sqrt(total)


@njit(nogil=True, cache=True)
def gradients_of_rows(
    gradient: np.ndarray,
    by_feature: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: np.ndarray,
    squares: np.ndarray,
) -> np.ndarray:
    """The gradients of these `rows` of the table. Their squared lengths are added to `squares`.

    `by_feature` is the CSR arrays of the table's rows by the rows of `gradient`.
    """
    pointers, users, weights = by_feature
    steps = np.empty((len(rows), gradient.shape[1]), np.float32)
    for place, row in enumerate(rows):
        own = slice(pointers[row], pointers[row + 1])
        _gradient_of_row(gradient, users[own], weights[own], steps[place])
        length = _length(steps[place])
        squares[row] += length * length
    return steps


@njit(nogil=True, cache=True)
def add_to_rows(
    vectors: np.ndarray, rows: np.ndarray, steps: np.ndarray, factors: np.ndarray
) -> None:
    for place, row in enumerate(rows):
        vector, step, factor = vectors[row], steps[place], factors[place]
        for n in range(len(step)):
            vector[n] += step[n] * factor
