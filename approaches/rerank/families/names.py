"""Whether a label's names occur in the document, and how precise that was in training."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from approaches.rerank.config import RerankConfig
from approaches.rerank.families.base import Batch, Family, Features, State
from harness import TEXT_FIELDS, LabelSpace, Split, TextField
from harness.text import NameMatcher, rarity

_PLACES: dict[str, tuple[TextField, ...]] = {"title": ("title",), "text": TEXT_FIELDS}


class Names(Family):
    suggests = {"title_evidence": 12, "text_evidence": 12}  # noqa: RUF012

    def __init__(
        self, labels: LabelSpace, gold: sparse.csr_array, state: State, config: RerankConfig
    ) -> None:
        super().__init__(labels, gold, state, config)
        self.matcher = NameMatcher(labels, config.name_analysis)

    @classmethod
    def learn(cls, train: Split, labels: LabelSpace, config: RerankConfig) -> State:
        matcher, state = NameMatcher(labels, config.name_analysis), {}
        for place, fields in _PLACES.items():
            mentions = matcher.find(train.documents, fields)
            named = mentions.any_name.sign()
            state[f"{place}_named"] = named.sum(axis=0) / len(train)
            right = named.multiply(train.gold).sum(axis=0)
            # Smoothed, so that a label with no history gets a middling value.
            state[f"{place}_precision"] = (right + 0.2) / (named.sum(axis=0) + 1)
            state[f"{place}_recall"] = (right + 0.4) / (train.label_counts + 1)
            state[f"{place}_words"] = rarity(mentions.words)
        return state

    def features(self, batch: Batch) -> Features:
        words = self.state["text_words"]
        yield "name_weight", self.matcher.name_weights(words)
        yield "name_length", self.matcher.name_weights(np.ones_like(words))
        for place, fields in _PLACES.items():
            mentions = self.matcher.find(batch.documents, fields)
            counts, precision = mentions.any_name.toarray(), self.state[f"{place}_precision"]
            evidence = np.log1p(counts) * precision.astype(np.float32)
            yield f"{place}_count", counts
            yield f"{place}_preferred", mentions.preferred.toarray()
            yield f"{place}_outermost", mentions.outermost.toarray()
            yield f"{place}_coverage", self.matcher.coverage(mentions, words)
            yield f"{place}_evidence", evidence
            yield f"{place}_all_evidence", evidence.sum(axis=1, keepdims=True)
            yield f"{place}_size", mentions.words.sum(axis=1)[:, None]
            for statistic in ("named", "precision", "recall"):
                yield f"{place}_{statistic}", self.state[f"{place}_{statistic}"]
        yield "body_count", self.matcher.find(batch.documents, ("body",)).any_name.toarray()
        yield "recitals_count", self.matcher.find(batch.documents, ("recitals",)).any_name.toarray()
