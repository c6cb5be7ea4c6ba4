"""The shape of a label tree, and the classifiers of its nodes, in flat arrays."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from approaches.label_tree.array_file import load_arrays, save_arrays

NO_LEAF = -1


class Tree(NamedTuple):
    """Node 0 is the root. Node n has the children `first_child[n]` up to `first_child[n + 1]`."""

    first_child: np.ndarray
    # The label of each node, or NO_LEAF for an inner one.
    label: np.ndarray

    @property
    def parents(self) -> np.ndarray:
        """The parent of each node, with -1 for the root."""
        return np.concatenate(
            [[-1], np.repeat(np.arange(len(self.label)), np.diff(self.first_child))]
        )


class Classifiers(NamedTuple):
    """The weights of every node but the root, in groups of consecutive siblings.

    Each group is a CSR matrix of its own terms by its nodes.
    """

    # By group, with the end as the last item: its first node, first term and first entry.
    first_node: np.ndarray
    first_term: np.ndarray
    first_entry: np.ndarray
    # By term: its feature column, and the end of its entries, counted from the group's first.
    terms: np.ndarray
    term_ends: np.ndarray
    # By entry: the node, counted from the group's first, and the weight.
    nodes: np.ndarray
    weights: np.ndarray
    # By node.
    intercepts: np.ndarray


def save_tree(path: Path, tree: Tree, classifiers: Classifiers) -> None:
    save_arrays(path, tree._asdict() | classifiers._asdict())


def load_tree(path: Path, term_count: int, label_count: int) -> tuple[Tree, Classifiers]:
    first_child, label, *others = load_arrays(path, Tree._fields + Classifiers._fields)
    tree, classifiers = Tree(first_child, label), Classifiers(*others)
    # Compiled code trusts every index, so a wrong one would crash the process.
    if not (_is_tree(tree, label_count) and _fits_tree(classifiers, tree, term_count)):
        raise ValueError(f"the arrays in {path.name} do not fit together")
    return tree, classifiers


def _runs_from(offsets: np.ndarray, first: int, last: int) -> bool:
    return offsets[0] == first and offsets[-1] == last and bool(np.all(offsets[1:] >= offsets[:-1]))


def _is_tree(tree: Tree, label_count: int) -> bool:
    count = len(tree.label)
    return (
        len(tree.first_child) == count + 1
        and _runs_from(tree.first_child, 1, count)
        and bool(np.all(tree.first_child[:-1] > np.arange(count)))
        and NO_LEAF <= tree.label.min() <= tree.label.max() < label_count
    )


def _fits_tree(classifiers: Classifiers, tree: Tree, term_count: int) -> bool:
    first_node, first_term, first_entry, terms, term_ends, nodes, weights, intercepts = classifiers
    if not (
        len(first_node) == len(first_term) == len(first_entry)
        and (len(terms), len(nodes), len(tree.label))
        == tuple(map(len, (term_ends, weights, intercepts)))
        and term_ends.dtype == np.uint32
        and nodes.dtype == np.uint8
        and _runs_from(first_node, 1, len(tree.label))
        and _runs_from(first_term, 0, len(terms))
        and _runs_from(first_entry, 0, len(nodes))
        and np.isin(tree.first_child, first_node).all()
        and (not len(terms) or 0 <= terms.min() <= terms.max() < term_count)
    ):
        return False
    for group, size in enumerate(np.diff(first_node)):
        own_nodes = nodes[first_entry[group] : first_entry[group + 1]]
        own_ends = term_ends[first_term[group] : first_term[group + 1]]
        if own_nodes.max(initial=0) >= size or own_ends.max(initial=0) > len(own_nodes):
            return False
    return True
