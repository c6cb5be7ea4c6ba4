"""A metric as one fraction for each document, which intervals and paired tests resample."""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np

from harness.metrics.ranking import KEPT_RANKS, WeightedGold, discounted_gain
from harness.metrics.ratios import precision_recall_f1, ratio
from harness.metrics.sets import COUNTS

# By metric, documents by 2: the metric is the sum of the first column over that of the second.
Fractions = dict[str, np.ndarray]

_RANKING = re.compile(r"([\w-]+/)?(P|R|RP|nDCG|PSP|PSnDCG)@(\d+)")
_POOLED = re.compile(r"(strict/|relaxed/|PS-|hierarchical-|(?:\w+/)?micro-|samples-)(P|R|F1)")


def has_fraction(metric: str) -> bool:
    """False for a metric that is no sum over documents, such as macro-F1."""
    if ranking := _RANKING.fullmatch(metric):
        return ranking[1] != "first-stage/" and int(ranking[3]) <= KEPT_RANKS
    return metric == "subset-accuracy" or bool(_POOLED.fullmatch(metric))


def metric_fraction(per_document: Mapping[str, np.ndarray], metric: str) -> np.ndarray:
    """Raises KeyError if the statistics lack what it needs, as those of earlier releases may."""
    if ranking := _RANKING.fullmatch(metric):
        columns = _ranking(per_document, ranking[1] or "", ranking[2], int(ranking[3]))
    elif pooled := _POOLED.fullmatch(metric):
        columns = _pooled(per_document, pooled[1], pooled[2])
    elif metric == "subset-accuracy":
        correct, selected, gold = (per_document[name] for name in COUNTS)
        columns = [selected + gold == 2 * correct, np.ones(len(gold))]
    else:
        raise KeyError(metric)
    return np.column_stack(columns).astype(float)


def _ranking(
    per_document: Mapping[str, np.ndarray], group: str, kind: str, k: int
) -> list[np.ndarray]:
    hits, gold = per_document[f"{group}hits"], per_document[f"{group}gold"]
    if kind.startswith("PS"):
        weighted = WeightedGold(gold, per_document["gold_ranks"], per_document["gold_weights"])
        return weighted.precision(k) if kind == "PSP" else weighted.gain(k)
    if k > hits.shape[1]:
        raise KeyError(f"hits at {k}")
    if kind == "nDCG":
        return [ratio(*discounted_gain(hits, gold, k)), gold > 0]
    most = {"P": np.full(len(gold), k), "R": gold, "RP": np.minimum(gold, k)}[kind]
    return [ratio(hits[:, :k].sum(axis=1), most), gold > 0]


def _pooled(per_document: Mapping[str, np.ndarray], prefix: str, kind: str) -> list[np.ndarray]:
    stored = prefix.removesuffix("micro-").removesuffix("samples-")
    correct, selected, gold = (per_document[stored + name] for name in COUNTS)
    if prefix == "samples-":
        return [precision_recall_f1(correct, selected, gold)[kind], np.ones(len(gold))]
    return {"P": [correct, selected], "R": [correct, gold], "F1": [2 * correct, selected + gold]}[
        kind
    ]
