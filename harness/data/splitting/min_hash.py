"""MinHash: which texts share most of their shingles, which are runs of 8 characters."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numba import njit

_LEAST_SHARED, _FEWEST_SHINGLES, _MOST_SHINGLES = 0.7, 16, 256
BANDS, _ROWS = 16, 4
SIGNATURE = BANDS * _ROWS
# The generator whose output NumPy keeps the same in every release, since splits depend on it.
_MIXERS = np.random.RandomState(0).randint(0, 2**64, SIGNATURE, np.uint64) | np.uint64(1)
_SLOTS = 2**22
_HALF = np.uint64(32)


def boilerplate(sample: Sequence[str]) -> np.ndarray:
    """A bit for each slot, set for the shingles of a footer or a form that many texts have."""
    counts, nothing = np.zeros(_SLOTS, np.uint16), np.zeros(_SLOTS // 8, np.uint8)
    for text in sample:
        counts[_shingles([text], nothing)[0] & np.uint64(_SLOTS - 1)] += 1
    return np.packbits(counts > max(10, len(sample) // 10), bitorder="little")


def sign(texts: Sequence[str], left_out: np.ndarray, signatures: np.ndarray) -> None:
    """Fill a row of `signatures` for each text. One with too few shingles keeps its zeros."""
    hashes, starts = _shingles(texts, left_out)
    ends = starts[1:].copy()
    # The smallest hashes of a long text are a sample that similar texts agree on.
    for row in np.flatnonzero(np.diff(starts) > _MOST_SHINGLES).tolist():
        own = np.sort(hashes[starts[row] : ends[row]])
        own = own[np.concatenate([[True], own[1:] != own[:-1]])][:_MOST_SHINGLES]
        ends[row] = starts[row] + len(own)
        hashes[starts[row] : ends[row]] = own
    _fill_signatures(hashes, starts, ends, _MIXERS, signatures)


def similar_rows(signatures: np.ndarray, band: int) -> np.ndarray:
    """For each text, the row of a near-copy, or else its own.

    A text is compared with the first one that has the same `band`, and never with all.
    """
    keys, similar = np.zeros(len(signatures), np.uint64), np.arange(len(signatures))
    firsts = np.full(2 << len(signatures).bit_length(), -1, np.int32)
    _match_band(signatures, band, _MIXERS, keys, firsts, similar)
    return similar


def _shingles(texts: Sequence[str], left_out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hashes of all texts' shingles, and where those of each text start."""
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), "<u4")
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    hashes, starts = np.empty(len(characters), np.uint64), np.zeros(len(texts) + 1, np.int64)
    _fill_shingles(characters, lengths, _MIXERS, left_out, hashes, starts)
    return hashes[: starts[-1]], starts


@njit(cache=True, nogil=True)
def _fill_shingles(
    characters: np.ndarray,
    lengths: np.ndarray,
    mixers: np.ndarray,
    left_out: np.ndarray,
    hashes: np.ndarray,
    starts: np.ndarray,
) -> None:
    for place in range(len(characters)):
        hashes[place] = characters[place]
    for step in (1, 2, 4):  # Runs of 2, of 4 and of 8.
        mixer, later = mixers[step], hashes[step:]
        for place in range(len(later)):
            hashes[place] = hashes[place] * mixer + later[place]
    first = count = 0
    for row in range(len(lengths)):
        for place in range(first, first + lengths[row] - 7):
            value = hashes[place] * mixers[0]
            value ^= value >> _HALF
            slot = np.int64(value & np.uint64(_SLOTS - 1))
            if value and not left_out[slot >> 3] >> (slot & 7) & 1:
                hashes[count] = value
                count += 1
        first += lengths[row]
        starts[row + 1] = count


@njit(cache=True, nogil=True)
def _fill_signatures(
    hashes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    mixers: np.ndarray,
    signatures: np.ndarray,
) -> None:
    for row in range(len(ends)):
        own, distinct = hashes[starts[row] : ends[row]], 0
        for place in range(len(own)):
            repeats = 0
            for earlier in range(place):
                repeats += own[earlier] == own[place]
            distinct += repeats == 0
            if distinct == _FEWEST_SHINGLES:
                break
        if distinct < _FEWEST_SHINGLES:
            continue
        least = signatures[row]
        for number in range(SIGNATURE):
            least[number] = 0xFFFFFFFF
        for value in own:
            for number in range(len(mixers)):
                least[number] = min(least[number], np.uint32(value * mixers[number] >> _HALF))


@njit(cache=True, nogil=True)
def _match_band(
    signatures: np.ndarray,
    band: int,
    mixers: np.ndarray,
    keys: np.ndarray,
    firsts: np.ndarray,
    similar: np.ndarray,
) -> None:
    """`firsts` is an empty hash table, whose size is a power of two."""
    for row in range(len(signatures)):
        for number in range(_ROWS):
            keys[row] += signatures[row, band * _ROWS + number] * mixers[number]
    mask = len(firsts) - 1
    for row in range(len(signatures)):
        if not keys[row]:  # It has no signature.
            continue
        slot = np.int64(keys[row] >> _HALF) & mask
        while firsts[slot] >= 0 and keys[firsts[slot]] != keys[row]:
            slot = (slot + 1) & mask
        if firsts[slot] < 0:
            firsts[slot] = row
            continue
        shared = 0
        for number in range(SIGNATURE):
            shared += signatures[row, number] == signatures[firsts[slot], number]
        if shared >= _LEAST_SHARED * SIGNATURE:
            similar[row] = firsts[slot]
