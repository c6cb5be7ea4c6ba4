"""Call a library as its own manual shows, with no code of the harness or of its plugins.

Usage, in the library's environment: python direct_script.py APPROACH SEED

It reads the files that `direct_libraries.py` wrote into the working folder, and writes scores.npz.
Every setting that is not given here is the library's default.
"""

import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

APPROACH, SEED, TOP = sys.argv[1], int(sys.argv[2]), 100
TRAIN, GOLD, TEST = (sparse.load_npz(f"{name}.npz") for name in ("train", "gold", "test"))


def matrix(rankings: Iterable[Iterable[tuple[int, float]]]) -> sparse.lil_matrix:
    scores = sparse.lil_matrix((TEST.shape[0], GOLD.shape[1]))
    for row, ranking in enumerate(rankings):
        for label, score in ranking:
            scores[row, label] = score
    return scores


def one_vs_rest() -> np.ndarray:
    from liblinear.liblinearutil import problem, train

    columns, documents = [], problem(np.ones(TRAIN.shape[0]), TRAIN.astype(float))
    for label in GOLD.T.toarray():
        np.ctypeslib.as_array(documents.y, label.shape)[:] = 2 * label - 1
        model = train(documents, "-s 1 -c 1 -B 1 -q")
        weights = np.ctypeslib.as_array(model.w, (TRAIN.shape[1] + 1,)) * model.get_labels()[0]
        weights[np.abs(weights) < 0.01] = 0
        columns.append(TEST @ weights[:-1] + weights[-1])
    return np.column_stack(columns)


def omikuji(**changes: int) -> sparse.lil_matrix:
    from omikuji import Model

    parameters = Model.default_hyper_param()
    for name, value in changes.items():
        setattr(parameters, name, value)
    model = Model.train_on_data("train.xmc", parameters)
    rows = (zip(row.indices, row.data, strict=True) for row in TEST)
    return matrix(model.predict(pairs, top_k=TOP) for pairs in rows)


def napkinxc() -> sparse.lil_matrix:
    from napkinxc.models import PLT

    model = PLT(f"plt-{SEED}", seed=SEED)
    model.fit(TRAIN, GOLD)
    return matrix(model.predict_proba(TEST, top_k=TOP))


def libmultilabel() -> np.ndarray:
    from libmultilabel import linear

    np.random.seed(SEED)
    return linear.predict_values(linear.train_tree(GOLD, TRAIN.astype(float), "-s 1 -B 1"), TEST)


def xr_linear() -> sparse.csr_matrix:
    for step, arguments in {
        "train": f"-x train.npz -y gold.npz -m model --seed {SEED}",
        "predict": f"-x test.npz -m model -o predicted.npz -k {TOP}",
    }.items():
        command = [sys.executable, "-m", f"pecos.xmc.xlinear.{step}", *arguments.split()]
        subprocess.run(command, check=True)
    return sparse.load_npz("predicted.npz")


def fasttext() -> sparse.lil_matrix:
    from fasttext import train_supervised

    tutorial = {"lr": 0.5, "epoch": 25, "wordNgrams": 2, "bucket": 200_000, "dim": 50}
    lines = Path("train.txt").read_text("utf-8").splitlines(keepends=True)
    Path("shuffled.txt").write_text(
        "".join(np.random.default_rng(SEED).permutation(lines)), "utf-8"
    )
    model = train_supervised("shuffled.txt", loss="ova", seed=SEED, thread=12, **tutorial)
    labels, scores = model.predict(Path("test.txt").read_text("utf-8").splitlines(), k=TOP)
    numbers = ([int(label.removeprefix("__label__")) for label in own] for own in labels)
    return matrix(map(zip, numbers, scores))


LIBRARIES: dict[str, Callable[[], Any]] = {
    "one_vs_rest": one_vs_rest,
    "parabel": omikuji,
    "bonsai": lambda: omikuji(cluster_k=100, cluster_balanced=False, max_depth=3),
    "napkinxc": napkinxc,
    "libmultilabel": libmultilabel,
    "xr_linear": xr_linear,
    "fasttext": fasttext,
}
sparse.save_npz("scores.npz", sparse.csr_matrix(LIBRARIES[APPROACH]()), compressed=False)
