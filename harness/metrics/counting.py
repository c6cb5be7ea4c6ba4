"""The compiled loop of `TopLabels`."""

from __future__ import annotations

import numpy as np
from numba import njit


@njit(nogil=True, cache=True)
def count_bands(
    best: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    cutoffs: np.ndarray,
    by_label: tuple[np.ndarray, np.ndarray],
    by_bin: tuple[np.ndarray, np.ndarray, np.ndarray],
    inner_edges: np.ndarray,
    unit: int,
) -> None:
    """Add rankings to counts that have a row for each band of ranks, which a cut-off ends."""
    pointers, columns, is_hit, probabilities = best
    (ranked, correct), (binned, summed, hits) = by_label, by_bin
    for row in range(len(pointers) - 1):
        start = pointers[row]
        for band, cutoff in enumerate(cutoffs):
            end = min(pointers[row] + cutoff, pointers[row + 1])
            for place in range(start, end):
                if columns[place] < ranked.shape[1]:  # Or it lies outside the label space.
                    ranked[band, columns[place]] += 1
                    if is_hit[place]:
                        correct[band, columns[place]] += 1
                if len(probabilities):
                    own = 0
                    while own < len(inner_edges) and inner_edges[own] < probabilities[place]:
                        own += 1
                    binned[band, own] += 1
                    summed[band, own] += np.int64(np.rint(probabilities[place] * unit))
                    hits[band, own] += is_hit[place]
            start = end
