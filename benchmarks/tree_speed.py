"""label_tree beside three label-tree libraries, from raw text to test scores.

Usage: python benchmarks/tree_speed.py [--dataset D] [--recipe R] [--sample N] [--peers REGEX]
    [--profile]

Every library gets label_tree's features, whose time counts for it too, and all cores. Each runs in
a process of its own. The settings are in `tree_peers.py`.
"""

import argparse
import cProfile
import os
import pstats
import re
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from multiprocessing import get_context
from typing import TypeVar

import numpy as np
from scipy import sparse
from tree_peers import PEERS

import harness
from approaches.label_tree import LabelTree, LabelTreeConfig
from harness import Dataset, Split
from harness.plugins.scoring import score_in_batches
from harness.reports.tables.table import percent
from harness.runs.plan import make_plan
from harness.runs.request import Request
from harness.system.hardware import keep_freed_memory
from harness.text import Tfidf
from harness.text.corpus_words import clear_word_cache

T = TypeVar("T")
ROUNDS = 3  # For our own side. A peer takes minutes, and runs once.


def ours(data: Dataset, config: LabelTreeConfig, train: Split, test: Split) -> sparse.csr_array:
    approach = LabelTree(config, harness.Context(data.labels))
    approach.fit(train, data.splits["validation"])
    return sparse.vstack(list(score_in_batches(approach, test.documents)), format="csr")


def features(config: LabelTreeConfig, train: Split, test: Split) -> list[sparse.csr_matrix]:
    tfidf = Tfidf.fit(config.features, train.documents)
    return [sparse.csr_matrix(tfidf.transform(split.documents)) for split in (train, test)]


def timed(work: Callable[[], T], rounds: int = 1) -> tuple[float, T]:
    seconds = []
    for _ in range(rounds):
        clear_word_cache()
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def run_peer(name: str, *matrices: sparse.csr_matrix) -> tuple[float, sparse.csr_array]:
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # The libraries print their progress.
    keep_freed_memory()
    return timed(partial(PEERS[name], *matrices))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="eurlex57k")
    parser.add_argument("--recipe", help="of label_tree")
    parser.add_argument("--sample", type=int)
    parser.add_argument("--peers", default="", help="run only those whose name matches")
    parser.add_argument("--profile", action="store_true", help="where label_tree's time goes")
    options = parser.parse_args()
    keep_freed_memory()
    plan = make_plan(Request.of("label_tree", dataset=options.dataset, recipe=options.recipe))
    data, config = plan.data, plan.settings.config
    assert isinstance(config, LabelTreeConfig)
    train, test = (data.split(name, options.sample or "full") for name in ("train", "test"))
    ours(data, config, data.split("train", 500), data.split("test", 10))  # numba compiles once.
    if options.profile:
        with cProfile.Profile() as profile:
            timed(partial(ours, data, config, train, test))
        pstats.Stats(profile).strip_dirs().sort_stats("cumulative").print_stats(30)
        return
    shared, (known, new) = timed(partial(features, config, train, test), ROUNDS)
    own_seconds, own_scores = timed(partial(ours, data, config, train, test), ROUNDS)
    print(f"The features take {shared:.1f} s of each row's time.\n")
    print("| | Seconds | Times ours | RP@5 | nDCG@5 |\n| --- | --- | --- | --- | --- |")

    def report(name: str, seconds: float, scores: sparse.csr_array) -> None:
        metrics = harness.ranking_metrics(scores, test.gold)
        quality = " | ".join(percent(metrics[metric]) for metric in ("RP@5", "nDCG@5"))
        print(f"| {name} | {seconds:.1f} | {seconds / own_seconds:.1f} | {quality} |", flush=True)

    report("`label_tree`", own_seconds, own_scores)
    # Like ours, a peer's tree holds only the labels that have a training document.
    seen = np.flatnonzero(train.label_counts)
    gold = sparse.csr_matrix(train.gold[:, seen])
    for name in filter(re.compile(options.peers).search, PEERS):
        try:
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                seconds, scores = pool.submit(run_peer, name, known, gold, new).result()
        except (BrokenProcessPool, MemoryError) as error:
            print(f"| {name} | did not finish: {type(error).__name__} | | | |", flush=True)
            continue
        arrays = (scores.data, seen[scores.indices], scores.indptr)
        report(name, shared + seconds, sparse.csr_array(arrays, shape=test.gold.shape))


if __name__ == "__main__":
    main()
