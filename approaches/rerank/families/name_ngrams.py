"""Names matched by character n-grams, which find inflected forms and the parts of compounds."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from approaches.rerank.config import RerankConfig, chosen
from approaches.rerank.families.base import (
    Batch,
    Candidates,
    Evidence,
    Family,
    Features,
    State,
    Training,
)
from harness import Document, LabelSpace, ratio, scored_entries, scores_at
from harness.text import NameNgramIndex

_TEXT_CHARACTERS = 2500
# A name counts as present from this share of its n-grams.
_MATCH = 0.7


def _products(texts: sparse.csr_array, names: sparse.csr_array, pairs: Candidates) -> np.ndarray:
    numbers, ngrams, weights = scored_entries(names[pairs.columns])
    found = scores_at(texts, pairs.rows[numbers], ngrams, 0)
    return np.bincount(numbers, weights * found, len(pairs.rows))


def _title(document: Document, config: RerankConfig) -> str:
    return document.title or document.text[: chosen(config.opening_characters)]


class NameNgrams(Family):
    suggests = {"title_evidence": 12}  # noqa: RUF012
    needs_text = True

    def __init__(
        self, labels: LabelSpace, gold: sparse.csr_array, state: State, config: RerankConfig
    ) -> None:
        super().__init__(labels, gold, state, config)
        self.index, self.config = NameNgramIndex(labels.names), config

    @classmethod
    def learn(cls, training: Training) -> State:
        train, labels, config, _ = training
        index, (named, right) = NameNgramIndex(labels.names), np.zeros((2, len(labels)))
        for start in range(0, len(train), 1000):
            rows = slice(start, start + 1000)
            ngrams = index.ngrams(_title(document, config) for document in train.documents[rows])
            matches = index.coverage(ngrams, _MATCH).sign()
            named += matches.sum(axis=0)
            right += matches.multiply(train.gold[rows]).sum(axis=0)
        # Smoothed, so that a label with no history gets a middling value.
        return {
            "named": named / len(train),
            "precision": (right + 0.2) / (named + 1),
            "recall": (right + 0.4) / (train.label_counts + 1),
        }

    def evidence(self, batch: Batch) -> Evidence:
        title = self.index.ngrams(_title(document, self.config) for document in batch.documents)
        text = self.index.ngrams(d.text[:_TEXT_CHARACTERS] for d in batch.documents)
        weighted = self.index.coverage(title, _MATCH / 2).power(4)
        weighted.data *= np.sqrt(self.state["precision"], dtype=np.float32)[weighted.indices]
        return {"title": title, "text": text, "title_evidence": weighted}

    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features:
        rows, columns = candidates
        for place in ("title", "text"):
            cosines = _products(evidence[place], self.index.vectors, candidates)
            best = np.zeros(len(batch.documents))
            np.maximum.at(best, rows, cosines)
            yield f"{place}_cosine", cosines
            yield f"{place}_of_best", ratio(cosines, best[rows])
            yield f"{place}_best", best[rows]
            coverage = _products(evidence[place].sign(), self.index.shares, candidates)
            yield f"{place}_coverage", coverage
        yield "title_evidence", candidates.lookup(evidence["title_evidence"])
        yield "name_size", np.diff(self.index.vectors.indptr)[columns]
        for statistic in ("named", "precision", "recall"):
            yield statistic, self.state[statistic][columns]
