"""The headline metrics as sums over documents, which is what resampling needs."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from harness.data.samples import sample_rows
from harness.files import DAMAGED_ARRAYS, digest
from harness.metrics.ranking import discounted_gain
from harness.metrics.ratios import ratio
from harness.runs.record import STATISTICS, Evaluation, Run

# By metric, documents by 2: the metric is the sum of the first column over that of the second.
Tallies = dict[str, np.ndarray]


def _f1(arrays: Mapping[str, np.ndarray], prefix: str) -> np.ndarray:
    correct, selected, gold = (arrays[prefix + name] for name in ("correct", "selected", "gold"))
    return np.column_stack([2 * correct, selected + gold]).astype(float)


def _open_tallies(arrays: Mapping[str, np.ndarray]) -> Tallies:
    hits, gold = arrays["open/hits"], arrays["open/gold"]
    by_document = {
        "RP@5": ratio(hits[:, :5].sum(axis=1), np.minimum(gold, 5)),
        "nDCG@5": ratio(*discounted_gain(hits, gold, 5)),
        "P@1": hits[:, 0],
    }
    means = {name: np.column_stack([v, gold > 0]).astype(float) for name, v in by_document.items()}
    return means | {"micro-F1": _f1(arrays, "open/")}


def read_tallies(run: Run, evaluation: Evaluation) -> Tallies:
    """Those of a test evaluation, or none if the run's statistics do not cover it."""
    protocol = evaluation.protocol
    try:
        with np.load(run.folder / STATISTICS) as arrays:
            ids = arrays.get(f"{protocol}/ids", arrays["ids"]).tolist()
            if protocol == "open":
                tallies = _open_tallies(arrays)
            else:
                tallies = {
                    f"{m}/F1": _f1(arrays, f"{protocol}/{m}/") for m in ("relaxed", "strict")
                }
    except DAMAGED_ARRAYS:
        return {}
    rows = sample_rows(ids, "full" if len(ids) == evaluation.documents else "z95")
    if digest([ids[row] for row in rows]) != evaluation.documents_fingerprint:
        return {}
    return {name: values[rows] for name, values in tallies.items()}
