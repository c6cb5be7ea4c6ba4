"""Time, memory and disk space of whole commands on large synthetic corpora.

Usage: python benchmarks/scale.py [runs|million|rerank|evaluate]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from synthetic import write_corpus, write_predictions, write_titles

from harness.reports.tables.table import percent
from harness.store.folders import readable_runs

LARGE = 300_000  # Documents, and labels.


def measure(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak memory in GB of a `harness` command."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "harness", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed.")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def runs(scratch: Path) -> None:
    folders = {}
    for size in (1000, LARGE // 10, LARGE):
        sizes = {"train": size * 8 // 10, "dev": size // 10, "test": size // 10}
        folders[size] = write_corpus(scratch / str(size), sizes, size)
    print("| | Documents and labels | Seconds | Times the smaller | Memory, GB | Run folder, GB |")
    print("| --- " * 6 + "|")
    for approach in ("knn", "label_tree"):
        seconds = {}
        for size, folder in folders.items():
            results = scratch / f"{approach}-{size}"
            options = ("--dataset", folder, "--results", results, "--no-mlflow")
            seconds[size], memory = measure("run", "--approach", approach, *options)
            disk = sum(path.stat().st_size for path in results.rglob("*")) / 1e9
            if size > 1000:  # The smallest run only has numba compile.
                ratio = seconds[size] / seconds[LARGE // 10]
                cells = f"{seconds[size]:.0f} | {ratio:.1f} | {memory:.1f} | {disk:.2f}"
                print(f"| `{approach}` | {size:,} | {cells} |", flush=True)


def million(scratch: Path) -> None:
    sizes, labels = {"train": 1_000_000, "dev": 10_000, "test": 50_000}, 1_000_000
    folder, results = write_corpus(scratch / "million", sizes, labels), scratch / "results"
    options = ("--dataset", folder, "--results", results, "--no-mlflow")
    seconds, memory = measure("run", "--approach", "label_tree", *options)
    [run] = readable_runs(results)
    record = run.require_model()
    counts = f"{record.label_count:,} labels, {record.train_documents:,} documents"
    model = record.model_bytes or 0
    print(f"\n{counts}: {seconds:.0f} s, {memory:.1f} GB, model {model / 1e9:.2f} GB")


def rerank(scratch: Path) -> None:
    """600,000 training titles. Samples of the other two splits keep the scoring short."""
    folder = write_titles(scratch / "titles", 750_000)
    print("\n| | Seconds | Memory, GB | Model, GB | RP@5 |\n" + "| --- " * 5 + "|")
    for approach in ("label_tree", "rerank"):
        results = scratch / approach
        options = ("--dataset", folder, "--results", results, "--no-mlflow")
        samples = ("--set", "sample.validation=10000", "--set", "sample.test=10000")
        seconds, memory = measure("run", "--approach", approach, *options, *samples)
        [run] = readable_runs(results)
        model = run.require_model().model_bytes or 0
        cells = f"{seconds:.0f} | {memory:.1f} | {model / 1e9:.2f} | {percent(run.metrics['RP@5'])}"
        print(f"| `{approach}` | {cells} |", flush=True)


def evaluate(scratch: Path) -> None:
    sizes, labels = {"train": 490_000, "dev": 10_000, "test": 100_000}, 3_000_000
    folder = write_corpus(scratch / "wide", sizes, labels)
    predictions = write_predictions(folder, labels)
    seconds, memory = measure("evaluate", predictions, "--dataset", folder, "--threshold", 0.99)
    print(f"\n{sizes['test']:,} documents, {labels:,} labels: {seconds:.0f} s and {memory:.2f} GB")


def main() -> None:
    parts = {"runs": runs, "million": million, "rerank": rerank, "evaluate": evaluate}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    chosen = parser.parse_args().part
    for name in [chosen] if chosen else parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))


if __name__ == "__main__":
    main()
