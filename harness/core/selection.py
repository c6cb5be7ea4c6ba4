"""Compiled loops that find the largest values of a row without sorting all of it."""

from __future__ import annotations

import numpy as np
from numba import njit

_BLOCK = 512  # Counting can stop after each block of this many values.
# A processor compares many values at once if no branch depends on them. So up to these sizes,
# counting many times is faster than a heap: values for each one kept, and values to be sorted.
_BISECTED_UP_TO, _COUNTED_UP_TO = 64, 256
_INFINITY_BITS = 0x7F800000  # Of a float32.
_LAST_COLUMN = 2**31 - 1


@njit(nogil=True, cache=True, inline="always")
def _ranks_lower(value: float, column: int, other_value: float, other_column: int) -> bool:
    return (value < other_value) | ((value == other_value) & (column > other_column))


@njit(nogil=True, cache=True)
def _sink(values: np.ndarray, columns: np.ndarray, size: int, value: float, column: int) -> None:
    """Put an item in place of the lowest one of a heap."""
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size:
            child += _ranks_lower(
                values[child + 1], columns[child + 1], values[child], columns[child]
            )
        if not _ranks_lower(values[child], columns[child], value, column):
            break
        values[place], columns[place] = values[child], columns[child]
        place = child
    values[place], columns[place] = value, column


@njit(nogil=True, cache=True, inline="always")
def offer(values: np.ndarray, columns: np.ndarray, size: int, value: float, column: int) -> int:
    """Add an item to a heap of the best ones, which has the lowest on top. Returns its new size."""
    if size == len(values):
        if _ranks_lower(values[0], columns[0], value, column):
            _sink(values, columns, size, value, column)
        return size
    place = size
    while place and _ranks_lower(
        value, column, values[(place - 1) // 2], columns[(place - 1) // 2]
    ):
        values[place], columns[place] = values[(place - 1) // 2], columns[(place - 1) // 2]
        place = (place - 1) // 2
    values[place], columns[place] = value, column
    return size + 1


@njit(nogil=True, cache=True)
def sort_heap(values: np.ndarray, columns: np.ndarray, size: int) -> None:
    """Turn a heap into a ranking, best first."""
    for last in range(size - 1, 0, -1):
        value, column = values[last], columns[last]
        values[last], columns[last] = values[0], columns[0]
        _sink(values, columns, last, value, column)


@njit(nogil=True, cache=True)
def _nth_float(number: int) -> np.float32:
    """Counted from zero in either direction. Their bits have the order of their sizes."""
    size = np.int32(abs(number)).view(np.float32)
    return size if number >= 0 else -size


@njit(nogil=True, cache=True, inline="always")
def _reaches(value: float, column: int, last_value: float, last_column: int) -> bool:
    return (value > last_value) | ((value == last_value) & (column <= last_column))


@njit(nogil=True, cache=True)
def _count_reaching(values: np.ndarray, floor: float) -> np.int32:
    count = np.int32(0)
    for place in range(len(values)):
        count = np.int32(count + ((values[place] >= floor) & (values[place] > -np.inf)))
    return count


@njit(nogil=True, cache=True)
def _count_higher(
    values: np.ndarray, columns: np.ndarray, value: float, column: int, enough: int
) -> int | np.int32:
    count = np.int32(0)
    for start in range(0, len(values), _BLOCK):
        for place in range(np.uint64(start), np.uint64(min(start + _BLOCK, len(values)))):
            count = np.int32(count + _ranks_lower(value, column, values[place], columns[place]))
        if count >= enough:
            return enough
    return count


@njit(nogil=True, cache=True)
def _fill_heap(
    values: np.ndarray,
    columns: np.ndarray,
    floor: float,
    heap_values: np.ndarray,
    heap_columns: np.ndarray,
) -> int:
    size = 0
    for place in range(len(values)):
        if values[place] >= floor and values[place] > -np.inf:
            size = offer(heap_values, heap_columns, size, values[place], columns[place])
            floor = heap_values[0] if size == len(heap_values) else floor
    return size


@njit(nogil=True, cache=True)
def _last_place(
    values: np.ndarray, columns: np.ndarray, heap_values: np.ndarray, heap_columns: np.ndarray
) -> tuple[float, int]:
    """A value and a column that just the best entries reach, as many as fit into the heap."""
    k, floor = len(heap_values), values.dtype.type(-np.inf)
    if len(values) <= _BISECTED_UP_TO * k:
        if _count_reaching(values, floor) <= k:
            return floor, columns.dtype.type(-1)
        low, high = -_INFINITY_BITS, _INFINITY_BITS
        while high - low > 1:
            middle = (low + high) >> 1
            pivot = values.dtype.type(_nth_float(middle))
            count = _count_reaching(values, pivot)
            if count == k:
                return pivot, columns.dtype.type(_LAST_COLUMN)
            if count > k:
                low, floor = middle, pivot
            else:
                high = middle
    # The row is long, or there is a tie for the last place.
    if _fill_heap(values, columns, floor, heap_values, heap_columns) < k:
        return floor, columns.dtype.type(-1)
    return heap_values[0], heap_columns[0]


@njit(nogil=True, cache=True)
def _row_buffers(pointers: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns of a dense row, and room for the values of any row."""
    longest = 0
    for row in range(len(pointers) - 1):
        longest = max(longest, pointers[row + 1] - pointers[row])
    every_column = np.empty(longest, np.int32)
    for column in range(longest):
        every_column[column] = column
    return every_column, np.empty(longest, values.dtype)


@njit(nogil=True, cache=True)
def _allowed_only(
    values: np.ndarray, columns: np.ndarray, is_allowed: np.ndarray, room: np.ndarray
) -> np.ndarray:
    if not len(is_allowed):
        return values
    for place in range(len(values)):
        value = values[place]
        room[place] = value if is_allowed[np.uint32(columns[place])] else -np.inf
    return room[: len(values)]


@njit(nogil=True, cache=True)
def _copy_kept(
    values: np.ndarray,
    columns: np.ndarray,
    is_kept: np.ndarray,
    kept_values: np.ndarray,
    kept_columns: np.ndarray,
) -> int:
    """Returns their number. `is_kept` holds 0 or 1 for each value, and is overwritten."""
    places, size = is_kept, np.uint64(0)
    for place in range(len(values)):
        step, places[size] = np.uint64(is_kept[place]), place
        size += step
    copied = len(kept_values[:size])
    for kept in range(copied):
        kept_values[kept], kept_columns[kept] = values[places[kept]], columns[places[kept]]
    return copied


@njit(nogil=True, cache=True)
def ranking_ends(pointers: np.ndarray, values: np.ndarray, k: int, at_least: float) -> np.ndarray:
    """The pointers of rankings that have each row's `k` best values, and all that reach a floor."""
    ends = np.empty(len(pointers), np.int64)
    ends[0] = 0
    for row in range(len(pointers) - 1):
        own = values[pointers[row] : pointers[row + 1]]
        best = min(k, int(_count_reaching(own, values.dtype.type(-np.inf)))) if k else 0
        ends[row + 1] = ends[row] + max(best, int(_count_reaching(own, at_least)))
    return ends


@njit(nogil=True, cache=True)
def rank_rows(
    pointers: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    is_allowed: np.ndarray,
    best_pointers: np.ndarray,
    best_columns: np.ndarray,
    best_values: np.ndarray,
) -> None:
    """Write each row's best entries, in order, over the start of that row of the `best` matrix.

    The first three arguments are a CSR matrix, with no `columns` for a dense one. An empty
    `is_allowed` allows every column.
    """
    every_column, room = _row_buffers(pointers, values)
    is_kept = np.empty(len(room), np.uint32)
    kept_values = np.empty(_COUNTED_UP_TO + 32, values.dtype)
    kept_columns, no_score = np.empty(len(kept_values), np.int32), values.dtype.type(-np.inf)
    for row in range(len(pointers) - 1):
        first, end = best_pointers[row], best_pointers[row + 1]
        if first == end:
            continue
        own_columns = columns[pointers[row] : pointers[row + 1]] if len(columns) else every_column
        own = _allowed_only(
            values[pointers[row] : pointers[row + 1]], own_columns, is_allowed, room
        )
        ranked_values, ranked_columns = best_values[first:end], best_columns[first:end]
        if end - first > _COUNTED_UP_TO or len(own) > _BISECTED_UP_TO * (end - first):
            size = _fill_heap(own, own_columns, no_score, ranked_values, ranked_columns)
            sort_heap(ranked_values, ranked_columns, size)
            continue
        last_value, last_column = _last_place(own, own_columns, ranked_values, ranked_columns)
        for place in range(len(own)):
            is_kept[place] = _reaches(own[place], own_columns[place], last_value, last_column)
        size = _copy_kept(own, own_columns, is_kept, kept_values[: end - first], kept_columns)
        padded = (size + 31) // 32 * 32  # The loop below takes so many values at once.
        for place in range(size, padded):
            kept_values[place] = -np.inf
        for place in range(size):
            value, column, rank = kept_values[place], kept_columns[place], np.int32(0)
            for other in range(padded):
                is_higher = _ranks_lower(value, column, kept_values[other], kept_columns[other])
                rank = np.int32(rank + is_higher)
            ranked_values[np.uint32(rank)], ranked_columns[np.uint32(rank)] = value, column


@njit(nogil=True, cache=True)
def keep_best(
    pointers: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    groups: np.ndarray,
    group_count: int,
    k: int,
    at_least: float,
    kept_columns: np.ndarray,
    kept_values: np.ndarray,
) -> np.ndarray:
    """Copy each row's `k` best entries of each group, and all that reach a floor, in their order.

    The first three arguments are as in `rank_rows`. Returns the pointers of the copies.
    """
    every_column, room = _row_buffers(pointers, values)
    own_groups, is_kept = np.empty(len(room), np.int32), np.empty(len(room), np.uint32)
    heap_values, heap_columns = np.empty(k, values.dtype), np.empty(k, np.int32)
    ends, size = np.zeros(len(pointers), np.int64), 0
    for row in range(len(pointers) - 1):
        own = values[pointers[row] : pointers[row + 1]]
        own_columns = columns[pointers[row] : pointers[row + 1]] if len(columns) else every_column
        for place in range(len(own)):
            own_groups[place] = groups[np.uint32(own_columns[place])]
        for place in range(len(own)):
            is_kept[place] = (own[place] >= at_least) & (own[place] > -np.inf)
        for group in range(group_count if k else 0):
            in_group = room[: len(own)]
            for place in range(len(own)):
                value = own[place]
                in_group[place] = value if own_groups[place] == np.int32(group) else -np.inf
            last_value, last_column = _last_place(in_group, own_columns, heap_values, heap_columns)
            for place in range(len(own)):
                value, column = in_group[place], own_columns[place]
                is_kept[place] |= _reaches(value, column, last_value, last_column)
        size += _copy_kept(own, own_columns, is_kept, kept_values[size:], kept_columns[size:])
        ends[row + 1] = size
    return ends


@njit(nogil=True, cache=True)
def count_ranks(
    pointers: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    is_allowed: np.ndarray,
    wanted_pointers: np.ndarray,
    wanted_columns: np.ndarray,
    limit: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The rank of each wanted entry, and the length of each row's ranking, both up to `limit`.

    The first four arguments are as in `rank_rows`. A row with no wanted entry has the length 0.
    """
    ranks, lengths = np.full(len(wanted_columns), limit), np.zeros(len(pointers) - 1, np.int64)
    every_column, room = _row_buffers(pointers, values)
    no_score, first_column = values.dtype.type(-np.inf), columns.dtype.type(0)
    for row in range(len(lengths)):
        if wanted_pointers[row] == wanted_pointers[row + 1]:
            continue
        own_columns = columns[pointers[row] : pointers[row + 1]] if len(columns) else every_column
        own = _allowed_only(
            values[pointers[row] : pointers[row + 1]], own_columns, is_allowed, room
        )
        lengths[row] = _count_higher(own, own_columns, no_score, first_column, limit)
        for entry in range(wanted_pointers[row], wanted_pointers[row + 1]):
            found = column = wanted_columns[entry]
            if len(columns):
                found = np.int32(-1)
                for place in range(len(own)):
                    found = max(found, np.int32(place if own_columns[place] == column else -1))
            if 0 <= found < len(own) and own[found] > -np.inf:
                ranks[entry] = _count_higher(own, own_columns, own[found], column, limit)
    return ranks, lengths


@njit(nogil=True, cache=True)
def entry_positions(
    pointers: np.ndarray, columns: np.ndarray, width: int, rows: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """Where a CSR matrix stores each (row, wanted column), or -1. Quick if `rows` are in order."""
    positions, position_of = np.empty(len(rows), np.int64), np.zeros(width, np.int64)
    for place, row in enumerate(rows):
        if place == 0 or row != rows[place - 1]:
            for entry in range(pointers[row], pointers[row + 1]):
                position_of[columns[entry]] = entry + 1
        entry = position_of[wanted[place]] - 1
        positions[place] = entry if pointers[row] <= entry < pointers[row + 1] else -1
    return positions


@njit(nogil=True, cache=True)
def is_canonical(pointers: np.ndarray, columns: np.ndarray, values: np.ndarray, width: int) -> bool:
    """Whether each row's columns rise within the `width`, and no value is NaN or +inf."""
    if pointers[0] != 0 or not pointers[-1] == len(columns) == len(values):
        return False
    for row in range(len(pointers) - 1):
        if not pointers[row] <= pointers[row + 1] <= len(columns):
            return False
        own = columns[pointers[row] : pointers[row + 1]]
        is_wrong = len(own) > 0 and (own[0] < 0 or own[-1] >= width)
        for place in range(len(own) - 1):
            is_wrong |= own[place] >= own[place + 1]
        if is_wrong:
            return False
    is_wrong = False
    for place in range(len(values)):
        is_wrong |= not values[place] < np.inf
    return not is_wrong
