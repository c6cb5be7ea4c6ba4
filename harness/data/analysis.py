"""What a corpus is like: lengths, labels, the long tail, co-occurrence and duplicates."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from harness.core.document_table import any_features, joined_texts
from harness.core.documents import Document
from harness.core.features import feature_bytes
from harness.core.fields import ALL, CONTENT, TextField
from harness.core.text_arrays import strings
from harness.data.cooccurrence import Pairs, most_frequent_pairs
from harness.data.dataset import Dataset
from harness.data.names import SplitName
from harness.metrics.frequency import LabelFrequency

# Communities take time and memory for each pair of labels in each document, so these are bounded.
MOST_LABELS_IN_GRAPH, MOST_LABELS_OF_A_DOCUMENT = 10_000, 1000
_MOST_PAIRS_IN_GRAPH = 10_000_000
_TEXTS_AT_ONCE = 1000


@dataclass(frozen=True)
class Communities:
    """Louvain's, largest first, each as columns with the most frequent first."""

    members: list[np.ndarray]
    too_long: int  # The documents that were left out for their number of labels.
    sample: int | None  # How many of the others were drawn, unless all were used.


@dataclass(frozen=True)
class Analysis:
    """All metrics but those by split are of the training split."""

    data: Dataset

    @cached_property
    def frequency(self) -> LabelFrequency:
        return self.data.frequency

    @cached_property
    def by_frequency(self) -> np.ndarray:
        """The columns of the training labels, most frequent first."""
        counts = self.frequency.counts
        return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]

    @cached_property
    def section_words(self) -> dict[str, np.ndarray]:
        """For each field that holds any text, the words of each document."""
        documents = self.data.splits["train"].documents
        words = {
            field: np.array([len(text.split()) for text in _texts(documents, field)])
            for field in self.data.fields
        }
        return {field: counts for field, counts in words.items() if counts.any()}

    def labels_per_document(self, split: SplitName = "train") -> np.ndarray:
        return np.diff(self.data.splits[split].gold.indptr)

    def most_together(self, count: int) -> Pairs:
        """The pairs of labels that share the most documents, by their places in `by_frequency`."""
        gold = self.data.splits["train"].gold[:, self.by_frequency]
        return most_frequent_pairs(gold, None, count)

    def together(self, count: int) -> np.ndarray:
        """How many documents each pair of the `count` most frequent labels shares."""
        gold = self.data.splits["train"].gold[:, self.by_frequency[:count]]
        shared = (gold.T @ gold).toarray()
        np.fill_diagonal(shared, 0)
        return shared

    @cached_property
    def communities(self) -> Communities:
        from harness.data.communities import louvain

        columns = self.by_frequency[:MOST_LABELS_IN_GRAPH]
        gold = self.data.splits["train"].gold[:, columns]
        sizes = np.diff(gold.indptr).astype(np.int64)
        rows = np.flatnonzero(sizes <= MOST_LABELS_OF_A_DOCUMENT)
        rows = np.random.default_rng(0).permutation(rows)
        drawn = rows[np.cumsum(sizes[rows] * (sizes[rows] - 1)) <= _MOST_PAIRS_IN_GRAPH]
        gold = gold[np.sort(drawn)]
        graph = gold.T.tocsr() @ gold
        graph.data[_on_diagonal(graph)] = 0
        graph.eliminate_zeros()
        community_of = louvain(graph)
        places = np.flatnonzero(np.diff(graph.indptr))  # The others share no document.
        places = places[np.argsort(community_of[places], kind="stable")]
        groups = np.split(places, np.flatnonzero(np.diff(community_of[places])) + 1)
        groups = sorted(filter(len, groups), key=lambda own: (-len(own), own[0]))
        sample = len(drawn) if len(drawn) < len(rows) else None
        return Communities([columns[own] for own in groups], len(sizes) - len(rows), sample)

    def duplicates(self, split: SplitName, other: SplitName, titles: bool) -> int:
        """How many documents of `split` have a text that also is in `other`.

        Without `titles`, a title is compared only where a document has nothing else.
        """
        known = set(self._digests[other, titles])
        return sum(digest in known for digest in self._digests[split, titles])

    @cached_property
    def _digests(self) -> dict[tuple[SplitName, bool], list[bytes]]:
        """Sets of the texts themselves would be a second copy of the corpus."""
        return {
            (name, titles): _digests(split.documents, titles)
            for name, split in self.data.splits.items()
            for titles in (False, True)
        }


def _on_diagonal(matrix: sparse.csr_array) -> np.ndarray:
    """`setdiag` would sort and copy the matrix."""
    rows = np.arange(matrix.shape[0], dtype=np.int32)
    return matrix.indices == np.repeat(rows, np.diff(matrix.indptr))


def _texts(documents: Sequence[Document], field: TextField) -> Iterator[str]:
    for start in range(0, len(documents), _TEXTS_AT_ONCE):
        yield from strings(joined_texts(documents[start : start + _TEXTS_AT_ONCE], [field]))


def _digests(documents: Sequence[Document], titles: bool) -> list[bytes]:
    texts = _texts(documents, ALL if titles else CONTENT)
    contents = (
        (text or title).encode(errors="surrogatepass")
        for text, title in zip(texts, _texts(documents, "title"), strict=True)
    )
    if any_features(documents):
        contents = (feature_bytes(d) or own for d, own in zip(documents, contents, strict=True))
    return [hashlib.sha256(content).digest() for content in contents]
