"""The ways in which a document can mention a label's name."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from harness import Document, LabelSpace
from harness.text import NameMatcher, NameNgramIndex, TextAnalysis, rarity

# A long text holds most n-grams of most names by chance.
_NGRAM_CHARACTERS = 300
_SMALLEST_NGRAM_SHARE = 0.5


class NameEvidence:
    """`fit`, or setting `rarities`, comes first."""

    rarities: dict[str, np.ndarray]  # Of the names' "words", and of each label's "phrases".

    def __init__(self, labels: LabelSpace, analysis: TextAnalysis) -> None:
        self._labels, self._matcher = labels, NameMatcher.shared(labels, analysis)

    def fit(self, documents: Sequence[Document]) -> None:
        self._matcher.require_readable_names()
        # With no training text, a word is rare if few label names have it.
        texts = documents or [Document("", name) for name in self._labels.names]
        mentions = self._matcher.find(texts, ["all"])
        self.rarities = {"words": rarity(mentions.words), "phrases": rarity(mentions.any_name)}

    def of(self, documents: Sequence[Document], with_ngrams: bool) -> dict[str, sparse.csr_array]:
        """Documents by labels for each kind of evidence, by the setting that weighs it."""
        matcher, words = self._matcher, self.rarities["words"]
        title, text = (matcher.find(documents, fields) for fields in (["title"], ["all"]))
        kinds = {
            # "sugar" inside "white sugar" counts half.
            "title_phrase": (title.any_name.sign() + title.outermost.sign()) * 0.5,
            "text_phrase": ((text.any_name + text.outermost) * 0.5).log1p(),
            "title_words": matcher.sparse_coverage(title, words).power(2),
            "text_words": matcher.sparse_coverage(text, words).power(2),
        }
        if with_ngrams:
            openings = ((d.title or d.text)[:_NGRAM_CHARACTERS] for d in documents)
            shares = self._ngrams.coverage(self._ngrams.ngrams(openings), _SMALLEST_NGRAM_SHARE)
            kinds["title_ngrams"] = shares.power(4)
        return kinds

    @cached_property
    def _ngrams(self) -> NameNgramIndex:
        return NameNgramIndex.shared(self._labels)
