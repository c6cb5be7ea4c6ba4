"""Compiled loops over a document's similarities to all the training documents."""

from __future__ import annotations

import numpy as np
from numba import njit
from scipy import sparse

_BLOCK = 128  # Values. Counting the high ones is a vector loop, and most blocks then have none.
_LANES = 64  # Documents whose sums are made together.
_TITLE_WEIGHT, _TEXT_WEIGHT = np.float32(0.45), np.float32(0.55)


def arrays_of(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Pointers and columns, with fixed types, so that the loops are compiled only once."""
    return matrix.indptr.astype(np.int64, copy=False), matrix.indices.astype(np.int32, copy=False)


def cosines(terms: sparse.csr_array, postings: sparse.csr_array) -> np.ndarray:
    """`terms @ postings`, as a dense matrix."""
    found = np.empty((terms.shape[0], postings.shape[1]), np.float32)
    index = postings.indptr, postings.indices, postings.data
    _fill_cosines((*arrays_of(terms), terms.data), index, found)
    return found


@njit(nogil=True, cache=True)
def _fill_cosines(
    queries: tuple[np.ndarray, np.ndarray, np.ndarray],
    postings: tuple[np.ndarray, np.ndarray, np.ndarray],
    found: np.ndarray,
) -> None:
    (starts, terms, weights), (pointers, documents, values) = queries, postings
    for row in range(len(found)):
        sums = found[row]
        sums[:] = 0
        for place in range(starts[row], starts[row + 1]):
            own = slice(pointers[terms[place]], pointers[terms[place] + 1])
            own_documents, own_values, weight = documents[own], values[own], weights[place]
            for entry in range(len(own_documents)):
                sums[np.uint32(own_documents[entry])] += weight * own_values[entry]


def mixed(title: np.ndarray, text: np.ndarray) -> np.ndarray:
    """The similarities by title and text together."""
    both = np.empty_like(text)
    _mix(title.ravel(), text.ravel(), both.ravel())
    return both


@njit(nogil=True, cache=True)
def _mix(title: np.ndarray, text: np.ndarray, both: np.ndarray) -> None:
    for place in range(len(both)):
        both[place] = _TITLE_WEIGHT * title[place] + _TEXT_WEIGHT * text[place]


def nearest(
    similarities: np.ndarray, count: int, fading: tuple[np.ndarray, np.ndarray] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The positions and values of each row's `count` largest, in order. The first wins a tie.

    `fading` is factors of at most 1, as rows by groups, and the group of each training document.
    It needs similarities of at least 0, as those of texts are.
    """
    factors, groups = fading or (np.empty((len(similarities), 0), np.float32), np.empty(0, int))
    return _nearest(similarities, min(count, similarities.shape[1]), factors, groups)


@njit(nogil=True, cache=True)
def _nearest(
    similarities: np.ndarray, count: int, factors: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    positions = np.zeros((len(similarities), count), np.int64)
    values = np.full(positions.shape, -np.inf, np.float32)
    for row in range(len(similarities)):
        best, best_positions, floor = values[row], positions[row], np.float32(-np.inf)
        for start in range(0, similarities.shape[1], _BLOCK):
            block, above = similarities[row, start : start + _BLOCK], 0
            for offset in range(len(block)):
                above += block[offset] > floor
            for offset in range(len(block) if above else 0):
                value = block[offset]
                if value > floor and len(groups):
                    value *= factors[row, groups[start + offset]]
                if value > floor:
                    place = count - 1
                    while place and best[place - 1] < value:
                        best[place], best_positions[place] = (
                            best[place - 1],
                            best_positions[place - 1],
                        )
                        place -= 1
                    best[place], best_positions[place] = value, start + offset
                    floor = best[count - 1]
    return positions, values


@njit(nogil=True, cache=True)
def over_examples(
    values: np.ndarray,
    examples: tuple[np.ndarray, np.ndarray],
    rows: np.ndarray,
    columns: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each pair, the sum and the maximum, at least 0, of its row at the label's examples."""
    pointers, positions = examples
    sums, maxima = np.empty(len(rows), np.float32), np.empty(len(rows), np.float32)
    for pair in range(len(rows)):
        own_values, total, largest = values[rows[pair]], np.float32(0), np.float32(0)
        own = positions[pointers[columns[pair]] : pointers[columns[pair] + 1]]
        for entry in range(len(own)):
            value = own_values[np.uint32(own[entry])]
            total += value
            largest = value if value > largest else largest
        sums[pair], maxima[pair] = total, largest
    return sums, maxima


def means_over_examples(
    similarities: np.ndarray,
    examples: tuple[np.ndarray, np.ndarray],
    rows: np.ndarray,
    columns: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The mean similarity to a label's examples: of each pair, and each row's highest of all.

    A label without examples has the mean 0.
    """
    seen, order = np.flatnonzero(np.diff(examples[0])), np.lexsort((columns, rows // _LANES))
    lowest = 0 if len(seen) < len(examples[0]) - 1 else -np.inf
    means, best = np.zeros(len(rows), np.float32), np.full(len(similarities), lowest, np.float32)
    _fill_means(similarities, examples, seen, (rows, columns, order), means, best)
    return means, best


@njit(nogil=True, cache=True, error_model="numpy")
def _fill_means(
    similarities: np.ndarray,
    examples: tuple[np.ndarray, np.ndarray],
    seen: np.ndarray,
    pairs: tuple[np.ndarray, np.ndarray, np.ndarray],
    means: np.ndarray,
    best: np.ndarray,
) -> None:
    """The third of `pairs` orders them by their group of `_LANES` rows, and then by label."""
    (pointers, positions), (rows, columns, order), done = examples, pairs, 0
    by_example = np.zeros((similarities.shape[1], _LANES), np.float32)
    sums = np.empty(_LANES, np.float32)
    for first in range(0, len(similarities), _LANES):
        own_rows, own_best = similarities[first : first + _LANES], best[first : first + _LANES]
        for start in range(0, len(by_example), _BLOCK):
            target = by_example[start : start + _BLOCK]
            for lane in range(len(own_rows)):
                source = own_rows[lane, start : start + _BLOCK]
                for offset in range(len(source)):
                    target[offset, lane] = source[offset]
        for label in seen:
            sums[:] = 0
            for entry in range(pointers[label], pointers[label + 1]):
                example = np.uint32(positions[entry])
                for lane in range(len(sums)):
                    sums[lane] += by_example[example, lane]
            count = np.float32(pointers[label + 1] - pointers[label])
            for lane in range(len(own_best)):
                sums[lane] /= count
                own_best[lane] = sums[lane] if sums[lane] > own_best[lane] else own_best[lane]
            while done < len(order):
                pair = order[done]
                if rows[pair] >= first + _LANES or columns[pair] > label:
                    break
                if columns[pair] == label:
                    means[pair] = sums[rows[pair] - first]
                done += 1
        while done < len(order) and rows[order[done]] < first + _LANES:
            done += 1
