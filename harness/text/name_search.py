"""The compiled loops that find names in documents. A sparse matrix comes as its CSR arrays."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numba import njit
from scipy import sparse

from harness.text.lookup import ABSENT, slot_of

Rows: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]  # Pointers, columns and values.
Table: TypeAlias = tuple[np.ndarray, np.ndarray]  # The slots and keys of a `Lookup`.

_BLOCK = 128  # Names. A block in which a document has none is not looked at.


def rows_of(matrix: sparse.csr_array) -> Rows:
    """With fixed types, so that the loops are compiled only once."""
    return (
        np.require(matrix.indptr, np.int64, ["C", "W"]),
        np.require(matrix.indices, np.int32, ["C", "W"]),
        np.require(matrix.data, np.float32, ["C", "W"]),
    )


def matrix_of(rows: Rows, width: int) -> sparse.csr_array:
    pointers, columns, values = rows
    kind = sparse.get_index_dtype(maxval=len(columns))
    return sparse.csr_array((values, columns, pointers.astype(kind)), (len(pointers) - 1, width))


@njit(nogil=True, cache=True)
def _with_room(values: np.ndarray, size: int) -> np.ndarray:
    return values if size <= len(values) else np.concatenate((values, np.empty(size, values.dtype)))


@njit(nogil=True, cache=True)
def _counted(items: np.ndarray, starts: np.ndarray, width: int) -> Rows:
    """How often each row has each item. Row n is `items[starts[n] : starts[n + 1]]`."""
    pointers, counts = np.zeros(len(starts), np.int64), np.zeros(width, np.float32)
    columns, values = np.empty(starts[-1] + 1, np.int32), np.empty(starts[-1], np.float32)
    end = 0
    for row in range(len(starts) - 1):
        for item in items[starts[row] : starts[row + 1]]:
            columns[end] = item
            end += counts[item] == 0
            counts[item] += 1
        for entry in range(pointers[row], end):
            values[entry], counts[columns[entry]] = counts[columns[entry]], 0
        pointers[row + 1] = end
    return pointers, columns[:end].copy(), values[:end].copy()


@njit(nogil=True, cache=True)
def find_phrases(
    words: np.ndarray,
    starts: np.ndarray,
    vocabulary: Table,
    trie: tuple[np.ndarray, Table, np.ndarray],
    phrase_count: int,
) -> tuple[Rows, Rows, Rows]:
    """For each document, the counts of its phrases, of those in no longer one, and of its words.

    Document n is `words[starts[n] : starts[n + 1]]`. The trie has the state that each word leads
    to from the root, its edges, and the phrase that ends in each state.
    """
    (word_slots, word_keys), (first_states, (slots, edges), phrase_at) = vocabulary, trie
    numbers, named = np.empty(len(words), np.int32), np.empty(len(words) + 1, np.int32)
    phrases, outermost = np.empty(len(words), np.int32), np.empty(len(words), np.int32)
    ends = np.zeros((3, len(starts)), np.int64)
    found = outer = known = 0
    for row in range(len(starts) - 1):
        end, covered = starts[row + 1], 0
        for place in range(starts[row], end):
            number = max(word_slots[slot_of(np.uint64(words[place]), word_slots, word_keys)], 0)
            numbers[place] = named[known] = number
            known += number > 0
        for first in range(starts[row], end):
            state, place, longest, reach = first_states[numbers[first]], first + 1, ABSENT, 0
            while state:
                if phrase_at[state] >= 0:
                    if found == len(phrases):
                        phrases = _with_room(phrases, found + 1)
                    phrases[found] = longest = phrase_at[state]
                    found, reach = found + 1, place
                if place == end or not numbers[place]:
                    break
                edge = np.uint64(state * len(word_keys) + numbers[place])
                # Edge n leads to state n + 1.
                state, place = slots[slot_of(edge, slots, edges)] + 1, place + 1
            if reach > covered:
                outermost[outer] = longest
                outer, covered = outer + 1, reach
        ends[0, row + 1], ends[1, row + 1], ends[2, row + 1] = found, outer, known
    return (
        _counted(phrases, ends[0], phrase_count),
        _counted(outermost, ends[1], phrase_count),
        _counted(named, ends[2], len(word_keys)),
    )


@njit(nogil=True, cache=True)
def largest_shares(
    documents: Rows, postings: Rows, totals: np.ndarray, owners: np.ndarray, at_least: float
) -> Rows:
    """Documents by labels: the largest share of any one name's weight that a document holds.

    `postings` is terms by names. A name has its whole weight in `totals` and its label in `owners`,
    which is in order. Shares of 0, and those below `at_least`, are left out.
    """
    (starts, terms, _), (name_starts, names, weights) = documents, postings
    sums, is_touched = (
        np.zeros(len(totals), np.float32),
        np.zeros(len(totals) // _BLOCK + 1, np.uint8),
    )
    kept, shares = np.empty(_BLOCK + 1, np.int32), np.empty(_BLOCK, np.float32)
    pointers, end = np.zeros(len(starts), np.int64), 0
    columns, values = np.empty(0, np.int32), np.empty(0, np.float32)
    lowest = np.float32(max(at_least, 1e-30))
    for row in range(len(starts) - 1):
        for term in terms[starts[row] : starts[row + 1]]:
            own = slice(name_starts[term], name_starts[term + 1])
            own_names, own_weights = names[own], weights[own]
            for entry in range(len(own_names)):
                name = np.uint32(own_names[entry])
                sums[name] += own_weights[entry]
                is_touched[name // np.uint32(_BLOCK)] = 1
        for block in np.flatnonzero(is_touched):
            first, count = block * _BLOCK, 0
            own_sums, own_totals = sums[first : first + _BLOCK], totals[first : first + _BLOCK]
            for place in range(len(own_sums)):
                shares[place], own_sums[place] = np.divide(own_sums[place], own_totals[place]), 0
                count += shares[place] >= lowest
            if not count:
                continue
            if end + count > len(columns):
                columns, values = _with_room(columns, end + count), _with_room(values, end + count)
            count = 0
            for place in range(len(own_sums)):
                kept[count] = place
                count += shares[place] >= lowest
            for place in kept[:count]:
                if end > pointers[row] and columns[end - 1] == owners[first + place]:
                    values[end - 1] = max(values[end - 1], shares[place])
                else:
                    columns[end], values[end] = owners[first + place], shares[place]
                    end += 1
        is_touched[:], pointers[row + 1] = 0, end
    return pointers, columns[:end].copy(), values[:end].copy()


@njit(nogil=True, cache=True)
def _add_products(
    documents: Rows,
    names: Rows,
    width: int,
    rows: np.ndarray,
    columns: np.ndarray,
    sums: np.ndarray,
) -> None:
    (starts, terms, values), (name_starts, name_terms, weights) = documents, names
    dense, held = np.zeros(width, np.float32), slice(0, 0)
    for pair in range(len(rows)):
        if pair == 0 or rows[pair] != rows[pair - 1]:
            for entry in range(held.start, held.stop):
                dense[terms[entry]] = 0
            held = slice(starts[rows[pair]], starts[rows[pair] + 1])
            for entry in range(held.start, held.stop):
                dense[terms[entry]] = values[entry]
        for entry in range(name_starts[columns[pair]], name_starts[columns[pair] + 1]):
            sums[pair] += weights[entry] * dense[name_terms[entry]]


def products_at(
    documents: sparse.csr_array,
    names: sparse.csr_array,
    rows: np.ndarray,
    columns: np.ndarray,
    dtype: type,
) -> np.ndarray:
    """`(documents @ names.T)[rows, columns]`, summed in `dtype`. Rows in order are fastest."""
    fits = len(rows) == len(columns) and documents.shape[1] == names.shape[1]
    for places, matrix in ((rows, documents), (columns, names)):  # Compiled code trusts them.
        if not fits or (len(places) and not 0 <= places.min() <= places.max() < matrix.shape[0]):
            raise IndexError("These pairs do not lie among the documents and the names.")
    sums: np.ndarray = np.zeros(len(rows), dtype)
    rows, columns = (np.require(places, np.int64, ["C", "W"]) for places in (rows, columns))
    _add_products(rows_of(documents), rows_of(names), names.shape[1], rows, columns, sums)
    return sums
