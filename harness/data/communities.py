"""Louvain's communities (Blondel et al., 2008). networkx takes minutes for a million edges."""

from __future__ import annotations

import numpy as np
from numba import njit
from scipy import sparse

# A round of moves that adds less modularity than this is the last of its level.
_LEAST_GAIN = 1e-5
_MOST_ROUNDS = 30


def louvain(graph: sparse.csr_array) -> np.ndarray:
    """The number of each node's community, in a symmetric matrix of weights. The seed is fixed."""
    rng, community_of = np.random.default_rng(0), np.arange(graph.shape[0])
    while graph.nnz:
        nodes = graph.shape[0]
        moved = _move_nodes(
            np.require(graph.indptr, np.int64),
            np.require(graph.indices, np.int32),
            np.require(graph.data, np.float32),
            np.require(graph.sum(axis=1), float),
            rng.permutation(nodes),
        )
        used, merged = np.unique(moved, return_inverse=True)
        if len(used) == nodes:
            break
        community_of = merged[community_of]
        # With 64-bit places here, SciPy would copy the graph's places to 64 bits.
        places = merged.astype(np.int32), np.arange(nodes + 1, dtype=np.int32)
        members = sparse.csr_array((np.ones(nodes, np.float32), *places))
        graph = sparse.csr_array(members.T) @ (graph @ members)
    return community_of


@njit(nogil=True, cache=True)
def _move_nodes(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    degrees: np.ndarray,
    order: np.ndarray,
) -> np.ndarray:
    """Move each node in turn to the neighbouring community where it adds the most modularity."""
    total, community_degrees = degrees.sum(), degrees.copy()
    community_of, linked = np.arange(len(order)), np.arange(len(order))
    links = np.zeros(len(order))  # From the current node to each community in `linked`.
    for _ in range(_MOST_ROUNDS):
        gained = 0.0
        for node in order:
            count = 0
            for edge in range(starts[node], starts[node + 1]):
                if neighbours[edge] != node:
                    community = community_of[neighbours[edge]]
                    if links[community] == 0:
                        linked[count] = community
                        count += 1
                    links[community] += weights[edge]
            best, share = community_of[node], degrees[node] / total
            community_degrees[best] -= degrees[node]
            best_gain = staying = links[best] - share * community_degrees[best]
            for community in linked[:count]:
                gain = links[community] - share * community_degrees[community]
                if gain > best_gain:
                    best, best_gain = community, gain
                links[community] = 0
            community_of[node] = best
            community_degrees[best] += degrees[node]
            gained += 2 * (best_gain - staying) / total
        if gained < _LEAST_GAIN:
            break
    return community_of
