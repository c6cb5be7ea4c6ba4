"""The label-tree libraries that `tree_speed.py` runs, each with several settings.

"defaults" are the library's own. "wide" has the settings with the best quality that we know of: a
wide, shallow tree as in Bonsai, with the squared hinge. "few passes" is the fastest sound setting
that we know of: it also copies `label_tree`'s early stop, as far as the library's options allow.
"""

import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import harness

RANKED = 5  # All that the reported metrics need, and the least work for a library.
# From training features, their gold labels and further features to the scores of those.
Peer = Callable[..., sparse.csr_array]


def _matrix(rankings: Iterable[list[tuple[int, float]]], labels: int) -> sparse.csr_array:
    rows = list(rankings)
    columns, scores = zip(*(entry for row in rows for entry in row), strict=True)
    pointers = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((scores, columns, pointers), shape=(len(rows), labels))


def napkinxc(
    train: sparse.csr_matrix,
    gold: sparse.csr_matrix,
    test: sparse.csr_matrix,
    ranked: int = RANKED,
    **settings: Any,
) -> sparse.csr_array:
    from napkinxc.models import PLT

    with tempfile.TemporaryDirectory() as folder:
        model = PLT(folder, **settings)
        model.fit(train, gold)
        return _matrix(model.predict_proba(test, top_k=ranked), gold.shape[1])


def omikuji(
    train: sparse.csr_matrix,
    gold: sparse.csr_matrix,
    test: sparse.csr_matrix,
    ranked: int = RANKED,
    **settings: Any,
) -> sparse.csr_array:
    from concurrent.futures import ThreadPoolExecutor

    from omikuji import Model

    parameters = Model.default_hyper_param()
    for name, value in settings.items():
        setattr(parameters, name, value)
    with tempfile.NamedTemporaryFile() as file:  # It trains from a file only.
        file.write(b"%d %d %d\n" % (*train.shape, gold.shape[1]))
        dump_svmlight_file(train, gold, file, multilabel=True)
        file.flush()
        model = Model.train_on_data(file.name, parameters)
    model.densify_weights()  # As its command line does before it predicts.

    def predict(row: int) -> list[tuple[int, float]]:
        own = slice(test.indptr[row], test.indptr[row + 1])
        pairs = zip(test.indices[own].tolist(), test.data[own].tolist(), strict=True)
        return model.predict(pairs, top_k=ranked)

    with ThreadPoolExecutor() as pool:
        return _matrix(pool.map(predict, range(test.shape[0])), gold.shape[1])


def libmultilabel(
    train: sparse.csr_matrix,
    gold: sparse.csr_matrix,
    test: sparse.csr_matrix,
    ranked: int = RANKED,
    options: str = "",
) -> sparse.csr_array:
    from libmultilabel.linear import train_tree

    model = train_tree(gold, train.astype(np.float64), options, verbose=False)
    batches = (model.predict_values(test[n : n + 1000]) for n in range(0, test.shape[0], 1000))
    return sparse.vstack([harness.best_scores(batch, ranked) for batch in batches], format="csr")


_NAPKIN_WIDE: dict[str, Any] = {"loss": "squaredHinge", "liblinear_c": 2, "arity": 64, "bias": 0.15}
_NAPKIN_FAST: dict[str, Any] = {"arity": 16, "liblinear_max_iter": 4, "kmeans_eps": 0.01}
_OMIKUJI_WIDE: dict[str, Any] = {
    "cluster_k": 100,
    "cluster_balanced": False,
    "max_depth": 3,
    "cluster_eps": 0.01,
}
_OMIKUJI_FAST: dict[str, Any] = {"n_trees": 1, "linear_max_iter": 4, "cluster_eps": 0.01}

PEERS: dict[str, Peer] = {
    "napkinXC, defaults": napkinxc,
    "napkinXC, wide": partial(napkinxc, **_NAPKIN_WIDE),
    "napkinXC, few passes": partial(napkinxc, **_NAPKIN_WIDE | _NAPKIN_FAST),
    "Omikuji, defaults": omikuji,
    "Omikuji, wide": partial(omikuji, **_OMIKUJI_WIDE),
    "Omikuji, few passes": partial(omikuji, **_OMIKUJI_FAST),
    "LibMultiLabel, defaults": libmultilabel,
    "LibMultiLabel, wide": partial(libmultilabel, options="-s 1 -B 0.15 -c 2"),
}
