"""The labels of training acts that this one cites, that cite it, or that cite the same acts."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from approaches.rerank.config import RerankConfig
from approaches.rerank.eu_acts import References, references
from approaches.rerank.families.base import (
    Batch,
    Candidates,
    Evidence,
    Family,
    Features,
    State,
    Training,
)
from harness import LabelSpace, Split, indicator_matrix, ratio

# For each link: where this act names a number, and where the training act names the same one.
_LINKS = {
    "amended": ("in_title", "own"),
    "cited": ("in_text", "own"),
    "amending": ("own", "in_title"),
    "citing": ("own", "in_text"),
    "same_title": ("in_title", "in_title"),
    "same_text": ("in_text", "in_text"),
}


def _columns(acts: np.ndarray) -> dict[int, int]:
    return {act: column for column, act in enumerate(acts.tolist())}


def _by_act(cited: Sequence[References], place: str, column: dict[int, int]) -> sparse.csr_array:
    """Documents by known acts."""
    rows = [[column[act] for act in getattr(one, place) if act in column] for one in cited]
    return indicator_matrix(rows, len(column))


class Citations(Family):
    suggests = {"amended_share": 8, "cited_specific": 8, "amending_share": 6}  # noqa: RUF012

    def __init__(
        self, labels: LabelSpace, gold: sparse.csr_array, state: State, config: RerankConfig
    ) -> None:
        super().__init__(labels, gold, state, config)
        self._acts = _columns(state["acts"])

    @classmethod
    def applies(cls, train: Split, labels: LabelSpace) -> bool:
        return any(references(document).in_text for document in train.documents)

    @classmethod
    def learn(cls, training: Training) -> State:
        train = training.split
        cited = [references(document) for document in train.documents]
        acts = np.unique([0, *(act for one in cited for act in (*one.own, *one.in_text))])
        state: State = {"acts": acts}
        for place in References._fields:
            document_counts = _by_act(cited, place, _columns(acts))
            state[f"{place}_holders"] = document_counts.sum(axis=0)
            state[f"{place}_labels"] = sparse.csr_array(document_counts.T @ train.gold)
        return state

    def evidence(self, batch: Batch) -> Evidence:
        cited = [references(document) for document in batch.documents]
        named = {place: _by_act(cited, place, self._acts) for place in References._fields}
        # An act that everything cites, such as a basic regulation, says little.
        specific = (1 / np.sqrt(1 + self.state["in_text_holders"])).astype(np.float32)
        evidence: Evidence = {"acts_in_title": np.array([len(one.in_title) for one in cited])}
        for link, (here, there) in _LINKS.items():
            document_counts, labels = self.state[f"{there}_holders"], self.state[f"{there}_labels"]
            linked, shares = named[here] @ document_counts, named[here] @ labels
            shares.data = ratio(shares.data, np.repeat(linked, np.diff(shares.indptr)))
            evidence |= {f"{link}_acts": linked, f"{link}_share": shares}
            if here != "own":
                weights = named[here] * (specific / (document_counts + 0.5))
                evidence[f"{link}_specific"] = sparse.csr_array(weights @ labels)
        return evidence

    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features:
        for link, (here, _) in _LINKS.items():
            linked = evidence[f"{link}_acts"][candidates.rows]
            shares = candidates.lookup(evidence[f"{link}_share"])
            yield f"{link}_acts", linked
            yield f"{link}_share", np.where(linked > 0, shares, np.nan)
            if here != "own":
                yield f"{link}_specific", candidates.lookup(evidence[f"{link}_specific"])
        yield "acts_in_title", evidence["acts_in_title"][candidates.rows]
