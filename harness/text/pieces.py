"""Cut UTF-8 text at separators, in compiled loops, and number the distinct pieces."""

from __future__ import annotations

import numpy as np
from numba import njit

from harness.text.lookup import ABSENT, slot_count, slot_of

# FNV-1a. Its 64 bits stand for the piece, as a word's 32-bit checksum does later.
_FIRST_HASH, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_LINE_END = ord("\n")


@njit(nogil=True, cache=True)
def numbered_pieces(
    text: np.ndarray, offsets: np.ndarray, is_separator: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut each `text[offsets[n] : offsets[n + 1]]` at the bytes that are separators.

    Returns the number of each piece, where each text's pieces start, and the bytes of the distinct
    pieces, one on each line.
    """
    most = (offsets[-1] - offsets[0] + len(offsets)) // 2 + 1
    hashes, piece_starts = np.empty(most, np.uint64), np.empty(most, np.int64)
    firsts, count = np.zeros(len(offsets), np.int64), np.uint64(0)
    for row in range(len(offsets) - 1):
        value, start = _FIRST_HASH, np.uint64(offsets[row])
        # It has no branch, since the processor could not foresee where a word ends.
        for place in range(start, np.uint64(offsets[row + 1])):
            hashes[count], piece_starts[count] = value, start
            ends = is_separator[text[place]]
            count += np.uint64(ends & (place > start))
            value = _FIRST_HASH if ends else (value ^ np.uint64(text[place])) * _PRIME
            start = place + np.uint64(1) if ends else start
        hashes[count], piece_starts[count] = value, start
        count += np.uint64(np.uint64(offsets[row + 1]) > start)
        firsts[row + 1] = count

    slots, numbers = np.full(slot_count(firsts[-1]), ABSENT, np.int32), np.empty(count, np.int32)
    lines, distinct, end = np.empty(offsets[-1] - offsets[0] + most, np.uint8), 0, 0
    for row in range(len(offsets) - 1):
        for piece in range(firsts[row], firsts[row + 1]):
            slot = slot_of(hashes[piece], slots, hashes)
            if slots[slot] == ABSENT:
                slots[slot], hashes[distinct] = distinct, hashes[piece]
                distinct += 1
                for byte in text[piece_starts[piece] : offsets[row + 1]]:
                    if is_separator[byte]:
                        break
                    lines[end] = byte
                    end += 1
                lines[end] = _LINE_END
                end += 1
            numbers[piece] = slots[slot]
    return numbers, firsts, lines[:end].copy()


@njit(nogil=True, cache=True)
def joined_runs(
    values: np.ndarray, starts: np.ndarray, runs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`values[starts[n] : starts[n + 1]]` for each n in `runs`, joined, and where each begins."""
    new_starts = np.zeros(len(runs) + 1, np.int64)
    for place, run in enumerate(runs):
        new_starts[place + 1] = new_starts[place] + starts[run + 1] - starts[run]
    joined = np.empty(new_starts[-1], values.dtype)
    for place, run in enumerate(runs):
        for offset in range(new_starts[place + 1] - new_starts[place]):
            joined[new_starts[place] + offset] = values[starts[run] + offset]
    return joined, new_starts
