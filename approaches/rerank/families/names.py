"""Whether a label's names occur in the document, and how precise that was in training."""

from __future__ import annotations

from functools import partial

import numpy as np
from scipy import sparse

from approaches.rerank.config import RerankConfig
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
from harness import LabelSpace, TextField
from harness.text import NameMatcher, rarity

_PLACES: dict[str, tuple[TextField, ...]] = {"title": ("title",), "text": ("all",)}
_COUNTED_FIELDS: tuple[TextField, ...] = ("body", "recitals")


class Names(Family):
    suggests = {"title_evidence": 12, "text_evidence": 12}  # noqa: RUF012
    needs_text = True

    def __init__(
        self, labels: LabelSpace, gold: sparse.csr_array, state: State, config: RerankConfig
    ) -> None:
        super().__init__(labels, gold, state, config)
        self.matcher, words = NameMatcher.shared(labels, config.name_analysis), state["text_words"]
        self._name_weights = self.matcher.name_weights(words)
        self._name_lengths = self.matcher.name_weights(np.ones_like(words))

    @classmethod
    def learn(cls, training: Training) -> State:
        train, state = training.split, {}
        matcher = NameMatcher.shared(training.labels, training.config.name_analysis)
        matcher.require_readable_names()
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

    def readers(self) -> dict[str, Reader]:
        places = _PLACES | {field: (field,) for field in _COUNTED_FIELDS}
        return {f"names.{n}": partial(self.matcher.find, fields=own) for n, own in places.items()}

    def evidence(self, batch: Batch) -> Evidence:
        evidence: Evidence = {}
        for place in _PLACES:
            evidence[place] = batch.readings[f"names.{place}"]
            weighted = evidence[place].any_name.log1p()
            weighted.data *= self.state[f"{place}_precision"][weighted.indices].astype(np.float32)
            evidence[f"{place}_evidence"] = weighted
        return evidence

    def features(self, batch: Batch, evidence: Evidence, candidates: Candidates) -> Features:
        (rows, columns), words = candidates, self.state["text_words"]
        yield "name_weight", self._name_weights[columns]
        yield "name_length", self._name_lengths[columns]
        for place in _PLACES:
            mentions, weighted = evidence[place], evidence[f"{place}_evidence"]
            yield f"{place}_count", candidates.lookup(mentions.any_name)
            yield f"{place}_preferred", candidates.lookup(mentions.preferred)
            yield f"{place}_outermost", candidates.lookup(mentions.outermost)
            yield f"{place}_coverage", self.matcher.coverage_at(mentions, words, rows, columns)
            yield f"{place}_evidence", candidates.lookup(weighted)
            yield f"{place}_all_evidence", weighted.sum(axis=1)[rows]
            yield f"{place}_size", mentions.words.sum(axis=1)[rows]
            for statistic in ("named", "precision", "recall"):
                yield f"{place}_{statistic}", self.state[f"{place}_{statistic}"][columns]
        for field in _COUNTED_FIELDS:
            counts = batch.readings[f"names.{field}"].any_name
            yield f"{field}_count", candidates.lookup(counts)
