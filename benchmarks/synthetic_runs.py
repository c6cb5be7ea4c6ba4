"""Write run records with synthetic figures, for measuring and testing tables."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from harness.metrics.registry import metric_named
from harness.store.folders import STATISTICS, Run, finish_draft, folder_name
from harness.store.records import Record, read_record
from harness.store.statistics import write_statistics
from harness.system.files import digest

_GOLD, _RANKS = 5, 100


@cache
def _template() -> Record:
    return read_record(Path(__file__).parents[1] / "tests/stored/format-2/result.json")


def synthetic_hits(quality: float, documents: int, rng: np.random.Generator) -> np.ndarray:
    """Each of the first five ranks is right with about this probability."""
    hits = np.zeros((documents, _RANKS), bool)
    hits[:, :_GOLD] = rng.random((documents, _GOLD)) < quality
    return hits


def write_run(
    results: Path, approach: str, hits: np.ndarray, dataset: str = "one", **fields: Any
) -> Run:
    """Each document has five gold labels. Only RP@5, nDCG@5 and P@1 follow from the `hits`."""
    ids = [f"{dataset}-{number}" for number in range(len(hits))]
    arrays = {"hits": hits, "gold": np.full(len(hits), _GOLD)}
    metrics = {
        name: float(metric_named(name).from_sums(metric_named(name).summands(arrays).sum(axis=0)))
        for name in ("RP@5", "nDCG@5", "P@1")
    }
    documents = {"sample": "full", "documents": len(ids), "documents_fingerprint": digest(ids)}
    evaluations = [
        own.model_copy(update=documents | {"metrics": own.metrics | metrics})
        for own in _template().evaluations
        if own.protocol == "open"
    ]
    splits = _template().sample
    common = {
        "approach": approach,
        "approach_version": "1",
        "dataset": dataset,
        "data_fingerprint": digest(dataset),
        "sample": dict.fromkeys(splits, "full"),
        "split_sizes": dict.fromkeys(splits, len(ids)),
        "train_documents": len(ids),
        "overrides": {},
        "track": "defaults",
        "evaluations": evaluations,
    }
    record: Any = _template().model_copy(update=common | fields)
    name = folder_name(approach, dataset, digest([record.identity_digest, record.track])[:10])
    statistics = {f"open/{key}": array for key, array in arrays.items()}
    write_statistics(results / name / STATISTICS, statistics | {"ids": np.array(ids, object)})
    return Run(
        results / name, finish_draft(results / name, record.model_copy(update={"run": name}))
    )
