"""Train each node's classifier, on the documents that reach its parent."""

from __future__ import annotations

import math
import threading
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from approaches.label_tree.config import LabelTreeConfig
from approaches.label_tree.lanes import LANES, zero_rows_in
from approaches.label_tree.matrices import LocalMatrix
from approaches.label_tree.solver import train_block
from approaches.label_tree.tree import NO_LEAF, Classifiers, Tree
from harness import Context

_LARGEST_GROUP = 256  # A node's place in its group is one byte.
# A family that holds more than this share of all work is cut up, so that threads can share it.
_LARGEST_SHARE = 1 / 32


class _Group(NamedTuple):
    """Consecutive siblings, which are trained as one task."""

    parent: int
    first: int
    end: int
    cost: float


def _documents_of_nodes(tree: Tree, gold: sparse.csr_array) -> sparse.csr_array:
    """Nodes by documents, with an entry where the document has a label under the node."""
    parents, nodes = tree.parents, np.flatnonzero(tree.label != NO_LEAF)
    labels, places = tree.label[nodes], []
    while len(nodes):
        places.append((nodes, labels))
        is_below_root = parents[nodes] > 0
        nodes, labels = parents[nodes][is_below_root], labels[is_below_root]
    rows, columns = (np.concatenate(arrays) for arrays in zip(*places, strict=True))
    shape = (len(parents), gold.shape[1])
    below = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
    every_document = sparse.csr_array(np.ones((1, gold.shape[0]), np.float32))
    reached = sparse.vstack([every_document, (below @ gold.T.tocsr())[1:]], format="csr")
    reached.sort_indices()
    return reached


def _groups(tree: Tree, reached: sparse.csr_array, features: sparse.csr_array) -> list[_Group]:
    blocks = np.ceil(np.diff(tree.first_child) / LANES)
    block_costs = reached.sign() @ (np.diff(features.indptr) + 20.0)
    limit, groups = _LARGEST_SHARE * np.sum(blocks * block_costs), []
    for parent in np.flatnonzero(blocks).tolist():
        size = min(_LARGEST_GROUP, LANES * math.ceil(limit / block_costs[parent]))
        for first in range(tree.first_child[parent], tree.first_child[parent + 1], size):
            end = min(first + size, tree.first_child[parent + 1])
            cost = math.ceil((end - first) / LANES) * block_costs[parent]
            groups.append(_Group(parent, first, end, cost))
    return groups


def training_work(tree: Tree, features: sparse.csr_array, gold: sparse.csr_array) -> float:
    """About how many feature values one pass of the solver reads, over all nodes."""
    return sum(group.cost for group in _groups(tree, _documents_of_nodes(tree, gold), features))


def train_classifiers(
    tree: Tree,
    features: sparse.csr_array,
    gold: sparse.csr_array,
    config: LabelTreeConfig,
    context: Context,
) -> Classifiers:
    reached = _documents_of_nodes(tree, gold)
    groups = _groups(tree, reached, features)
    smallest = float(config.smallest_weight)
    # `Tfidf` gives each row the length 1.
    squared_lengths = (np.diff(features.indptr) > 0).astype(np.float32)

    # Each thread keeps one large array. numpy asks the system for large pages, as numba does not,
    # and those make the solver's scattered reads faster. Only the part that is used costs memory.
    of_thread, weights_size = threading.local(), (features.shape[1] + 2) * LANES

    def train_group(group: _Group) -> tuple[np.ndarray, ...]:
        if not hasattr(of_thread, "room"):
            of_thread.room = np.empty(weights_size + 2 * features.nnz, np.uint32)
        for_weights, for_features = np.split(of_thread.room, [weights_size])
        rows = reached.indices[reached.indptr[group.parent] : reached.indptr[group.parent + 1]]
        local, blocks, intercepts = LocalMatrix.of(features, rows, for_features), [], []
        own_lengths = squared_lengths[rows]
        for first in range(group.first, group.end, LANES):
            pointers = reached.indptr[first : min(first + LANES, group.end) + 1]
            weights = zero_rows_in(for_weights.view(np.float32), len(local.columns) + 1)
            train_block(
                local.pointers,
                local.terms,
                local.values,
                weights,
                own_lengths,
                _signs(rows, pointers, reached.indices),
                float(config.cost),
                config.bias,
                config.tolerance,
                config.passes,
                (context.seed * 1_000_003 + first) % 2**32,
            )
            blocks.append(_large_entries(weights[:-1], smallest, first - group.first))
            intercepts.append(weights[-1, : len(pointers) - 1].copy())
        terms, nodes, values = (np.concatenate(arrays) for arrays in zip(*blocks, strict=True))
        return *_by_term(terms, nodes, values, local.columns), np.concatenate(intercepts)

    costs = [group.cost for group in groups]
    trained = context.map_in_threads(train_group, groups, "Training classifiers", costs)
    terms, term_ends, nodes, weights, intercepts = zip(*trained, strict=True)
    return Classifiers(
        np.array([*(group.first for group in groups), len(tree.label)]),
        np.cumsum([0, *map(len, terms)]),
        np.cumsum([0, *map(len, nodes)]),
        np.concatenate(terms),
        np.concatenate(term_ends),
        np.concatenate(nodes),
        np.concatenate(weights),
        np.concatenate([np.zeros(1, np.float32), *intercepts]),
    )


@njit(nogil=True, cache=True)
def _signs(rows: np.ndarray, pointers: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """Rows by LANES: +1 where the row is among a node's documents. Both are in rising order."""
    signs = np.zeros((len(rows), LANES), np.int8)
    for lane in range(len(pointers) - 1):
        entry = pointers[lane]
        for place, row in enumerate(rows):
            is_positive = entry < pointers[lane + 1] and documents[entry] == row
            signs[place, lane] = 1 if is_positive else -1
            entry += is_positive
    return signs


@njit(nogil=True, cache=True)
def _large_entries(
    weights: np.ndarray, smallest: float, first_node: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The term, node and value of each weight that is worth keeping."""
    flat, floor, count = weights.reshape(weights.size), np.float32(smallest), 0
    for place in range(len(flat)):
        count += abs(flat[place]) > floor
    places, end = np.empty(count + 1, np.int64), 0
    for place in range(len(flat)):
        places[end] = place
        end += abs(flat[place]) > floor
    terms, nodes = np.empty(count, np.int32), np.empty(count, np.uint8)
    values = np.empty(count, np.float32)
    for entry in range(count):
        place = places[entry]
        terms[entry], nodes[entry] = place // LANES, first_node + place % LANES
        values[entry] = flat[place]
    return terms, nodes, values


@njit(nogil=True, cache=True)
def _by_term(
    terms: np.ndarray, nodes: np.ndarray, weights: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Sort a group's entries by term, into the four arrays that `Classifiers` has for them."""
    counts = np.zeros(len(columns), np.uint32)
    for term in terms:
        counts[term] += 1
    used_columns, ends = np.empty_like(columns), np.empty_like(counts)
    next_place, used, end = np.empty_like(counts), 0, 0
    for term in range(len(columns)):
        next_place[term] = end
        end += counts[term]
        used_columns[used], ends[used] = columns[term], end
        used += counts[term] > 0
    sorted_nodes, sorted_weights = np.empty_like(nodes), np.empty_like(weights)
    for entry, term in enumerate(terms):
        place = next_place[term]
        sorted_nodes[place], sorted_weights[place] = nodes[entry], weights[entry]
        next_place[term] += 1
    return used_columns[:used].copy(), ends[:used].copy(), sorted_nodes, sorted_weights
