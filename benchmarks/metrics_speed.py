"""All metrics of the open protocol, beside the few that scikit-learn and LibMultiLabel have.

Usage: python benchmarks/metrics_speed.py

The gold labels are those of EURLEX57K's test split, and the scores are synthetic.
"""

from functools import partial

import numpy as np
from libmultilabel.linear import compute_metrics
from pairs import median_seconds
from sklearn.metrics import f1_score, hamming_loss, ndcg_score

import harness
from harness.evaluation.outputs import ScoredSplit
from harness.evaluation.protocols import OpenProtocol
from harness.metrics.frequency import LabelFrequency
from harness.metrics.names import CUTOFFS, Metrics

BATCH = harness.Approach.info.documents_per_batch


def scikit_learn(scores: np.ndarray, gold: np.ndarray) -> Metrics:
    selected, averages = scores > 0, ("micro", "macro", "weighted", "samples")
    figures = {f"{a}-F1": f1_score(gold, selected, average=a, zero_division=0) for a in averages}
    figures["hamming"] = hamming_loss(gold, selected)
    return figures | {f"nDCG@{k}": ndcg_score(gold, scores, k=k) for k in (1, 3, 5)}


def libmultilabel(scores: np.ndarray, gold: np.ndarray) -> Metrics:
    ours = [f"{name}@{k}" for name in ("P", "R", "RP", "nDCG") for k in CUTOFFS]
    names = {name: name.upper() for name in ours} | {"micro-F1": "Micro-F1", "macro-F1": "Macro-F1"}
    theirs_by_name = compute_metrics(scores, gold, list(names.values()))
    return {name: theirs_by_name[theirs] for name, theirs in names.items()}


def main() -> None:
    data = harness.load_dataset("eurlex57k")
    test = data.splits["test"]
    gold = test.gold.toarray().astype(np.int8)
    scores = np.random.default_rng(0).standard_normal(gold.shape, np.float32) + 4 * gold - 3.5
    protocol = OpenProtocol(data.labels, LabelFrequency.of(data.splits["train"]))

    def ours() -> Metrics:
        batches = (scores[start : start + BATCH] for start in range(0, len(scores), BATCH))
        return protocol.evaluate(
            ScoredSplit(test, batches), float(np.finfo(np.float32).tiny)
        ).metrics

    peers = {"scikit-learn": scikit_learn, "LibMultiLabel": libmultilabel}
    work = {"harness": ours} | {name: partial(peer, scores, gold) for name, peer in peers.items()}
    seconds, figures = median_seconds(work, rounds=3)
    own_seconds, own = seconds["harness"], figures["harness"]
    print(f"harness: {len(own)} figures in {own_seconds:.2f} s")
    for name in peers:
        gap = max(abs(value - own[metric]) for metric, value in figures[name].items())
        print(
            f"{name}: {len(figures[name])} figures in {seconds[name]:.2f} s, "
            f"{seconds[name] / own_seconds:.1f} times as long. Largest difference: {gap:.1e}"
        )


if __name__ == "__main__":
    main()
