"""Count words and word pairs, in compiled loops. A pair's id is its two word ids, joined.

Document n is `words[starts[n] : ends[n]]`.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numba import njit
from numba.cpython.unsafe import numbers

from harness.text.lookup import ABSENT, slot_of, spread

# Callers do not pass an intrinsic's first argument, which numba's type hints do not know.
trailing_zeros: Callable[..., int] = numbers.trailing_zeros

_ONE, _HALF = np.uint64(1), np.uint64(32)
_LOW_HALF = np.uint64(2**32 - 1)


@njit(nogil=True, cache=True)
def _write_terms(words: np.ndarray, with_pairs: bool, terms: np.ndarray) -> int:
    pairs = max(len(words) - 1, 0) if with_pairs else 0
    for place in range(len(words)):
        terms[place] = words[place]
    for place in range(pairs):
        terms[len(words) + place] = np.uint64(words[place]) << _HALF | np.uint64(words[place + 1])
    return len(words) + pairs


@njit(nogil=True, cache=True)
def _room_for_terms(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    longest = 0
    for row in range(len(starts)):
        longest = max(longest, ends[row] - starts[row])
    return np.empty(2 * longest, np.uint64)


@njit(nogil=True, cache=True, inline="always")
def _row_of(term: np.uint64, table: np.ndarray) -> np.uint64:
    """The row of a hash table that holds the term, or the free one that would hold it."""
    last = np.uint64(len(table) - 1)
    row = spread(term) >> _HALF & last
    while table[row, 1] and table[row, 0] != term:
        row = (row + _ONE) & last
    return row


@njit(nogil=True, cache=True)
def _doubled(table: np.ndarray) -> np.ndarray:
    larger = np.zeros((2 * len(table), 2), np.uint64)
    for row in range(len(table)):
        if table[row, 1]:
            new = _row_of(table[row, 0], larger)
            larger[new, 0], larger[new, 1] = table[row, 0], table[row, 1]
    return larger


@njit(nogil=True, cache=True)
def _count_in(table: np.ndarray, terms: np.ndarray, document: np.uint64) -> int:
    """Count a document for each of its terms. Returns how many of them are new."""
    new = 0
    for term in terms:
        row = _row_of(term, table)
        state = table[row, 1]
        new += state == 0
        count = (state & _LOW_HALF) + np.uint64(state >> _HALF != document)
        table[row, 0], table[row, 1] = term, document << _HALF | count
    return new


@njit(nogil=True, cache=True)
def document_counts(
    words: np.ndarray, starts: np.ndarray, ends: np.ndarray, with_pairs: bool, part: int, parts: int
) -> tuple[np.ndarray, np.ndarray]:
    """The terms in one of so many `parts` of the vocabulary, and how many documents have each."""
    # A row is a term, then its last document and its count in the two halves of one number.
    table, used = np.zeros((1024, 2), np.uint64), 0
    terms = _room_for_terms(starts, ends)
    for row in range(len(starts)):
        own = 0
        for place in range(_write_terms(words[starts[row] : ends[row]], with_pairs, terms)):
            terms[own] = term = terms[place]
            # It goes by the half of the hash that the table does not use.
            own += (spread(term) & _LOW_HALF) * np.uint64(parts) >> _HALF == np.uint64(part)
        while 2 * (used + own) > len(table):
            table = _doubled(table)
        used += _count_in(table, terms[:own], np.uint64(row + 1))
    found, counts, end = np.empty(used + 1, np.uint64), np.empty(used + 1, np.int64), 0
    for row in range(len(table)):
        found[end], counts[end] = table[row, 0], table[row, 1] & _LOW_HALF
        end += table[row, 1] != 0
    return found[:used], counts[:used]


@njit(nogil=True, cache=True)
def term_counts(
    words: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    with_pairs: bool,
    slots: np.ndarray,
    keys: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Counts, sorted columns and row pointers of a CSR matrix, for the terms in a `Lookup`."""
    terms, most = _room_for_terms(starts, ends), 2 * (ends - starts).sum()
    counts, columns = np.empty(most, np.float32), np.empty(most, np.int32)
    pointers, in_document = np.zeros(len(starts) + 1, np.int64), np.empty(len(keys), np.int32)
    # A bit for each column of the document, and one for each 64 of those. Reading them sorts.
    bits = np.zeros(len(keys) // 64 + 1, np.uint64)
    upper_bits = np.zeros(len(bits) // 64 + 1, np.uint64)
    end = 0
    for row in range(len(starts)):
        known = 0
        for place in range(_write_terms(words[starts[row] : ends[row]], with_pairs, terms)):
            position = slots[slot_of(terms[place], slots, keys)]
            terms[known] = position
            known += position != ABSENT
        for column in terms[:known]:
            number, bit = column >> np.uint64(6), column & np.uint64(63)
            in_document[column] = in_document[column] * np.int32(bits[number] >> bit & _ONE) + 1
            bits[number] |= _ONE << bit
            upper_bits[number >> np.uint64(6)] |= _ONE << (number & np.uint64(63))
        for upper in range(len(upper_bits)):
            while upper_bits[upper]:
                lower = 64 * upper + np.int64(trailing_zeros(upper_bits[upper]))
                columns[end] = 64 * lower + np.int64(trailing_zeros(bits[lower]))
                counts[end] = in_document[columns[end]]
                end += 1
                bits[lower] &= bits[lower] - _ONE
                upper_bits[upper] &= upper_bits[upper] - np.uint64(bits[lower] == 0)
        pointers[row + 1] = end
    return counts[:end], columns[:end], pointers
