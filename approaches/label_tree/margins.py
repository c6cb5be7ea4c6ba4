"""Apply the classifiers of a node's children to a document."""

from __future__ import annotations

import numpy as np
from numba import njit


@njit(nogil=True, cache=True)
def term_directory(
    first_term: np.ndarray, terms: np.ndarray, term_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where to look for a feature column among each group's sorted terms.

    A column is in the bucket `column >> shift`, and a group has about as many buckets as terms.
    Returns each group's shift and first bucket, and the place at which each bucket starts.
    """
    shifts, first_bucket = np.zeros(len(first_term) - 1, np.int64), np.zeros_like(first_term)
    for group in range(len(shifts)):
        while term_count >> shifts[group] > first_term[group + 1] - first_term[group]:
            shifts[group] += 1
        first_bucket[group + 1] = first_bucket[group] + (term_count >> shifts[group]) + 2
    starts = np.zeros(first_bucket[-1], np.uint32)
    for group in range(len(shifts)):
        own = starts[first_bucket[group] : first_bucket[group + 1]]
        for term in terms[first_term[group] : first_term[group + 1]]:
            own[(term >> shifts[group]) + 1] += 1
        for bucket in range(1, len(own)):
            own[bucket] += own[bucket - 1]
    return shifts, first_bucket, starts


@njit(nogil=True, cache=True)
def child_margins(
    rows: np.ndarray,
    parents: np.ndarray,
    features: tuple[np.ndarray, ...],
    first_child: np.ndarray,
    first_group: np.ndarray,
    classifiers: tuple[np.ndarray, ...],
    directory: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> np.ndarray:
    """The margins of all children, for each pair of a document's row and a parent in turn."""
    pointers, columns, values = features
    first_node, first_term, first_entry, terms, term_ends, nodes, weights, intercepts = classifiers
    shifts, first_bucket, bucket_starts = directory
    starts, longest = np.zeros(len(rows) + 1, np.int64), 0
    for visit, parent in enumerate(parents):
        starts[visit + 1] = starts[visit] + first_child[parent + 1] - first_child[parent]
        longest = max(longest, pointers[rows[visit] + 1] - pointers[rows[visit]])
    margins, found = np.empty(starts[-1], np.float32), np.empty((longest + 1, 3), np.uint32)
    # Node by node, so that a node's weights stay in the processor's cache for all its documents.
    for visit in np.argsort(parents, kind="mergesort"):
        parent, own = parents[visit], slice(pointers[rows[visit]], pointers[rows[visit] + 1])
        own_values = values[own]
        for group in range(first_group[parent], first_group[parent + 1]):
            sums = margins[starts[visit] + first_node[group] - first_child[parent] :]
            for node in range(first_node[group + 1] - first_node[group]):
                sums[node] = intercepts[first_node[group] + node]
            own_terms = slice(first_term[group], first_term[group + 1])
            buckets = bucket_starts[first_bucket[group] :]
            count = _find(
                columns[own], terms[own_terms], term_ends[own_terms], buckets, shifts[group], found
            )
            own_nodes, own_weights = nodes[first_entry[group] :], weights[first_entry[group] :]
            for number in range(count):
                value = own_values[found[number, 0]]
                for entry in range(found[number, 1], found[number, 2]):
                    sums[own_nodes[entry]] += value * own_weights[entry]
    return margins


@njit(nogil=True, cache=True, inline="always")
def _find(
    columns: np.ndarray,
    terms: np.ndarray,
    term_ends: np.ndarray,
    buckets: np.ndarray,
    shift: int,
    found: np.ndarray,
) -> int:
    """Count the `columns` that are among the `terms`, and write each one's place and entries."""
    candidates = count = 0
    # Separate loops with few branches let the processor wait for many reads at once.
    for place in range(len(columns)):
        bucket = np.uint32(columns[place] >> shift)
        low, high = buckets[bucket], buckets[bucket + np.uint32(1)]
        found[candidates, 0], found[candidates, 1], found[candidates, 2] = place, low, high
        candidates += low < high
    for number in range(candidates):
        own, low = found[number, 0], np.uint64(found[number, 1])
        column, size = columns[own], np.uint64(found[number, 2]) - low
        while size > 1:
            half = size >> np.uint64(1)
            low += half * np.uint64(terms[low + half] <= column)
            size -= half
        found[count, 0], found[count, 2] = own, term_ends[low]
        found[count, 1] = term_ends[low - np.uint64(1)] if low else 0
        count += terms[low] == column
    return count
