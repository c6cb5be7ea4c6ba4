"""Check that each sparse plugin gives the figures that its library gives when called directly.

Usage: python benchmarks/direct_libraries.py [APPROACH...] [--dataset D] [--seeds N]

Both sides get the same features, or for fastText the same words. `direct_script.py` makes the
direct calls.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

import harness
from approaches.fasttext.supervised import Fasttext, FasttextConfig
from harness import Dataset
from harness.plugins.registry import load_approach
from harness.reports.tables.table import percent
from harness.runs.plan import make_plan
from harness.runs.request import Request
from harness.text import Tfidf, TfidfLibraryConfig

APPROACHES = ("one_vs_rest", "parabel", "bonsai", "napkinxc", "libmultilabel", "xr_linear")
METRIC = "nDCG@5"
# Named here, so that no plugin chooses other features than the direct calls get.
FEATURES = {
    "features": [{"fields": ["content"]}, {"fields": ["title"], "weight": 0.8, "min_documents": 2}]
}


def write_inputs(folder: Path, data: Dataset, seen: np.ndarray) -> None:
    train, test = data.splits["train"], data.splits["test"]
    config = make_plan(Request.of("xr_linear", overrides=FEATURES), data).settings.config
    assert isinstance(config, TfidfLibraryConfig) and isinstance(config.features, tuple)
    tfidf = Tfidf.fit(config.features, train.documents)
    features, gold = tfidf.transform(train.documents), train.gold[:, seen].astype(np.float32)
    matrices = {"train": features, "gold": gold, "test": tfidf.transform(test.documents)}
    for name, matrix in matrices.items():
        sparse.save_npz(folder / name, sparse.csr_matrix(matrix), compressed=False)
    with (folder / "train.xmc").open("wb") as file:
        file.write(b"%d %d %d\n" % (*features.shape, len(seen)))
        dump_svmlight_file(sparse.csr_matrix(features), gold.toarray(), file, multilabel=True)
    words = Fasttext(FasttextConfig(), harness.Context(data.labels)).inputs
    labels = ("".join(f"__label__{column} " for column in row) for row in gold.tolil().rows)
    lines = {
        "train": map(str.__add__, labels, words(train.documents)),
        "test": words(test.documents),
    }
    for name, own in lines.items():
        (folder / f"{name}.txt").write_text("".join(f"{line}\n" for line in own), "utf-8")


def directly(
    approach: str, seed: int, folder: Path, data: Dataset, seen: np.ndarray
) -> float | None:
    environment, gold = load_approach(approach).info.environment, data.splits["test"].gold
    assert environment
    script = Path(__file__).with_name("direct_script.py").resolve()
    command = [str(part) for part in (environment.python, "-I", script, approach, seed)]
    subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
    found = sparse.load_npz(folder / "scores.npz")
    scores = sparse.csr_array((found.data, seen[found.indices], found.indptr), shape=gold.shape)
    return harness.ranking_metrics(scores, gold, k=[5])[METRIC]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("approaches", nargs="*", default=[*APPROACHES, "fasttext"])
    parser.add_argument("--dataset", default="cve-libraries")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    data = harness.load_dataset(options.dataset)
    seen, seeds = np.flatnonzero(data.splits["train"].label_counts), range(options.seeds)
    print(f"Test {METRIC} for each seed.\n\n| Approach | Plugin | Direct |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(folder := Path(scratch), data, seen)
        for approach in options.approaches:
            runs = [
                harness.run(
                    approach,
                    dataset=data,
                    overrides=FEATURES if approach in APPROACHES else {},
                    seed=seed,
                    results=folder / "runs",
                    mlflow=False,
                )
                for seed in seeds
            ]
            plugin = ", ".join(percent(run.metrics[METRIC]) for run in runs)
            direct = ", ".join(percent(directly(approach, n, folder, data, seen)) for n in seeds)
            print(f"| `{approach}` | {plugin} | {direct} |", flush=True)


if __name__ == "__main__":
    main()
