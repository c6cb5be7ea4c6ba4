"""Score labels by beam search: on each level, only the best inner nodes are opened."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numba import njit
from numba.cpython.unsafe import numbers
from scipy import sparse

from approaches.label_tree.config import LabelTreeConfig
from approaches.label_tree.margins import child_margins, term_directory
from approaches.label_tree.tree import NO_LEAF, Classifiers, Tree
from harness import Context
from harness.text import stack_rows

# Callers do not pass an intrinsic's first argument, which numba's type hints do not know.
trailing_zeros: Callable[..., int] = numbers.trailing_zeros

# A classifier with the margin m puts the odds against its node at exp(-_STEEPNESS * m).
_STEEPNESS = 3
_LOWEST_MARGIN = np.float32(-20)  # A lower one would overflow float32.
# More would need fresh memory for each step, and fewer would read each node's weights more often.
_DOCUMENTS_AT_ONCE = 250

# Three arrays: a document's row, a node or label, and the loss of the path to it. That is the odds
# against each node, or its hinge loss, summed from the root. They are sorted by row, then by node.
_Paths = tuple[np.ndarray, np.ndarray, np.ndarray]


class TrainedTree:
    def __init__(self, tree: Tree, classifiers: Classifiers, term_count: int) -> None:
        self.tree, self.classifiers = tree, classifiers
        self._directory = term_directory(classifiers.first_term, classifiers.terms, term_count)
        self._first_group = np.searchsorted(classifiers.first_node, tree.first_child)

    def score(
        self, features: sparse.csr_array, config: LabelTreeConfig, context: Context
    ) -> sparse.csr_array:
        """Documents by labels: a score in (0, 1] for each label that the search reaches."""
        count, width, size = features.shape[0], len(context.labels), _DOCUMENTS_AT_ONCE
        pointers = features.indptr.astype(np.int64, copy=False)

        def search(start: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            own = pointers[start : start + size + 1], features.indices, features.data
            return self._search(own, config, width)

        return stack_rows(context.map_in_threads(search, range(0, count, size)), width)

    def _search(
        self, features: tuple[np.ndarray, ...], config: LabelTreeConfig, label_count: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The values, columns and row pointers of the scores."""
        first_child, count = self.tree.first_child, len(features[0]) - 1
        is_hinge, beam = config.path_score == "hinge", min(int(config.beam), len(first_child))
        opened = np.arange(count), np.zeros(count, np.int64), np.zeros(count, np.float32)
        model = first_child, self._first_group, tuple(self.classifiers), self._directory
        levels = []
        while len(opened[0]):
            margins = child_margins(opened[0], opened[1], features, *model)
            if is_hinge:
                losses = np.maximum(0, 1 - margins) ** 2
            else:
                losses = np.exp(-_STEEPNESS * np.maximum(margins, _LOWEST_MARGIN))
            opened, leaves = _descend(opened, losses, first_child, self.tree.label, beam, count)
            levels.append(leaves)
        sizes, labels, losses = map(np.concatenate, zip(*levels, strict=True))
        losses, labels, pointers = _by_label(sizes.reshape(-1, count), labels, losses, label_count)
        return np.exp(-losses) if is_hinge else 1 / (1 + losses), labels, pointers


@njit(nogil=True, cache=True)
def _descend(
    opened: _Paths,
    child_losses: np.ndarray,
    first_child: np.ndarray,
    label_of: np.ndarray,
    beam: int,
    count: int,
) -> tuple[_Paths, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The nodes to open next. And the leaves: their number in each row, labels and losses."""
    rows, nodes, losses = opened
    most = len(child_losses)
    next_rows, next_nodes = np.empty(most, np.int64), np.empty(most, np.int64)
    next_losses, leaf_losses = np.empty(most, np.float32), np.empty(most, np.float32)
    sizes, labels = np.zeros(count, np.int64), np.empty(most, np.int32)
    lowest = np.empty(beam, np.float32)
    place = leaves = row_start = end = 0
    for visit in range(len(rows)):
        row, leaves_before = rows[visit], leaves
        for child in range(first_child[nodes[visit]], first_child[nodes[visit] + 1]):
            loss = losses[visit] + child_losses[place]
            place += 1
            if label_of[child] == NO_LEAF:
                next_nodes[end], next_losses[end] = child, loss
                end += 1
            else:
                labels[leaves], leaf_losses[leaves] = label_of[child], loss
                leaves += 1
        sizes[row] += leaves - leaves_before
        if visit + 1 == len(rows) or rows[visit + 1] != row:
            if end - row_start > beam:
                _move_best_first(next_nodes[row_start:end], next_losses[row_start:end], lowest)
                end = row_start + beam
            next_rows[row_start:end], row_start = row, end
    best = next_rows[:end], next_nodes[:end], next_losses[:end]
    return best, (sizes, labels[:leaves], leaf_losses[:leaves])


@njit(nogil=True, cache=True)
def _move_best_first(nodes: np.ndarray, losses: np.ndarray, lowest: np.ndarray) -> None:
    """As many as `lowest` holds, in their order. The earlier node wins a tie."""
    lowest[:] = np.inf
    for loss in losses:
        if loss < lowest[-1]:
            place = len(lowest) - 1
            while place and loss < lowest[place - 1]:
                lowest[place] = lowest[place - 1]
                place -= 1
            lowest[place] = loss
    limit, ties, end = lowest[-1], 0, 0
    for loss in lowest:
        ties += loss == limit
    for place in range(len(losses)):
        if losses[place] < limit or (losses[place] == limit and ties):
            ties -= losses[place] == limit
            nodes[end], losses[end] = nodes[place], losses[place]
            end += 1


@njit(nogil=True, cache=True)
def _by_label(
    sizes: np.ndarray, labels: np.ndarray, losses: np.ndarray, label_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Join the levels into CSR arrays, with `sizes` as levels by rows."""
    places = np.zeros(len(sizes), np.int64)
    for level in range(1, len(sizes)):
        places[level] = places[level - 1] + sizes[level - 1].sum()
    # A bit for each label of a row. Reading the bits sorts the row.
    bits, loss_of = np.zeros(label_count // 64 + 1, np.uint64), np.empty(label_count, np.float32)
    new_labels, new_losses = np.empty_like(labels), np.empty_like(losses)
    pointers, end, one = np.zeros(sizes.shape[1] + 1, np.int64), 0, np.uint64(1)
    for row in range(sizes.shape[1]):
        for level in range(len(sizes)):
            for place in range(places[level], places[level] + sizes[level, row]):
                label = np.uint32(labels[place])
                bits[label >> 6] |= one << np.uint64(label & 63)
                loss_of[label] = losses[place]
            places[level] += sizes[level, row]
        for number in range(len(bits)):
            word = bits[number]
            while word:
                new_labels[end] = 64 * number + np.int64(trailing_zeros(word))
                new_losses[end] = loss_of[new_labels[end]]
                end += 1
                word &= word - one
            bits[number] = 0
        pointers[row + 1] = end
    return new_losses[:end], new_labels[:end], pointers
