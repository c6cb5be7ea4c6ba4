"""Score a label by the mentions of its names. No training document's label changes a score."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from approaches.label_match.choice import choose_settings
from approaches.label_match.config import LabelMatchConfig
from approaches.label_match.evidence import NameEvidence
from harness import ApproachInfo, ChoosingApproach, Context, Document, Scores, Search, Split
from harness.text import TextAnalysis

SEARCH_SPACE = {
    key: Search(low=0.01, high=4, log=True) for key in ("text_phrase", "title_words", "text_words")
}


class LabelMatch(ChoosingApproach[LabelMatchConfig]):
    info = ApproachInfo(
        version="1",
        paradigm="lexical matching",
        implementation="xmc-harness",
        learns_from="texts",
        reads_label_names=True,
        search_space=SEARCH_SPACE,
    )

    def __init__(self, config: LabelMatchConfig, context: Context) -> None:
        super().__init__(config, context)
        # Indexing many names is slow, so `fit` takes over what `choose` has built.
        self._built: dict[TextAnalysis, NameEvidence] = {}

    @classmethod
    def uses_backbone(cls, config: LabelMatchConfig) -> bool:
        return config.embedding > 0

    def _evidence_for(self, analysis: TextAnalysis) -> NameEvidence:
        if analysis not in self._built:
            self._built[analysis] = NameEvidence(self.labels, analysis)
        return self._built[analysis]

    def _build(self) -> None:
        self.evidence = self._evidence_for(self.config.analysis_with(self.config.other_stemmer))
        self._built.clear()
        if self.config.embedding:
            from harness.neural import Embedder  # Only now is torch worth importing.

            self.embedder = Embedder(self.context, self.config.embedded_tokens)

    def amount_read(self) -> str:
        return "all the text"

    def choose(self, train: Split, validation: Split) -> dict[str, Any]:
        return choose_settings(self.config, self._evidence_for, train, validation, self.context)

    def fit(self, train: Split, validation: Split) -> None:
        super().fit(train, validation)
        self._build()
        self.evidence.fit(train.documents)
        if self.config.embedding:
            self.name_vectors = self.embedder.embed(self.labels.names)

    def score(self, documents: Sequence[Document]) -> Scores:
        config, weights = self.config, self.config.weights
        kinds = self.evidence.of(documents, with_ngrams=weights["title_ngrams"] > 0)
        first, *others = (weights[name] * values for name, values in kinds.items())
        scores = sum(others, first)
        scores.data *= self.evidence.rarities["phrases"][scores.indices] ** weights["rarity_power"]
        if not config.embedding:
            scores.eliminate_zeros()
            return scores
        texts = [document.join(config.embedded_fields) for document in documents]
        vectors = self.embedder.embed(texts, role="document")
        return scores.toarray() + config.embedding * (vectors @ self.name_vectors.T)

    def save(self, folder: Path) -> None:
        super().save(folder)
        names = {"names": self.name_vectors} if self.config.embedding else {}
        np.savez(folder / "learned.npz", allow_pickle=False, **self.evidence.rarities, **names)

    def load(self, folder: Path) -> None:
        super().load(folder)
        self._build()
        with np.load(folder / "learned.npz") as stored:
            self.evidence.rarities = {key: stored[key] for key in ("words", "phrases")}
            if self.config.embedding:
                self.name_vectors = stored["names"]
