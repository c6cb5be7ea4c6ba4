"""Make one thing ten times as large, and show how each command's time and memory grow.

Usage: python benchmarks/growth.py [DIMENSION...] [--documents N] [--runs N]

The data is synthetic. Each command runs in a fork of this process, which has done the imports.
Figures are CPU seconds and peak memory, less those of the same command on a tiny input. The exit
status is 1 if something grows faster than its job needs.
"""

import argparse
import gc
import json
import os
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from synthetic_runs import synthetic_hits, write_run
from tqdm import tqdm

from harness.cli.main import main as harness_main
from harness.reports.formats.markdown import markdown
from harness.reports.tables.table import Table

TIMES = 10
# The most that a cost may grow. Sorting and caches add a little to a linear one.
LINEAR, CONSTANT = 16, 3
# Smaller costs are noise, and count as these.
LEAST_SECONDS, LEAST_MEGABYTES = 0.05, 20
CORPUS_DIMENSIONS = ("documents", "labels", "length", "labels-each")


class Corpus(NamedTuple):
    documents: int
    labels: int
    length: int  # In words.
    labels_each: int


class Command(NamedTuple):
    name: str
    line: str  # {a} is label_tree's run, and {b} the imported one.
    ignores: tuple[str, ...] = ()  # The dimensions on which its job does not depend.


class Cost(NamedTuple):
    seconds: float
    megabytes: float


TINY, TINY_RUNS = Corpus(documents=300, labels=120, length=10, labels_each=3), 3
# The settings are given, since a search for them would hide the harness's own share.
_RUN = (
    "run --approach label_tree --dataset corpus --no-mlflow "
    "--set cost=1 --set smallest_weight=0.1 --set beam=10 --set max_leaves=200"
)
_DOCUMENTS_ONLY = ("labels", "length", "labels-each")
# In this order, since each leaves what later ones read.
ON_A_CORPUS = [
    Command("data fetch", "data fetch --dataset corpus"),
    Command("data stats", "data stats --dataset corpus"),
    Command("data export", "data export exported --dataset corpus"),
    Command("run", _RUN),
    Command("run again", _RUN),
    Command("predict", "predict {a} corpus/test.jsonl --format jsonl"),
    Command("evaluate", "evaluate predict.out --dataset corpus"),
    Command("import", "import predict.out --name other --dataset corpus"),
    Command("errors", "errors {a}", ("length",)),
    Command("errors of two", "errors {a} {b}", ("length",)),
    Command("compare", "compare {a} {b}", ("length",)),
    Command("leaderboard", "leaderboard", _DOCUMENTS_ONLY),
    Command("plot", "plot frequency --output plot.svg", _DOCUMENTS_ONLY),
    Command("pack", "pack {a} model.zip --with-training-data"),
    Command("submit", "submit {a} bundle.zip", ("length",)),
    Command("verify", "verify bundle.zip --dataset corpus"),
    Command("rescore", "rescore {a} --k 2,50 --dataset corpus"),
    Command("rescore --rule", "rescore {a} --rule propensity --per-document 5 --dataset corpus"),
]
ON_RUNS = [
    Command("leaderboard", "leaderboard"),
    Command("leaderboard --summary", "leaderboard --summary"),
    Command("leaderboard as HTML", "leaderboard --format html"),
    Command("plot", "plot quality-time --output plot.svg"),
    Command("compare", "compare method_0 method_1"),
    Command("bench --dry-run", "bench suite.yaml --dry-run"),
    Command("run", _RUN),
    Command("run again", _RUN),
]


def write_corpus(size: Corpus) -> None:
    """Labels have a long tail, and a third of a document's words tell of its labels."""
    rng, vocabulary = np.random.default_rng(0), 100_000

    def zipf(choices: int, width: int) -> np.ndarray:
        return ((choices + 1) ** rng.random((size.documents, width)) - 1).astype(int)

    # Steps of at least one keep a document's labels apart. Two at random use the whole space.
    labels = np.cumsum(1 + zipf(size.labels // size.labels_each, size.labels_each), axis=1) - 1
    labels[:, -2:] = rng.integers(size.labels, size=(size.documents, 2))
    words = zipf(vocabulary, size.length)
    about = np.take_along_axis(labels, rng.integers(size.labels_each, size=words.shape), axis=1)
    telling = (about * 7919 + zipf(4, size.length) * 104_729) % vocabulary
    words = np.where(rng.random(words.shape) < 1 / 3, telling, words)
    Path("corpus").mkdir()
    parts = np.split(np.arange(size.documents), np.array([6, 7]) * size.documents // 10)
    for split, rows in zip(("train", "dev", "test"), parts, strict=True):
        with Path("corpus", f"{split}.jsonl").open("w") as file:
            for row in rows.tolist():
                text = " ".join(f"w{word}" for word in words[row].tolist())
                gold = [f"L{label}" for label in set(labels[row].tolist())]
                print(json.dumps({"id": f"d{row}", "text": text, "labels": gold}), file=file)


def write_runs(count: int) -> None:
    """Rows of one table, and a suite with as many runs to do."""
    write_corpus(TINY)
    rng = np.random.default_rng(0)
    for row in range(count):
        write_run(
            Path("results"), f"method_{row}", synthetic_hits(rng.uniform(0.7, 0.8), 3000, rng)
        )
    entry = {"approach": "knn", "dataset": "corpus", "seed": list(range(count))}
    Path("suite.yaml").write_text(json.dumps({"description": "Growth", "runs": [entry]}))


def execute(command: Command) -> None:
    prefixes = {"a": "label_tree", "b": "other"}
    runs = {key: next(Path("results").glob(f"{own}-*"), None) for key, own in prefixes.items()}
    sys.argv = ["harness", *command.line.format(**runs).split()]
    with (
        Path(f"{command.name}.out").open("w") as output,
        Path("log").open("w") as log,
        redirect_stdout(output),
        redirect_stderr(log),
    ):
        try:
            harness_main()
        except SystemExit as stop:
            if stop.code:
                log.flush()
                reason = f"{Path('log').read_text()}{stop.code}"
                raise RuntimeError(f"{' '.join(sys.argv)} failed: {reason}") from None


def in_fork(work: Callable[[], None]) -> Cost:
    sys.stdout.flush()
    if (child := os.fork()) == 0:
        try:
            work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    _, status, usage = os.wait4(child, 0)
    if status:
        raise SystemExit(2)
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


def steps(size: Corpus | int) -> Iterator[Callable[[], None]]:
    """Writing the input and then each command, in a new folder with an empty cache."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["HARNESS_CACHE"] = str(Path(folder, "cache"))
        yield partial(write_runs, size) if isinstance(size, int) else partial(write_corpus, size)
        for command in ON_RUNS if isinstance(size, int) else ON_A_CORPUS:
            yield partial(execute, command)


def costs(size: Corpus | int) -> np.ndarray:
    """Seconds and megabytes, by command."""
    return np.array([in_fork(step) for step in steps(size)][1:])


def warm_up(sizes: list[Corpus | int]) -> None:
    """Import and compile, in this process, all that the commands need."""
    tqdm.set_lock(threading.RLock())
    tqdm.monitor_interval = 0  # A process that forks should have no other thread.
    for size in sizes:
        for step in steps(size):
            step()
    gc.collect()
    gc.freeze()  # A collection in a fork would otherwise copy all of this memory.


def report(dimension: str, size: int, small: np.ndarray, large: np.ndarray) -> int:
    """Print a dimension's table, and return how many commands grow too fast."""
    rows, commands = [], ON_RUNS if dimension == "runs" else ON_A_CORPUS
    for command, before, after in zip(commands, small.clip(0), large.clip(0), strict=True):
        time, memory = growth = after / np.maximum(before, [LEAST_SECONDS, LEAST_MEGABYTES])
        most = CONSTANT if dimension in command.ignores else LINEAR
        faster = [name for name, own in zip(("time", "memory"), growth, strict=True) if own > most]
        seconds = [f"{before[0]:.2f} to {after[0]:.2f}", f"{time:.1f}"]
        megabytes = [f"{before[1]:,.0f} to {after[1]:,.0f}", f"{memory:.1f}"]
        rows.append([command.name, *seconds, *megabytes, str(most), " and ".join(faster)])
    header = ["Command", "CPU seconds", "Times", "Memory, MB", "Times", "Allowed", "Too fast"]
    print(markdown(Table(header, rows, f"{dimension}: {size:,} to {TIMES * size:,}")), flush=True)
    return sum(bool(row[-1]) for row in rows)


def main() -> None:
    known = [*CORPUS_DIMENSIONS, "runs"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dimensions", nargs="*", default=known, help=", ".join(known))
    parser.add_argument("--documents", type=int, default=12_000, help="There is a label for five.")
    parser.add_argument("--runs", type=int, default=100)
    options = parser.parse_args()
    if unknown := set(options.dimensions).difference(known):
        parser.error(f"unknown dimension {unknown.pop()}")
    too_fast = 0
    of_corpus = [name for name in options.dimensions if name != "runs"]
    has_runs = "runs" in options.dimensions
    warm_up([TINY, TINY_RUNS] if has_runs else [TINY])
    if of_corpus:
        base = Corpus(options.documents, options.documents // 5, length=30, labels_each=3)
        start_up, small = costs(TINY), costs(base)
        for dimension in of_corpus:
            size = getattr(base, field := dimension.replace("-", "_"))
            large = costs(base._replace(**{field: TIMES * size}))
            too_fast += report(dimension, size, small - start_up, large - start_up)
    if has_runs:
        start_up = costs(TINY_RUNS)
        small, large = (costs(times * options.runs) for times in (1, TIMES))
        too_fast += report("runs", options.runs, small - start_up, large - start_up)
    print(
        f"{too_fast} grow faster than their job needs. A cost below {LEAST_SECONDS} s or "
        f"{LEAST_MEGABYTES} MB counts as that much."
    )
    sys.exit(bool(too_fast))


if __name__ == "__main__":
    main()
