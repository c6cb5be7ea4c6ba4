"""Squared-hinge linear classifiers that share their documents, trained together.

It is liblinear's dual coordinate descent (Hsieh et al., ICML 2008), for LANES classifiers at once:
their weights for a term lie side by side, so one read of a document serves them all.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from approaches.label_tree.lanes import LANES, add_scaled, load, prefetch, store, zero_rows

# A document rests while all its margins are this far beyond 1.
_SAFE_MARGIN = 0.1
# On each pass of this period, the resting documents are looked at again.
_WAKING_PERIOD = 4
# Most of the time is spent waiting for weights, so they are fetched this many terms ahead.
_AHEAD = 32


@njit(nogil=True, cache=True, error_model="numpy")
def train_block(
    pointers: np.ndarray,
    terms: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    squared_lengths: np.ndarray,
    signs: np.ndarray,
    cost: float,
    bias: float,
    tolerance: float,
    most_passes: int,
    seed: int,
) -> None:
    """Minimise |w|^2 / 2 + cost * sum(max(0, 1 - sign * margin)^2) for each column of `signs`.

    The first three arguments are a CSR matrix of documents. `signs` is documents by LANES, with
    +1, -1, or 0 in a lane that is not used. Each document also has a constant feature of the
    value `bias`. The result is added to `weights`, which start as zeros: terms by LANES, with the
    intercepts as one more row.
    """
    np.random.seed(seed)  # numba has one generator for each thread.
    count, term_count = len(signs), len(weights) - 1
    duals, scratch = zero_rows(count), zero_rows(1)
    ridge, bias_squared = np.float32(0.5 / cost), np.float32(bias * bias)
    order, active = np.arange(count), count
    for number in range(most_passes):
        if number % _WAKING_PERIOD == 0:
            active = count
        saw_all = active == count
        for place in range(active - 1, 0, -1):
            other = int(np.random.random() * (place + 1))
            order[place], order[other] = order[other], order[place]
        largest_violation, kept = np.float32(0), 0
        for place in range(active):
            row = order[place]
            own_terms = terms[pointers[row] : pointers[row + 1]]
            own_values = values[pointers[row] : pointers[row + 1]]
            if place + 3 < active:  # Each step uses what the one before fetched a row earlier.
                following, second = order[place + 1], order[place + 2]
                prefetch(pointers, order[place + 3])
                for entry in range(pointers[second], pointers[second + 1], LANES):
                    prefetch(terms, entry)
                    prefetch(values, entry)
                first = pointers[following]
                for entry in range(first, min(first + _AHEAD, pointers[following + 1])):
                    prefetch(weights, LANES * terms[np.uint64(entry)])
                prefetch(duals, LANES * following)
                prefetch(signs, LANES * following)
                prefetch(squared_lengths, following)
            margins, later_terms = load(weights, term_count), own_terms[_AHEAD:]
            for entry in range(len(own_terms)):
                if entry < len(later_terms):
                    prefetch(weights, LANES * later_terms[entry])
                margins = add_scaled(margins, own_values[entry], load(weights, own_terms[entry]))
            store(scratch, 0, margins)
            step_size = np.float32(1) / (squared_lengths[row] + bias_squared + ridge)
            has_moved, is_safe = False, True
            for lane in range(LANES):
                sign, dual = np.float32(signs[row, lane]), duals[row, lane]
                gradient = sign * (scratch[0, lane] - sign) + ridge * dual
                change = max(-gradient * step_size, -dual)
                duals[row, lane], scratch[0, lane] = dual + change, sign * change
                largest_violation = max(largest_violation, abs(change) / step_size)
                has_moved |= change != 0
                is_safe &= (gradient > _SAFE_MARGIN) | (sign == 0)
            if has_moved:
                changes = load(scratch, 0)
                for entry in range(len(own_terms)):
                    term = own_terms[entry]
                    store(
                        weights, term, add_scaled(load(weights, term), own_values[entry], changes)
                    )
                intercepts = add_scaled(load(weights, term_count), bias_squared, changes)
                store(weights, term_count, intercepts)
            if has_moved or not is_safe:
                order[place], order[kept] = order[kept], row
                kept += 1
        if largest_violation <= tolerance and saw_all:
            break
        active = kept if largest_violation > tolerance else count
