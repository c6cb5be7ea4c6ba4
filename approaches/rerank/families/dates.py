"""When the act was adopted. Indexers' habits change, so acts close in time share labels."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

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
from approaches.rerank.families.neighbours import neighbour_evidence, neighbour_features
from approaches.rerank.similarities import over_examples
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

    @cached_property
    def _distinct_days(self) -> tuple[np.ndarray, np.ndarray]:
        """The days of the training documents, and each document's position among them."""
        if len(self.state["days"]) != self.gold.shape[0]:  # Compiled code trusts every index.
            raise ValueError("the dates do not fit their documents")
        return np.unique(self.state["days"], return_inverse=True)

    @cached_property
    def _days_of_examples(self) -> tuple[np.ndarray, np.ndarray]:
        pointers, documents = self.examples
        return pointers, self._distinct_days[1][documents].astype(np.int32)

    def evidence(self, batch: Batch) -> Evidence:
        days, (distinct, groups) = _days(batch.documents), self._distinct_days
        # An undated act is far from all others.
        apart = np.fmin(np.abs(days[:, None] - distinct), 100_000)
        evidence: Evidence = {"days": days}
        for view, (span, floor) in _FADING.items():
            close = np.exp(np.maximum(apart * np.float32(-1 / span), -30))
            fading = floor + (1 - floor) * close, groups
            evidence[f"{view}_close"] = close
            evidence |= neighbour_evidence(view, batch.similarities["both"], self.gold, fading)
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
            sums, _ = over_examples(close, self._days_of_examples, rows, columns)
            totals = np.array(
                [own.take(self._distinct_days[1], mode="clip").sum() for own in close]
            )
            rate = ratio(sums, totals[rows])
            yield f"{view}_rate", rate
            yield f"{view}_lift", ratio(rate, overall)
            yield from neighbour_features(view, evidence, self.gold, candidates)
