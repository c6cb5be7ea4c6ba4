"""Evaluate LightGBM's trees on many pairs at once, with the results of its own `predict`.

LightGBM walks each tree for each pair, and mispredicts a branch at most steps. Here each split is
applied to a whole block of pairs, whose features are one byte each, in vector instructions.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from harness import Context

_PAIRS_AT_ONCE = 1024  # Their bins stay in the processor's cache.
_PAIRS_A_TASK = 8 * _PAIRS_AT_ONCE
# In a split's `decision_type`.
_MISSING_GOES_LEFT, _KNOWS_MISSING = 2, 8


class _Tree(NamedTuple):
    """Of n splits. The nodes 0 to n - 1 are the splits, and the leaves follow."""

    features: np.ndarray
    thresholds: np.ndarray
    missing_goes_left: np.ndarray
    left: np.ndarray
    right: np.ndarray
    leaf_values: np.ndarray


def _entries(section: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in section.splitlines())


def _parse_tree(section: str, feature_count: int) -> _Tree:
    entries = _entries(section)
    features, kinds, left, right = (
        np.array(entries.get(key, "").split(), np.int64)
        for key in ("split_feature", "decision_type", "left_child", "right_child")
    )
    thresholds, leaf_values = (
        np.array(entries.get(key, "").split(), float) for key in ("threshold", "leaf_value")
    )
    count = len(features)
    left, right = (np.where(child < 0, count + ~child, child) for child in (left, right))
    # Compiled code trusts every index.
    if not (
        len(kinds) == len(left) == len(right) == len(thresholds) == len(leaf_values) - 1 == count
        and ((features >= 0) & (features < feature_count)).all()
        and (np.minimum(left, right) > np.arange(count)).all()
        and (np.maximum(left, right) <= 2 * count).all()
        and not (kinds & ~(_MISSING_GOES_LEFT | _KNOWS_MISSING)).any()
    ):
        raise ValueError("a tree is malformed")
    # A feature that was never missing in training counts as 0 where it is.
    goes_left = np.where(kinds & _KNOWS_MISSING, kinds & _MISSING_GOES_LEFT, thresholds >= 0)
    return _Tree(features, _rounded_down(thresholds), goes_left > 0, left, right, leaf_values)


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """To float32, so that every float32 value stays on its side of the threshold."""
    largest = np.finfo(np.float32).max
    rounded = thresholds.clip(-largest, largest).astype(np.float32)
    return np.where(rounded > thresholds, np.nextafter(rounded, -largest), rounded)


class Forest:
    """Boosted trees, from the text of a LightGBM model. It needs no LightGBM."""

    def __init__(self, text: str) -> None:
        body, end, _ = text.partition("\nend of trees")
        header, *sections = body.split("\nTree=")
        self.text, self.names = text, _entries(header).get("feature_names", "").split()
        if not (end and sections):
            raise ValueError("the trees are incomplete")
        trees = [_parse_tree(section, len(self.names)) for section in sections]
        joined = _Tree(*map(np.concatenate, zip(*trees, strict=True)))
        sizes = [len(tree.features) for tree in trees]
        # A value's bin is the number of its feature's thresholds that lie below it.
        borders = [
            np.unique(joined.thresholds[joined.features == n]) for n in range(len(self.names))
        ]
        most = max(map(len, borders), default=0)
        self._borders = np.full((len(borders), 1 << most.bit_length()), np.inf, np.float32)
        last_left_bins = np.zeros(len(joined.features), int)
        for feature, own in enumerate(borders):
            self._borders[feature, : len(own)], is_own = own, joined.features == feature
            last_left_bins[is_own] = np.searchsorted(own, joined.thresholds[is_own])
        # The type's highest bin means "missing". A shift by 1 wraps it round to the lowest.
        kind, shifts = np.min_scalar_type(max(most + 1, 2 * max(sizes))), joined.missing_goes_left
        splits = [shifts, last_left_bins + shifts, joined.left, joined.right]
        self._splits = np.stack(splits, axis=1).astype(kind)
        self._features, self._leaf_values = joined.features, joined.leaf_values
        self._starts = np.cumsum([0, *sizes])

    def __len__(self) -> int:
        return len(self._starts) - 1

    def logits(self, features: np.ndarray, counts: Sequence[int], context: Context) -> np.ndarray:
        """A row for each of the `counts`: the logits of the pairs, from that many first trees."""
        if features.shape[1] != len(self.names):
            raise ValueError("the features do not fit the trees")
        stops, logits = np.minimum(counts, len(self)), np.zeros((len(counts), len(features)))
        trees = self._starts, self._features, self._splits, self._leaf_values

        def evaluate(start: int) -> None:
            part = slice(start, start + _PAIRS_A_TASK)
            values = np.require(features[part], np.float32, ["C", "W"])
            logits[:, part] = _logits(values, self._borders, *trees, stops, stops.max())

        context.map_in_threads(evaluate, range(0, len(features), _PAIRS_A_TASK))
        return logits


@njit(nogil=True, cache=True)
def _fill_bins(values: np.ndarray, borders: np.ndarray, bins: np.ndarray) -> None:
    """A binary search with no branches, which takes each step for all the values of a feature."""
    column, found = np.empty(len(values), np.float32), np.empty(len(values), np.uint32)
    missing = np.iinfo(bins.dtype).max
    for feature in range(len(borders)):
        own_borders, own_bins, step = borders[feature], bins[feature], borders.shape[1] // 2
        for pair in range(len(values)):
            column[pair], found[pair] = values[pair, feature], 0
        while step:
            if own_borders[step - 1] < np.inf:
                ahead, jump = own_borders[step - 1 :], np.uint32(step)
                for pair in range(len(values)):
                    found[pair] += jump * np.uint32(ahead[found[pair]] < column[pair])
            step //= 2
        for pair in range(len(values)):
            own_bins[pair] = missing if np.isnan(column[pair]) else found[pair]


@njit(nogil=True, cache=True)
def _logits(
    values: np.ndarray,
    borders: np.ndarray,
    starts: np.ndarray,
    features: np.ndarray,
    splits: np.ndarray,
    leaf_values: np.ndarray,
    stops: np.ndarray,
    tree_count: int,
) -> np.ndarray:
    kind, logits = splits.dtype.type, np.zeros((len(stops), len(values)))
    bins = np.zeros((len(borders), _PAIRS_AT_ONCE), splits.dtype)
    nodes, sums = np.empty(_PAIRS_AT_ONCE, splits.dtype), np.empty(_PAIRS_AT_ONCE)
    for first in range(0, len(values), _PAIRS_AT_ONCE):
        count = min(_PAIRS_AT_ONCE, len(values) - first)
        _fill_bins(values[first : first + count], borders, bins)
        padded = (count + 127) // 128 * 128  # The rest of a vector loop would run one by one.
        sums[:] = 0
        for tree in range(tree_count):
            start, size = starts[tree], starts[tree + 1] - starts[tree]
            nodes[:] = 0
            # A split comes before its children, so one pass brings each pair to its leaf.
            for split in range(start, start + size):
                node, feature = kind(split - start), np.uint64(features[split])
                shift, last_left = splits[split, 0], splits[split, 1]
                left, right = splits[split, 2], splits[split, 3]
                for pair in range(padded):
                    child = left if kind(bins[feature, pair] + shift) <= last_left else right
                    # A child's number is above its parent's. So this needs no conditional store.
                    nodes[pair] = max(nodes[pair], child if nodes[pair] == node else kind(0))
            for pair in range(count):
                sums[pair] += leaf_values[np.uint64(start + tree - size + nodes[pair])]
            for number in range(len(stops)):
                for pair in range(count if stops[number] == tree + 1 else 0):
                    logits[number, first + pair] = sums[pair]
    return logits
