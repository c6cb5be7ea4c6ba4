"""label_tree beside the other label trees, from raw text to test scores.

Usage: python benchmarks/tree_speed.py [PEER...] [--dataset D] [--recipe R] [--sample N] [--profile]

Every library gets label_tree's features, whose time counts for it too, and all cores. It has the
fastest sound setting that we know of: it copies label_tree's early stop as far as its options
allow, and returns only the labels that the reported metrics need. label_tree runs with the settings
that it chose, and the run in which it chooses them has a row of its own.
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
    "bonsai": {"n_trees": 1, "linear_max_iter": 4, "cluster_eps": 0.01},
    "libmultilabel": {},  # It has no setting that stops its solver earlier.
}


@ending_processes()
def timed(plan: Plan) -> tuple[float, sparse.csr_array, dict[str, Any]]:
    plan.install_environments()
    train, validation, test = (plan.split(name) for name in ("train", "validation", "test"))
    clear_word_cache()
    started = time.perf_counter()
    approach = plan.code.kind(plan.settings.config, harness.Context(plan.data.labels))
    approach.fit(train, validation)
    scores = harness.score_sparsely(approach, test.documents)
    return time.perf_counter() - started, scores, approach.config.model_dump(mode="json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="*", default=list(PEERS))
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
    *choosing, chosen = timed(ours)
    settled = make_plan(Request.of("label_tree", overrides=chosen, sample=options.sample), data)
    times, own_scores, _ = zip(*(timed(settled) for _ in range(ROUNDS)), strict=True)
    own_seconds = statistics.median(times)
    print("| | Seconds | Times ours | RP@5 | nDCG@5 |\n| --- | --- | --- | --- | --- |")

    def report(name: str, seconds: float, scores: sparse.csr_array) -> None:
        metrics = harness.ranking_metrics(scores, ours.split("test").gold)
        quality = " | ".join(percent(metrics[metric]) for metric in ("RP@5", "nDCG@5"))
        print(f"| {name} | {seconds:.1f} | {seconds / own_seconds:.1f} | {quality} |", flush=True)

    report("`label_tree`", own_seconds, own_scores[0])
    report("`label_tree`, also choosing its settings", *choosing)
    for name in options.peers:
        settings = {"features": chosen["features"], "top": 5} | PEERS[name]
        request = Request.of(name, overrides=settings, sample=options.sample)
        report(f"`{name}`", *timed(make_plan(request, data))[:2])


if __name__ == "__main__":
    main()
