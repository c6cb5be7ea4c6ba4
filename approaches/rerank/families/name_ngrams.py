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
    Reader,
    State,
    Training,
)
from harness import Document, LabelSpace, ratio
from harness.text import NameNgramIndex

_TEXT_CHARACTERS = 2500
# A name counts as present from this share of its n-grams.
_MATCH = 0.7
_DOCUMENTS_AT_ONCE, _PARTS_AT_ONCE = 2000, 16  # Each part gives two counts for each label.


def _title(document: Document, config: RerankConfig) -> str:
    return document.title or document.text[: chosen(config.opening_characters)]


class NameNgrams(Family):
    suggests = {"title_evidence": 12}  # noqa: RUF012
    needs_text = True

    def __init__(
        self, labels: LabelSpace, gold: sparse.csr_array, state: State, config: RerankConfig
    ) -> None:
        super().__init__(labels, gold, state, config)
        self.index, self.config = NameNgramIndex.shared(labels), config
        self._name_sizes = np.diff(self.index.vectors.indptr)

    @classmethod
    def learn(cls, training: Training) -> State:
        train, labels, config = training.split, training.labels, training.config
        index = NameNgramIndex.shared(labels)

        def counts(start: int) -> np.ndarray:
            rows = slice(start, start + _DOCUMENTS_AT_ONCE)
            ngrams = index.ngrams(_title(document, config) for document in train.documents[rows])
            matches = index.coverage(ngrams, _MATCH).sign()
            return np.array([matches.sum(axis=0), matches.multiply(train.gold[rows]).sum(axis=0)])

        named, right = np.zeros((2, len(labels)))
        starts = range(0, len(train), _DOCUMENTS_AT_ONCE)
        for first in range(0, len(starts), _PARTS_AT_ONCE):
            for own in training.map_in_threads(counts, starts[first : first + _PARTS_AT_ONCE]):
                named += own[0]
                right += own[1]
        # Smoothed, so that a label with no history gets a middling value.
        return {
            "named": named / len(train),
            "precision": (right + 0.2) / (named + 1),
            "recall": (right + 0.4) / (train.label_counts + 1),
        }

    def readers(self) -> dict[str, Reader]:
        ngrams, config = self.index.ngrams, self.config
        return {
            "name_ngrams.title": lambda documents: ngrams(_title(d, config) for d in documents),
            "name_ngrams.text": lambda documents: ngrams(
                d.text[:_TEXT_CHARACTERS] for d in documents
            ),
        }

    def evidence(self, batch: Batch) -> Evidence:
        title, text = batch.readings["name_ngrams.title"], batch.readings["name_ngrams.text"]
        weighted = self.index.coverage(title, _MATCH / 2).power(4)
        weighted.data *= np.sqrt(self.state["precision"][weighted.indices], dtype=np.float32)
        return {"title": title, "text": text, "title_evidence": weighted}

    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features:
        rows, columns = candidates
        for place in ("title", "text"):
            cosines, coverage = self.index.matches_at(evidence[place], rows, columns)
            best = np.zeros(len(batch.documents))
            np.maximum.at(best, rows, cosines)
            yield f"{place}_cosine", cosines
            yield f"{place}_of_best", ratio(cosines, best[rows])
            yield f"{place}_best", best[rows]
            yield f"{place}_coverage", coverage
        yield "title_evidence", candidates.lookup(evidence["title_evidence"])
        yield "name_size", self._name_sizes[columns]
        for statistic in ("named", "precision", "recall"):
            yield statistic, self.state[statistic][columns]
