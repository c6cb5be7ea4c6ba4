"""The calls into napkinXC: clustering labels, and training the classifiers under one node.

Its own `fit` differs from run to run, because its threads share the C library's random numbers.
So each node is trained on one thread, seeded, and the nodes are spread over processes.
"""

from __future__ import annotations

import ctypes
import struct
import sys
import tempfile
from pathlib import Path

import numpy as np
from napkinxc.models import BR, PLT
from scipy import sparse

from harness import HarnessError

# In napkinXC's weight vectors, place 0 is unused and place 1 is the bias.
_BIAS, _FIRST_FEATURE = 1, 2
_CERTAIN = 10.0


def cluster_labels(
    features: sparse.csr_array, gold: sparse.csr_array, arity: int, leaves: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The parent of each node (-1 for the root) and the leaf of each label."""
    with tempfile.TemporaryDirectory() as folder:
        tree = PLT(folder, arity=arity, max_leaves=leaves, seed=seed, threads=1)
        tree.build_tree(_legacy(features), _legacy(gold))
        parent, node, label = np.array(tree.get_tree_structure()).T
    return parent[np.argsort(node)], node[label >= 0][np.argsort(label[label >= 0])]


def train_children(
    features: sparse.csr_array,
    rows: np.ndarray,
    targets: sparse.csr_array,
    cost: float,
    smallest_weight: float,
    seed: int,
) -> tuple[sparse.csr_array, np.ndarray]:
    """A squared-hinge classifier for each column of `targets`: weights by row, and biases."""
    local = features[rows]
    # Renumbering the terms that occur keeps the solver's vector in the processor's cache.
    occurs = np.bincount(local.indices, minlength=features.shape[1]) > 0
    terms, numbers = np.flatnonzero(occurs), occurs.cumsum(dtype=np.int32) - 1
    shape = (len(rows), max(len(terms), 1))
    local = sparse.csr_array((local.data, numbers[local.indices], local.indptr), shape=shape)
    if sys.platform != "win32":  # There each new thread starts from the same random state.
        ctypes.CDLL(None).srand(seed)
    with tempfile.TemporaryDirectory() as folder:
        BR(
            folder,
            loss="squaredHinge",
            liblinear_c=cost,
            weights_threshold=smallest_weight,
            norm=False,
            threads=1,
        ).fit(_legacy(local), _legacy(targets))
        try:
            weights, biases = read_weights(Path(folder, "weights.bin"), shape[1])
        except (struct.error, ValueError):  # napkinXC does not check its writes.
            raise HarnessError(
                f"A file in {tempfile.gettempdir()} was cut short, so that disk is probably full. "
                "Free some space, or set TMPDIR."
            ) from None
    shape = (len(biases), features.shape[1])
    columns = terms[weights.indices].astype(np.int32)
    return sparse.csr_array((weights.data, columns, weights.indptr), shape=shape), biases


def _legacy(matrix: sparse.csr_array) -> sparse.csr_matrix:
    return sparse.csr_matrix(matrix, dtype=np.float32)


def read_weights(path: Path, width: int) -> tuple[sparse.csr_array, np.ndarray]:
    """Read napkinXC 0.7.2's classifiers, which its Python interface does not hand out.

    As one matrix they score every label faster than its tree search finds the best hundred.
    """
    with path.open("rb") as file:

        def read(layout: str) -> tuple[int, ...]:
            return struct.unpack(layout, file.read(struct.calcsize(layout)))

        rows, biases = [], []
        for _ in range(read("=i")[0]):
            classes, first_class, _loss = read("=iii")
            vector = np.zeros(_FIRST_FEATURE + width + 1, np.float32)
            if classes < 2:
                vector[_BIAS] = _CERTAIN
            else:
                *_, size, stored, is_sparse = read("=QQQQ?")
                if is_sparse:
                    pairs = np.frombuffer(file.read(8 * stored), "i4,f4")
                    vector[pairs["f0"]] = pairs["f1"]
                else:
                    vector[:size] = np.frombuffer(file.read(4 * size), "f4")
                read("=?")  # Whether gradients follow. Only online training saves them.
            vector *= 1 if first_class else -1
            biases.append(vector[_BIAS])
            rows.append(sparse.csr_array(vector[None, _FIRST_FEATURE : _FIRST_FEATURE + width]))
    return sparse.vstack(rows, format="csr"), np.array(biases)
