"""Apply the classifiers of a node's children to a document.

A group has weights for few of all terms. Its directory finds a term's place among them without a
search. It is made of words, whose lower half has a bit for each of 32 items, and whose upper half
counts the group's bits before them. In the outer words, an item is an inner word. In the inner
words, of which only the used ones exist, an item is a feature column.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit, types

from approaches.label_tree.lanes import intrinsic

_ONE, _SHIFT, _LAST_BIT, _HALF = map(np.uint64, (1, 5, 31, 32))
_LOWER_HALF = np.uint64(2**32 - 1)

# Groups by outer words, each group's first inner word, and the inner words.
Directory = tuple[np.ndarray, np.ndarray, np.ndarray]


@intrinsic
def _bit_count(_: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


@njit(nogil=True, cache=True, inline="always")
def _look_up(word: np.uint64, item: np.uint64) -> tuple[np.uint64, np.uint64]:
    """1 if the item's bit is set, and the number of the group's bits before it."""
    bit = item & _LAST_BIT
    return word >> bit & _ONE, (word >> _HALF) + _bit_count(word & ((_ONE << bit) - _ONE))


@njit(nogil=True, cache=True)
def _count_bits(words: np.ndarray) -> np.int64:
    """Fill in the upper halves. Returns the number of all bits."""
    total = np.uint64(0)
    for number, word in enumerate(words):
        words[number] |= total << _HALF
        total += _bit_count(word & _LOWER_HALF)
    return np.int64(total)


@njit(nogil=True, cache=True)
def term_directory(first_term: np.ndarray, terms: np.ndarray, term_count: int) -> Directory:
    outer = np.zeros((len(first_term) - 1, term_count // 1024 + 1), np.uint64)
    first_inner = np.zeros(len(first_term), np.int64)
    for group in range(len(outer)):
        for term in terms[first_term[group] : first_term[group + 1]]:
            block = np.uint64(term) >> _SHIFT
            outer[group, block >> _SHIFT] |= _ONE << (block & _LAST_BIT)
        first_inner[group + 1] = first_inner[group] + _count_bits(outer[group])
    inner = np.zeros(first_inner[-1] + 1, np.uint64)  # A failed look-up reads one word further.
    for group in range(len(outer)):
        own = inner[first_inner[group] : first_inner[group + 1]]
        for term in terms[first_term[group] : first_term[group + 1]]:
            block = np.uint64(term) >> _SHIFT
            _, place = _look_up(outer[group, block >> _SHIFT], block)
            own[place] |= _ONE << (np.uint64(term) & _LAST_BIT)
        _count_bits(own)
    return outer, first_inner, inner


@njit(nogil=True, cache=True, inline="always")
def _find(
    columns: np.ndarray, outer: np.ndarray, inner: np.ndarray, ends: np.ndarray, found: np.ndarray
) -> np.uint64:
    """Count the `columns` that a group has, and write each one's place and range of entries."""
    count = np.uint64(0)
    # Loops without branches let the processor wait for many reads at once.
    for place in range(len(columns)):
        column = np.uint64(columns[place])
        has_block, block = _look_up(outer[column >> _SHIFT >> _SHIFT], column >> _SHIFT)
        has_term, term = _look_up(inner[block], column)
        found[count, 0], found[count, 1] = place, term
        count += has_block & has_term
    for number in range(count):
        term = np.uint64(found[number, 1])
        found[number, 1], found[number, 2] = ends[term - _ONE] if term else 0, ends[term]
    return count


@njit(nogil=True, cache=True)
def child_margins(
    rows: np.ndarray,
    parents: np.ndarray,
    features: tuple[np.ndarray, ...],
    first_child: np.ndarray,
    first_group: np.ndarray,
    classifiers: tuple[np.ndarray, ...],
    directory: Directory,
) -> np.ndarray:
    """The margins of all children, for each pair of a document's row and a parent in turn."""
    pointers, columns, values = features
    first_node, first_term, first_entry, _, term_ends, nodes, weights, intercepts = classifiers
    outer, first_inner, inner = directory
    starts, longest = np.zeros(len(rows) + 1, np.int64), 0
    for visit, parent in enumerate(parents):
        starts[visit + 1] = starts[visit] + first_child[parent + 1] - first_child[parent]
        longest = max(longest, pointers[rows[visit] + 1] - pointers[rows[visit]])
    margins, found = np.empty(starts[-1], np.float32), np.empty((longest + 1, 3), np.uint32)
    # Node by node, so that a node's weights stay in the processor's cache for all its documents.
    for visit in np.argsort(parents, kind="mergesort"):
        parent, own = parents[visit], slice(pointers[rows[visit]], pointers[rows[visit] + 1])
        own_columns, own_values = columns[own], values[own]
        for group in range(first_group[parent], first_group[parent + 1]):
            sums = margins[starts[visit] + first_node[group] - first_child[parent] :]
            for node in range(first_node[group + 1] - first_node[group]):
                sums[node] = intercepts[first_node[group] + node]
            own_inner, own_ends = inner[first_inner[group] :], term_ends[first_term[group] :]
            own_nodes, own_weights = nodes[first_entry[group] :], weights[first_entry[group] :]
            for number in range(_find(own_columns, outer[group], own_inner, own_ends, found)):
                value = own_values[found[number, 0]]
                for entry in range(found[number, 1], found[number, 2]):
                    sums[own_nodes[entry]] += value * own_weights[entry]
    return margins
