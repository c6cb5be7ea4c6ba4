"""How lately a label was in use, on a corpus that is split by date.

A new document brings no date. It is only known to come after all the training documents.
"""

from __future__ import annotations

import numpy as np

from approaches.rerank.families.base import (
    Batch,
    Candidates,
    Evidence,
    Family,
    Features,
    State,
    Training,
)
from harness import LabelSpace, Split, ratio

# A document's age is the share of the training documents that are later, so no unit of time is
# assumed. Its weight falls to 1/e at these ages.
_SPANS = {"latest": 0.03, "recent": 0.2}


class Recency(Family):
    @classmethod
    def applies(cls, train: Split, labels: LabelSpace) -> bool:
        return train.days is not None

    @classmethod
    def learn(cls, training: Training) -> State:
        days, gold = training.split.days, training.split.gold
        assert days is not None
        ages = 1 - np.searchsorted(np.sort(days), days, side="right") / len(days)
        uses, overall = gold.tocoo(), gold.sum(axis=0) / len(days)
        youngest, oldest = np.full((2, gold.shape[1]), np.nan)
        np.fmin.at(youngest, uses.col, ages[uses.row])
        np.fmax.at(oldest, uses.col, ages[uses.row])
        state = {"last_use": youngest, "first_use": oldest}
        for name, span in _SPANS.items():
            weights = np.exp(-ages / span)
            state[f"{name}_rate"] = rate = weights @ gold / weights.sum()
            state[f"{name}_lift"] = np.where(overall > 0, ratio(rate, overall), np.nan)
        return state

    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features:
        for name, values in sorted(self.state.items()):
            yield name, values[candidates.columns]
