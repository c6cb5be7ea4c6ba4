"""When the act was adopted. Indexers' habits change, so acts close in time share labels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from approaches.rerank.eu_acts import adoption_day
from approaches.rerank.families.base import (
    Batch,
    Candidates,
    Evidence,
    Family,
    Features,
    State,
    Training,
)
from approaches.rerank.families.examples import over_examples
from approaches.rerank.families.neighbours import neighbour_evidence, neighbour_features
from harness import Document, LabelSpace, Split, ratio

# For each view: the days over which closeness fades, and what is left of a distant act's weight.
_FADING = {"years": (1500, 0.3), "months": (120, 0.5)}


def _days(documents: Sequence[Document]) -> np.ndarray:
    return np.array([adoption_day(document) or np.nan for document in documents], np.float32)


class Dates(Family):
    suggests = {"years_votes": 20, "months_votes": 15}  # noqa: RUF012
    needs_similarities = True

    @classmethod
    def applies(cls, train: Split, labels: LabelSpace) -> bool:
        return any(adoption_day(document) for document in train.documents)

    @classmethod
    def learn(cls, training: Training) -> State:
        train, labels = training.split, training.labels
        days, uses = _days(train.documents), train.gold.tocoo()
        first, last = np.full((2, len(labels)), np.nan, np.float32)
        np.fmin.at(first, uses.col, days[uses.row])
        np.fmax.at(last, uses.col, days[uses.row])
        return {"days": days, "first": first, "last": last}

    def evidence(self, batch: Batch) -> Evidence:
        days = _days(batch.documents)
        # An undated act is far from all others.
        apart = np.fmin(np.abs(days[:, None] - self.state["days"]), 100_000)
        evidence: Evidence = {"days": days}
        for view, (span, floor) in _FADING.items():
            close = np.exp(np.maximum(apart * np.float32(-1 / span), -30))
            similarities = batch.similarities["both"] * (floor + (1 - floor) * close)
            evidence |= {f"{view}_close": close} | neighbour_evidence(view, similarities, self.gold)
        return evidence

    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features:
        rows, columns = candidates
        days = evidence["days"][rows]
        yield "day", days
        yield "since_first_use", days - self.state["first"][columns]
        yield "since_last_use", days - self.state["last"][columns]
        overall = self.counts[columns] / self.gold.shape[0]
        for view in _FADING:
            close = evidence[f"{view}_close"]
            sums, _ = over_examples(close, self.examples, candidates)
            rate = ratio(sums, close.sum(axis=1)[rows])
            yield f"{view}_rate", rate
            yield f"{view}_lift", ratio(rate, overall)
            yield from neighbour_features(view, evidence, self.gold, candidates)
