"""How a label relates to the others that the document probably has."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy import sparse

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

# The pairs of labels that are counted: some in any case, and more for each label of a document.
_FREE_PAIRS, _PAIRS_AN_ASSIGNMENT = 2_000_000, 200


def _without_diagonal(matrix: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(matrix - sparse.diags_array(matrix.diagonal()))


def _without_crowded_documents(gold: sparse.csr_array) -> sparse.csr_array:
    """Leave out the documents with the most labels, if their pairs would outnumber the rest."""
    sizes = np.diff(gold.indptr).astype(np.int64)
    distinct, counts = np.unique(sizes, return_counts=True)
    pairs, assignments = np.cumsum(counts * distinct**2), np.cumsum(counts * distinct)
    fits = pairs <= _FREE_PAIRS + _PAIRS_AN_ASSIGNMENT * assignments
    return gold if fits[-1] else gold[sizes <= distinct[fits].max(initial=0)]


class Frequency(Family):
    @cached_property
    def _company(self) -> np.ndarray:
        return ratio(np.diff(self.gold.indptr) @ self.gold, self.counts)

    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features:
        yield "count", self.counts[candidates.columns] / self.gold.shape[0]
        yield "company", self._company[candidates.columns]


class Cooccurrence(Family):
    suggests = {"given_others": 10}  # noqa: RUF012

    @classmethod
    def learn(cls, training: Training) -> State:
        gold = _without_crowded_documents(training.split.gold)
        return {"together": _without_diagonal(gold.T @ gold)}

    @cached_property
    def _ever_together(self) -> sparse.csr_array:
        return self.state["together"].sign()

    def evidence(self, batch: Batch) -> Evidence:
        weights = sparse.csr_array(batch.guess * (1 / (self.counts + 1)))
        return {"given_others": weights @ self.state["together"]}

    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features:
        together, smoothed = self.state["together"], self.counts + 1
        own = smoothed[candidates.columns]
        yield "given_others", candidates.lookup(evidence["given_others"])
        yield "others_given", candidates.lookup(batch.guess @ together) / own
        weights = sparse.csr_array(batch.guess * smoothed**-0.5)
        yield "cosine", candidates.lookup(weights @ together) * own**-0.5
        yield "seen_with", candidates.lookup(batch.guess @ self._ever_together)


class Hierarchy(Family):
    suggests_unseen = {"closeness": 8}  # noqa: RUF012

    @classmethod
    def applies(cls, train: Split, labels: LabelSpace) -> bool:
        return bool(labels.lists)

    @classmethod
    def learn(cls, training: Training) -> State:
        labels = training.labels
        lists = labels.list_labels
        state: State = {"same_list": _without_diagonal((lists.T @ lists).sign())}
        state["list"] = lists.argmax(axis=0)
        state["depth"] = labels.with_ancestors.sum(axis=1)
        if labels.thesaurus and labels.level == "concept":
            column, width = labels.category_column, len(labels.category_column)
            parents, related = (
                indicator_matrix(
                    [[column[t.id] for t in links(id_) if t.id in column] for id_ in labels.ids],
                    width,
                )
                for links in (labels.thesaurus.broader, labels.thesaurus.related)
            )
            state["children"] = parents[:, : len(labels)]
            state["parents"] = parents[:, : len(labels)].T.tocsr()
            state["siblings"] = _without_diagonal((parents @ parents.T).sign())
            state["related"] = related[:, : len(labels)]
        return state

    def evidence(self, batch: Batch) -> Evidence:
        evidence: Evidence = {"closeness": sparse.csr_array(batch.guess.shape, dtype=np.float32)}
        for name, links in sorted(self.state.items()):
            if sparse.issparse(links):
                evidence[name] = batch.guess @ links
                evidence["closeness"] += evidence[name] * (0.2 if name == "same_list" else 1.0)
        return evidence

    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features:
        for name in [*sorted(self.state), "closeness"]:
            if name in evidence:
                yield name, candidates.lookup(evidence[name])
            else:
                yield name, self.state[name][candidates.columns]
