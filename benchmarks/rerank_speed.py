"""A cold run of rerank: its seconds by piece, and its scoring rate beside label_tree's.

Usage: python benchmarks/rerank_speed.py [--dataset D] [--recipe R] [--sample N] [--results FOLDER]

Both are ordinary runs that reuse no cached fold. With --results they are kept there, in place of
any earlier run with the same settings.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from typing import Any

import harness
from approaches.rerank import Rerank, approach, folds
from approaches.rerank.first_stage import FirstStage
from approaches.rerank.network import ListNetwork
from harness.reports.formats.markdown import markdown
from harness.reports.tables.table import Table, percent
from harness.store.records import RunRecord
from harness.system.hardware import keep_freed_memory

# None of these functions calls another.
PIECES: dict[str, list[tuple[Any, str]]] = {
    "Choosing settings": [(Rerank, "choose")],
    "Fitting the sources": [(approach, "fit_sources"), (folds, "fit_sources")],
    "Fitting the families": [(FirstStage, "fit")],
    "Features of the folds and of validation": [(FirstStage, "describe_all")],
    "Boosting": [(approach, "train_trees")],
    "Training the network": [(Rerank, "_training_shortlists"), (ListNetwork, "fit")],
    "Scoring validation and test": [(Rerank, "score")],
}
WARM_UP = ["sample.train=300", "sample.validation=100", "sample.test=100", "ranking=learned"]
WARM_UP += ["folds=2", "held_out_folds=1", "boosting.trees=2", "network.top=4"]


def time_calls(owner: Any, name: str, piece: str, seconds: dict[str, float]) -> None:
    function = getattr(owner, name)

    def timed(*arguments: Any) -> Any:
        started = time.perf_counter()
        result = function(*arguments)
        seconds[piece] += time.perf_counter() - started
        return result

    setattr(owner, name, timed)


def compile_loops(dataset: str, recipe: str | None, scratch: str) -> None:
    """numba compiles once for each installation. Another process leaves nothing else warm."""
    command = [sys.executable, "-m", "harness", "run", "--approach", "rerank", "--force"]
    command += ["--dataset", dataset, "--results", scratch, "--no-mlflow"]
    command += ["--recipe", recipe] if recipe else []
    command += [part for change in WARM_UP for part in ("--set", change)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def costs(run: harness.Run) -> list[str]:
    record = run.record
    assert isinstance(record, RunRecord)
    assert record.peak_memory_bytes is not None
    assert record.model_bytes is not None
    return [
        record.approach,
        f"{record.seconds:.0f}",
        f"{record.test_documents_per_second:,.0f}",
        f"{record.peak_memory_bytes / 1e9:.1f}",
        f"{record.model_bytes / 1e6:,.0f}",
        percent(run.metrics[record.headline]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="eurlex57k")
    parser.add_argument("--recipe", help="of rerank")
    parser.add_argument("--sample", type=int)
    parser.add_argument("--results", help="a folder that keeps the two runs")
    options = parser.parse_args()
    keep_freed_memory()
    seconds = dict.fromkeys(PIECES, 0.0)
    for piece, functions in PIECES.items():
        for owner, name in functions:
            time_calls(owner, name, piece, seconds)
    with tempfile.TemporaryDirectory() as scratch:
        compile_loops(options.dataset, options.recipe, scratch)
        shared = {"dataset": options.dataset, "sample": options.sample, "mlflow": False}
        shared |= {"results": options.results or scratch, "force": True}
        tree = harness.run("label_tree", **shared)  # First, or it would count rerank's memory.
        ours = harness.run("rerank", recipe=options.recipe, **shared)
        rows, headline = [costs(ours), costs(tree)], ours.record.headline
    titles = ["Approach", "Seconds", "Documents a second", "Memory, GB", "Model, MB", headline]
    print(markdown(Table(titles, rows)), end="\n\n")
    seconds["The rest"] = float(rows[0][1]) - sum(seconds.values())
    rows = [[piece, f"{own:.0f}"] for piece, own in seconds.items()]
    print(markdown(Table(["Piece of rerank", "Seconds"], rows)))


if __name__ == "__main__":
    main()
