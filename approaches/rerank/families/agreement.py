"""How a candidate stands among the document's others when the sources are blended."""

from __future__ import annotations

import numpy as np

from approaches.rerank.families.base import Batch, Candidates, Evidence, Family, Features
from harness import ratio

_FLOOR = 1e-3  # One source that misses a label must not veto it.


class Agreement(Family):
    """Trees see one pair at a time, so they cannot work out ranks in a blend themselves."""

    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features:
        rows, count = candidates.rows, len(batch.documents)
        scores = (candidates.lookup(source).clip(0) for source in batch.scores.values())
        shares = np.array([ratio(own, np.bincount(rows, own, count)[rows]) for own in scores])
        blends = {"mean": shares.mean(axis=0), "product": np.log(shares + _FLOOR).mean(axis=0)}
        firsts = np.searchsorted(rows, rows)
        for name, blend in blends.items():
            order = np.lexsort((-blend, rows))
            ranks = np.empty(len(rows), int)
            ranks[order] = np.arange(len(rows)) - firsts
            yield name, blend
            yield f"{name}_rank", ranks
            yield f"{name}_below_best", blend[order][firsts] - blend
