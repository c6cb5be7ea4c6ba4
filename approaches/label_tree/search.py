"""Score labels by beam search: on each level, only the best inner nodes are opened."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from approaches.label_tree.config import LabelTreeConfig
from approaches.label_tree.tree import NO_LEAF, Classifiers, Tree
from harness import ranked_places, scores_at, top_k

# A classifier with the margin m puts the odds against its node at exp(-_STEEPNESS * m).
_STEEPNESS = 3
_LOWEST_MARGIN = -20  # A lower one would overflow float32.


class _Visits(NamedTuple):
    """Pairs of a document's row and a node, in the order of the rows."""

    rows: np.ndarray
    nodes: np.ndarray
    # The odds against each node, or its hinge loss, summed along its path from the root.
    losses: np.ndarray

    def where(self, kept: np.ndarray) -> _Visits:
        return _Visits(*(array[kept] for array in self))

    def matrix(self, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
        """The negated losses, so that higher is better."""
        pointers = np.searchsorted(self.rows, np.arange(shape[0] + 1)).astype(np.int32)
        return sparse.csr_array((-self.losses, columns, pointers), shape=shape)


def beam_search(
    tree: Tree,
    classifiers: Classifiers,
    features: sparse.csr_array,
    config: LabelTreeConfig,
    label_count: int,
) -> sparse.csr_array:
    """Documents by labels: a score in (0, 1] for each label that the search reaches."""
    count, levels, is_hinge = features.shape[0], [], config.path_score == "hinge"
    opened = _Visits(np.arange(count), np.zeros(count, np.int64), np.zeros(count, np.float32))
    while len(opened.rows):
        children = _open(opened, tree, classifiers, features, is_hinge)
        is_leaf = tree.label[children.nodes] != NO_LEAF
        leaves, inner = children.where(is_leaf), children.where(~is_leaf)
        levels.append(
            leaves.matrix(tree.label[leaves.nodes].astype(np.int32), (count, label_count))
        )
        candidates = inner.matrix(inner.nodes, (count, len(tree.label)))
        rows, nodes, _ = ranked_places(top_k(candidates, min(int(config.beam), len(inner.nodes))))
        opened = _Visits(rows, nodes, -scores_at(candidates, rows, nodes))
    # Each label is on one level. Side by side, and not added, the levels keep their stored zeros.
    joined = sparse.hstack(levels, format="csr")
    values = np.exp(joined.data) if is_hinge else 1 / (1 - joined.data)
    scores = sparse.csr_array(
        (values, joined.indices % label_count, joined.indptr), (count, label_count)
    )
    scores.sort_indices()
    return scores


def _open(
    visits: _Visits,
    tree: Tree,
    classifiers: Classifiers,
    features: sparse.csr_array,
    is_hinge: bool,
) -> _Visits:
    """The children of each visited node."""
    sizes = tree.first_child[visits.nodes + 1] - tree.first_child[visits.nodes]
    starts = sizes.cumsum() - sizes
    shifts = starts - tree.first_child[visits.nodes]  # From a child's number to its place here.
    children = (np.arange(sizes.sum()) - np.repeat(shifts, sizes)).astype(np.int32)
    margins, by_node = classifiers.intercepts[children], np.argsort(visits.nodes)
    nodes, first_visits = np.unique(visits.nodes[by_node], return_index=True)
    _add_products(
        margins,
        np.searchsorted(classifiers.first_node, tree.first_child[nodes]),
        np.searchsorted(classifiers.first_node, tree.first_child[nodes + 1]),
        np.append(first_visits, len(by_node)),
        visits.rows[by_node],
        shifts[by_node],
        (features.indptr, features.indices, features.data, features.shape[1]),
        tuple(classifiers),
    )
    if is_hinge:
        losses = np.maximum(0, 1 - margins) ** 2
    else:
        losses = np.exp(-_STEEPNESS * margins.clip(_LOWEST_MARGIN))
    return _Visits(
        np.repeat(visits.rows, sizes), children, np.repeat(visits.losses, sizes) + losses
    )


@njit(nogil=True, cache=True)
def _add_products(
    margins: np.ndarray,
    first_groups: np.ndarray,
    end_groups: np.ndarray,
    first_visits: np.ndarray,
    rows: np.ndarray,
    shifts: np.ndarray,
    features: tuple[np.ndarray, np.ndarray, np.ndarray, int],
    classifiers: tuple[np.ndarray, ...],
) -> None:
    """Go node by node, so that a node's weights are read once for all its documents."""
    pointers, columns, values, width = features
    first_node, first_term, first_entry, terms, term_ends, nodes, weights, _ = classifiers
    entry_ranges = np.zeros((width, 2), np.uint32)
    for parent in range(len(first_groups)):
        for group in range(first_groups[parent], end_groups[parent]):
            own_nodes, own_weights = nodes[first_entry[group] :], weights[first_entry[group] :]
            own_terms, start = terms[first_term[group] : first_term[group + 1]], np.uint32(0)
            for place, term in enumerate(own_terms):
                entry_ranges[term, 0] = start
                entry_ranges[term, 1] = start = term_ends[first_term[group] + place]
            for visit in range(first_visits[parent], first_visits[parent + 1]):
                own_margins = margins[shifts[visit] + first_node[group] :]
                for place in range(pointers[rows[visit]], pointers[rows[visit] + 1]):
                    column, value = columns[place], values[place]
                    for entry in range(entry_ranges[column, 0], entry_ranges[column, 1]):
                        own_margins[own_nodes[entry]] += value * own_weights[entry]
            for term in own_terms:
                entry_ranges[term, 0] = entry_ranges[term, 1] = 0
