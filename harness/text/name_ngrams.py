"""Match label names by character n-grams, which find inflected forms and the parts of compounds."""

from __future__ import annotations

from collections.abc import Iterable
from weakref import WeakValueDictionary

import numpy as np
from scipy import sparse

from harness.core.document_table import DocumentTable
from harness.core.labels import LabelSpace
from harness.core.text_analysis import TextAnalysis
from harness.core.text_arrays import empty_texts, text_array
from harness.text.name_search import largest_shares, matrix_of, products_at, rows_of
from harness.text.tfidf import Tfidf, TfidfBlock

_NGRAMS = TfidfBlock(
    fields=("title",), word_pairs=False, analysis=TextAnalysis(tokens="characters", ngram_length=4)
)
_in_use: WeakValueDictionary[LabelSpace, NameNgramIndex] = WeakValueDictionary()


def _as_titles(texts: Iterable[str]) -> DocumentTable:
    titles = text_array(list(texts))
    empty = empty_texts(len(titles))
    return DocumentTable.of_columns(empty, {"title": titles, "body": empty})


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
        documents = _as_titles(names)
        self._tfidf = Tfidf.fit([_NGRAMS], documents)
        self.vectors = self._tfidf.transform(documents)
        self.shares = self.vectors.power(2)
        self._postings = rows_of(self.shares.T.tocsr())
        self._totals, self._owners = np.ones(len(documents), np.float32), np.arange(len(documents))

    @classmethod
    def shared(cls, labels: LabelSpace) -> NameNgramIndex:
        """An index of the names of these `labels`: one that is still in use, if any."""
        if (index := _in_use.get(labels)) is None:
            index = _in_use[labels] = cls(labels.names)
        return index

    def ngrams(self, texts: Iterable[str]) -> sparse.csr_array:
        """Return `texts` by n-grams, weighted as the names are."""
        return self._tfidf.transform(_as_titles(texts))

    def coverage(self, ngrams: sparse.csr_array, at_least: float) -> sparse.csr_array:
        """Return texts by labels: the share of each name that a row of `ngrams` holds.

        Shares below `at_least` are left out.
        """
        if ngrams.shape[1] != self.vectors.shape[1]:  # Compiled code trusts every index.
            raise ValueError("These n-grams are from another index.")
        found, lowest = rows_of(ngrams), float(at_least)
        shares = largest_shares(found, self._postings, self._totals, self._owners, lowest)
        return matrix_of(shares, len(self._owners))

    def matches_at(
        self, ngrams: sparse.csr_array, rows: np.ndarray, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return cosines and coverage, for the pairs of `rows` of `ngrams` and label `columns`."""
        return (
            products_at(ngrams, self.vectors, rows, columns, np.float64),
            products_at(ngrams.sign(), self.shares, rows, columns, np.float64),
        )
