"""label_tree beside the other label trees, from raw text to test scores.

Usage: python benchmarks/tree_speed.py [--dataset D] [--recipe R] [--sample N] [--profile]

Every library gets label_tree's features, whose time counts for it too, and all cores. It has the
fastest sound setting that we know of: it copies label_tree's early stop as far as its options
allow, and returns only the labels that the reported metrics need.
"""

import argparse
import cProfile
import pstats
import statistics
import time
from typing import Any

from scipy import sparse

import harness
from harness.plugins.separate.process import ending_processes
from harness.reports.tables.table import percent
from harness.runs.plan import Plan, make_plan
from harness.runs.request import Request
from harness.system.hardware import keep_freed_memory
from harness.text.corpus_words import clear_word_cache

ROUNDS = 3  # For our own side. A peer takes longer, and runs once.
PEERS: dict[str, dict[str, Any]] = {
    "xr_linear": {"max_iter": 4, "kmeans_max_iter": 5, "cost": 2, "bias": 0.15},
    "napkinxc": {"loss": "squaredHinge", "liblinear_c": 2, "bias": 0.15, "arity": 16}
    | {"liblinear_max_iter": 4, "kmeans_eps": 0.01},
    "parabel": {"n_trees": 1, "linear_max_iter": 4, "cluster_eps": 0.01},
}


@ending_processes()
def timed(plan: Plan) -> tuple[float, sparse.csr_array]:
    plan.install_environments()
    train, validation, test = (plan.split(name) for name in ("train", "validation", "test"))
    clear_word_cache()
    started = time.perf_counter()
    approach = plan.code.kind(plan.settings.config, harness.Context(plan.data.labels))
    approach.fit(train, validation)
    scores = harness.score_sparsely(approach, test.documents)
    return time.perf_counter() - started, scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", default="eurlex57k")
    parser.add_argument("--recipe", help="of label_tree")
    parser.add_argument("--sample", type=int)
    parser.add_argument("--profile", action="store_true", help="where label_tree's time goes")
    options = parser.parse_args()
    keep_freed_memory()
    data = harness.load_dataset(options.dataset)
    timed(make_plan(Request.of("label_tree", sample=500), data))  # numba compiles once.
    ours = make_plan(Request.of("label_tree", recipe=options.recipe, sample=options.sample), data)
    if options.profile:
        with cProfile.Profile() as profile:
            timed(ours)
        pstats.Stats(profile).strip_dirs().sort_stats("cumulative").print_stats(30)
        return
    times, own_scores = zip(*(timed(ours) for _ in range(ROUNDS)), strict=True)
    own_seconds = statistics.median(times)
    print("| | Seconds | Times ours | RP@5 | nDCG@5 |\n| --- | --- | --- | --- | --- |")

    def report(name: str, seconds: float, scores: sparse.csr_array) -> None:
        metrics = harness.ranking_metrics(scores, ours.split("test").gold)
        quality = " | ".join(percent(metrics[metric]) for metric in ("RP@5", "nDCG@5"))
        print(f"| `{name}` | {seconds:.1f} | {seconds / own_seconds:.1f} | {quality} |", flush=True)

    report("label_tree", own_seconds, own_scores[0])
    shared = {"features": ours.settings.config.model_dump(mode="json")["features"], "top": 5}
    for name, settings in PEERS.items():
        request = Request.of(name, overrides=shared | settings, sample=options.sample)
        report(name, *timed(make_plan(request, data)))


if __name__ == "__main__":
    main()
