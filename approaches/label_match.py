"""Zero-shot: match each label's names in the text. It reads no training label."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydantic import Field

from harness import Approach, ApproachInfo, Config, Document, Scores, Search, Split, TextField
from harness.text import NameMatcher, TextAnalysis, rarity


class LabelMatchConfig(Config):
    """Weights of the kinds of evidence. Each kind also counts for more where the name is rare."""

    title_phrase: float = Field(default=1.0, ge=0)
    text_phrase: float = Field(default=0.5, ge=0)
    title_words: float = Field(default=0.5, ge=0)
    text_words: float = Field(default=0.25, ge=0)
    embedding: float = Field(default=0, ge=0)  # Above 0, it needs a backbone.
    embedded_fields: tuple[TextField, ...] = Field(default=("all",), min_length=1)
    embedded_tokens: int = Field(default=128, ge=4, le=512)
    analysis: TextAnalysis = TextAnalysis()


SEARCH_SPACE = {
    key: Search(low=0.01, high=4, log=True) for key in ("text_phrase", "title_words", "text_words")
}


class LabelMatch(Approach[LabelMatchConfig]):
    info = ApproachInfo(
        version="1",
        paradigm="lexical matching",
        implementation="xmc-harness",
        learns_from="texts",
        reads_label_names=True,
        search_space=SEARCH_SPACE,
    )

    @classmethod
    def uses_backbone(cls, config: LabelMatchConfig) -> bool:
        return config.embedding > 0

    def _build(self) -> None:
        self.matcher = NameMatcher(self.labels, self.config.analysis)
        if self.config.embedding:
            from harness.neural import Embedder  # Only now is torch worth importing.

            self.embedder = Embedder(self.context, self.config.embedded_tokens)

    def amount_read(self) -> str:
        return "all the text"

    def fit(self, train: Split, validation: Split) -> None:
        self._build()
        self.matcher.require_readable_names()
        # With no training text, a word is rare if few label names have it.
        texts = train.documents or [Document("", name) for name in self.labels.names]
        mentions = self.matcher.find(texts, ["all"])
        self.learned = {"words": rarity(mentions.words), "phrases": rarity(mentions.any_name)}
        if self.config.embedding:
            self.learned["names"] = self.embedder.embed(self.labels.names)

    def score(self, documents: Sequence[Document]) -> Scores:
        config, matcher, words = self.config, self.matcher, self.learned["words"]
        title, text = (matcher.find(documents, fields) for fields in (["title"], ["all"]))
        # "sugar" inside "white sugar" counts half.
        in_title = (title.any_name.sign() + title.outermost.sign()) * 0.5
        in_text = ((text.any_name + text.outermost) * 0.5).log1p()
        scores = config.title_phrase * in_title + config.text_phrase * in_text
        scores += config.title_words * matcher.sparse_coverage(title, words).power(2)
        scores += config.text_words * matcher.sparse_coverage(text, words).power(2)
        scores.data *= self.learned["phrases"][scores.indices]
        if not config.embedding:
            scores.eliminate_zeros()
            return scores
        texts = [document.join(config.embedded_fields) for document in documents]
        vectors = self.embedder.embed(texts, role="document")
        return scores.toarray() + config.embedding * (vectors @ self.learned["names"].T)

    def save(self, folder: Path) -> None:
        np.savez(folder / "learned.npz", allow_pickle=False, **self.learned)

    def load(self, folder: Path) -> None:
        self._build()
        with np.load(folder / "learned.npz") as stored:
            self.learned = dict(stored)
