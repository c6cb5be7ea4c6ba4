"""Match label names by character n-grams, which find inflected forms and the parts of compounds."""

from __future__ import annotations

from collections.abc import Iterable

from scipy import sparse

from harness.core.documents import Document
from harness.core.text_analysis import TextAnalysis
from harness.text.tfidf import Tfidf, TfidfBlock

_NGRAMS = TfidfBlock(
    fields=("title",), word_pairs=False, analysis=TextAnalysis(tokens="characters", ngram_length=4)
)


class NameNgramIndex:
    """The character 4-grams of label names, each weighted by how few names have it.

    Parameters
    ----------
    names : iterable of str
        One name for each label.

    Attributes
    ----------
    vectors : scipy.sparse.csr_array
        Labels by n-grams. Each row has length 1.
    shares : scipy.sparse.csr_array
        The squares of `vectors`, so each row adds up to 1.
    """

    def __init__(self, names: Iterable[str]) -> None:
        documents = [Document("", name) for name in names]
        self._tfidf = Tfidf.fit([_NGRAMS], documents)
        self.vectors = self._tfidf.transform(documents)
        self.shares = self.vectors.power(2)
        self._postings = self.shares.T.tocsr()

    def ngrams(self, texts: Iterable[str]) -> sparse.csr_array:
        """Return `texts` by n-grams, weighted as the names are."""
        return self._tfidf.transform([Document("", text) for text in texts])

    def coverage(self, ngrams: sparse.csr_array, at_least: float) -> sparse.csr_array:
        """Return texts by labels: the share of each name that a row of `ngrams` holds.

        Shares below `at_least` are left out.
        """
        shares = ngrams.sign() @ self._postings
        shares.data[shares.data < at_least] = 0
        shares.eliminate_zeros()
        return shares
