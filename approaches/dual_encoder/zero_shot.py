"""Score labels with an untrained embedder. A name usually answers to a few words of the text."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from approaches.dual_encoder.config import DualEncoderConfig
from approaches.dual_encoder.search import LabelIndex
from approaches.dual_encoder.transformer import TransformerEncoder
from harness import NO_LABEL, Context, Document, scores_from_entries
from harness.text import TextAnalysis, Tfidf, TfidfBlock

_LABELS_A_SPAN = 20
_NGRAMS = TfidfBlock(
    fields=("title",), word_pairs=False, analysis=TextAnalysis(tokens="characters", ngram_length=4)
)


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
        names = [Document("", name) for name in context.labels.names]
        self._tfidf = Tfidf.fit([_NGRAMS], names)
        self._ngram_shares = self._tfidf.transform(names).power(2)  # Each row adds up to 1.

    def score(self, documents: Sequence[Document]) -> sparse.csr_array:
        """The best labels of the text and of each span are found, and then scored in full."""
        settings, texts = self._config.zero_shot, self._encoder.texts(documents)
        lengths = settings.span_words if settings.span_weight else ()
        spans = [word_spans(text, lengths, settings.max_words) or [text] for text in texts]
        distinct = list(dict.fromkeys(span for own in spans for span in own))
        position = {span: number for number, span in enumerate(distinct)}
        text_vectors, span_vectors = map(self._encoder.text_vectors, (texts, distinct))
        of_texts, _ = self._index.search(text_vectors, self._config.index.top)
        of_spans, _ = self._index.search(span_vectors, _LABELS_A_SPAN)
        ngrams = self._tfidf.transform([Document("", text) for text in texts]).sign()
        entries = []
        for row, own in enumerate(spans):
            places = [position[span] for span in own]
            columns = np.setdiff1d(np.append(of_texts[row], of_spans[places]), [NO_LABEL])
            vectors = self._vectors[columns]
            coverage = self._ngram_shares[columns] @ ngrams[[row]].toarray()[0]
            values = vectors @ text_vectors[row] + settings.coverage_weight * coverage
            values += settings.span_weight * (vectors @ span_vectors[places].T).max(axis=1)
            entries.append((np.full(len(columns), row), columns, values))
        rows, columns, values = (np.concatenate(arrays) for arrays in zip(*entries, strict=True))
        values /= 1 + settings.span_weight + settings.coverage_weight
        return scores_from_entries(rows, columns, values, (len(documents), len(self._vectors)))
