"""Score labels with an untrained embedder. A name usually answers to a few words of the text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from approaches.dual_encoder.config import DualEncoderConfig
from approaches.dual_encoder.search import LabelIndex
from approaches.dual_encoder.transformer import TransformerEncoder
from harness import NO_LABEL, Context, Document, scores_from_entries
from harness.text import NameNgramIndex

_LABELS_A_SPAN = 20


class _Spans(NamedTuple):
    """The spans of one text, and the best labels of each."""

    vectors: np.ndarray
    best: np.ndarray


def word_spans(text: str, lengths: Sequence[int], max_words: int) -> list[str]:
    """Each run of so many words. A shorter text is its own span."""
    words = text.split()[:max_words]
    spans = (
        " ".join(words[start : start + length])
        for length in lengths
        for start in range(max(1, len(words) - length + 1))
    )
    return list(dict.fromkeys(spans))


class ZeroShotScorer:
    def __init__(
        self,
        encoder: TransformerEncoder,
        label_vectors: np.ndarray,
        config: DualEncoderConfig,
        context: Context,
    ) -> None:
        self._encoder, self._vectors, self._config = encoder, label_vectors, config
        biases, columns = np.zeros(len(label_vectors), np.float32), np.arange(len(label_vectors))
        self._index = LabelIndex(label_vectors, biases, columns, config.index, context)
        self._names = NameNgramIndex(context.labels.names)

    def score(self, documents: Sequence[Document]) -> sparse.csr_array:
        """The best labels of the text and of each span are found, and then scored in full."""
        settings, texts = self._config.zero_shot, self._encoder.texts(documents)
        text_vectors = self._encoder.text_vectors(texts)
        of_texts = self._index.search(text_vectors, self._config.index.top)
        spans = self._spans(texts) if settings.span_weight else None
        ngrams = self._names.ngrams(texts).sign()
        entries = []
        for row, found in enumerate(of_texts):
            columns = np.setdiff1d(np.append(found, spans[row].best) if spans else found, NO_LABEL)
            vectors = self._vectors[columns]
            coverage = self._names.shares[columns] @ ngrams[[row]].toarray()[0]
            values = vectors @ text_vectors[row] + settings.coverage_weight * coverage
            if spans:
                values += settings.span_weight * (vectors @ spans[row].vectors.T).max(axis=1)
            entries.append((np.full(len(columns), row), columns, values))
        rows, columns, values = (np.concatenate(arrays) for arrays in zip(*entries, strict=True))
        values /= 1 + settings.span_weight + settings.coverage_weight
        return scores_from_entries(rows, columns, values, (len(documents), len(self._vectors)))

    def _spans(self, texts: Sequence[str]) -> list[_Spans]:
        """A span that several texts have is embedded and searched once."""
        settings = self._config.zero_shot
        spans = [word_spans(t, settings.span_words, settings.max_words) or [t] for t in texts]
        distinct = list(dict.fromkeys(span for own in spans for span in own))
        position = {span: number for number, span in enumerate(distinct)}
        vectors = self._encoder.text_vectors(distinct)
        best = self._index.search(vectors, _LABELS_A_SPAN)
        places = ([position[span] for span in own] for own in spans)
        return [_Spans(vectors[own], best[own]) for own in places]
