"""A hash table of integer keys that compiled code can search too."""

from __future__ import annotations

import numpy as np
from numba import njit

_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, as in Fibonacci hashing.
ABSENT = -1


@njit(nogil=True, cache=True, inline="always")
def spread(key: np.uint64) -> np.uint64:
    """A hash whose upper half depends on all of the key."""
    return key * _SPREAD


@njit(nogil=True, cache=True, inline="always")
def slot_of(key: np.uint64, slots: np.ndarray, keys: np.ndarray) -> int:
    """The slot that holds the key's position in `keys`, or the free one that would hold it."""
    last = len(slots) - 1
    slot = int(spread(key) >> np.uint64(32)) & last
    while slots[slot] != ABSENT and keys[slots[slot]] != key:
        slot = (slot + 1) & last
    return slot


@njit(nogil=True, cache=True)
def slot_count(keys: int) -> int:
    """A power of two that leaves most slots free, so that a search ends early."""
    count = 8
    while count < 4 * keys:
        count *= 2
    return count


@njit(nogil=True, cache=True)
def _filled_slots(keys: np.ndarray) -> np.ndarray:
    slots = np.full(slot_count(len(keys)), ABSENT, np.int32)
    for position in range(len(keys)):
        slots[slot_of(keys[position], slots, keys)] = position
    return slots


@njit(nogil=True, cache=True)
def _positions(wanted: np.ndarray, slots: np.ndarray, keys: np.ndarray) -> np.ndarray:
    positions = np.empty(len(wanted), np.int64)
    for number in range(len(wanted)):
        positions[number] = slots[slot_of(wanted[number], slots, keys)]
    return positions


class Lookup:
    """The positions of distinct integer keys."""

    def __init__(self, keys: np.ndarray) -> None:
        self.keys = keys.astype(np.uint64)
        self.slots = _filled_slots(self.keys)

    def __len__(self) -> int:
        return len(self.keys)

    def positions(self, keys: np.ndarray) -> np.ndarray:
        """ABSENT for a key that is not there."""
        return _positions(keys.astype(np.uint64), self.slots, self.keys)
