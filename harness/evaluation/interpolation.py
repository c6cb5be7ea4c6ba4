"""The calibrator's compiled loop."""

from __future__ import annotations

import math

import numpy as np
from numba import njit


@njit(nogil=True, cache=True, inline="always")
def _interpolated(value: float, piece: int, function: np.ndarray) -> tuple[float, int]:
    """As `numpy.interp` to the last bit, since a stored threshold is one of the probabilities.

    The search goes down from `piece`, and its result is where that of a lower value can start.
    """
    while piece > 0 and value < function[0, piece]:
        piece -= 1
    knot, at_knot = function[0, piece], function[1, piece]
    if value <= knot or piece == function.shape[1] - 1:
        return at_knot, piece
    return function[2, piece] * (value - knot) + at_knot, piece


@njit(nogil=True, cache=True)
def calibrate(
    pointers: np.ndarray,
    scores: np.ndarray,
    of_score: np.ndarray,
    of_background: np.ndarray,
    at_ranks: np.ndarray,
    background_rank: int,
    most_labels: int,
) -> np.ndarray:
    """The probability of each ranked score. See `Calibrator`.

    A function has three rows: its knots, its values there, and the slope after each.
    """
    probabilities, depth = np.zeros(len(scores)), len(at_ranks)
    for row in range(len(pointers) - 1):
        first, end = pointers[row], pointers[row + 1]
        background = (
            scores[first + background_rank - 1] if end - first >= background_rank else -np.inf
        )
        shift, _ = _interpolated(background, of_background.shape[1] - 1, of_background)
        piece, rank = of_score.shape[1] - 1, 0
        for place in range(first, end):
            if scores[place] == -np.inf:
                break
            if rank <= place - first and rank < depth:  # Tied labels share their last place.
                rank += 1
                while rank < min(depth, end - first) and scores[first + rank] >= scores[place]:
                    rank += 1
            log_odds, piece = _interpolated(scores[place], piece, of_score)
            probability = 1 / (1 + math.exp(-(log_odds + shift + at_ranks[rank - 1])))
            probabilities[place] = min(probability, most_labels / rank)
    return probabilities
