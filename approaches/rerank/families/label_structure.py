"""How a label relates to the others that the document probably has."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from approaches.rerank.config import RerankConfig
from approaches.rerank.families.base import Batch, Family, Features, State
from harness import Document, LabelSpace, Split, indicator_matrix, ratio


def _without_diagonal(matrix: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(matrix - sparse.diags_array(matrix.diagonal()))


class Frequency(Family):
    def features(self, batch: Batch) -> Features:
        yield "count", self.counts / self.gold.shape[0]
        yield "company", ratio(np.diff(self.gold.indptr) @ self.gold, self.counts)


class Cooccurrence(Family):
    suggests = {"given_others": 10}  # noqa: RUF012

    @classmethod
    def learn(cls, train: Split, labels: LabelSpace, config: RerankConfig) -> State:
        return {"together": _without_diagonal(train.gold.T @ train.gold)}

    def features(self, batch: Batch) -> Features:
        together, smoothed = self.state["together"], self.counts + 1
        yield "given_others", (batch.guess * (1 / smoothed) @ together).toarray()
        yield "others_given", (batch.guess @ together).toarray() / smoothed
        cosine = (batch.guess * smoothed**-0.5 @ together).toarray() * smoothed**-0.5
        yield "cosine", cosine
        yield "seen_with", (batch.guess @ together.sign()).toarray()


class Hierarchy(Family):
    suggests_unseen = {"closeness": 8}  # noqa: RUF012

    @classmethod
    def applies(cls, documents: Sequence[Document], labels: LabelSpace) -> bool:
        return bool(labels.lists)

    @classmethod
    def learn(cls, train: Split, labels: LabelSpace, config: RerankConfig) -> State:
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

    def features(self, batch: Batch) -> Features:
        closeness = np.zeros(batch.guess.shape, np.float32)
        for name, links in sorted(self.state.items()):
            if isinstance(links, np.ndarray):
                yield name, links
            else:
                mass = (batch.guess @ links).toarray()
                closeness += mass * (0.2 if name == "same_list" else 1)
                yield name, mass
        yield "closeness", closeness
