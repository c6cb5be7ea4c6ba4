"""What a corpus is like: lengths, labels, the long tail, co-occurrence and duplicates."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from harness.core.documents import Document
from harness.core.features import feature_bytes
from harness.core.fields import ALL, CONTENT
from harness.data.dataset import Dataset
from harness.data.names import SplitName
from harness.metrics.frequency import LabelFrequency

# Communities among more labels than this take too long, so the rarest are then left out.
MOST_LABELS_IN_GRAPH = 10_000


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
        fields = self.data.fields
        words = {f: np.array([len(d.join([f]).split()) for d in documents]) for f in fields}
        return {field: counts for field, counts in words.items() if counts.any()}

    def labels_per_document(self, split: SplitName = "train") -> np.ndarray:
        return np.diff(self.data.splits[split].gold.indptr)

    @cached_property
    def together(self) -> sparse.coo_array:
        """How many documents each pair of labels shares, by their places in `by_frequency`."""
        gold = self.data.splits["train"].gold[:, self.by_frequency[:MOST_LABELS_IN_GRAPH]]
        return sparse.coo_array(sparse.triu(gold.T @ gold, k=1))

    @cached_property
    def communities(self) -> list[np.ndarray]:
        """Louvain's, largest first, each as columns with the most frequent first."""
        import networkx

        pairs, graph = self.together, networkx.Graph()
        edges = zip(pairs.row.tolist(), pairs.col.tolist(), pairs.data.tolist(), strict=True)
        graph.add_weighted_edges_from(sorted(edges))
        communities = networkx.community.louvain_communities(graph, seed=0) if pairs.nnz else []
        return [
            self.by_frequency[sorted(places)]
            for places in sorted(communities, key=len, reverse=True)
        ]

    def duplicates(self, split: SplitName, other: SplitName, titles: bool) -> int:
        """How many documents of `split` have a text that also is in `other`.

        Without `titles`, a title is compared only where a document has nothing else.
        """

        def content(document: Document) -> str | bytes:
            return (
                feature_bytes(document)
                or document.join([ALL if titles else CONTENT])
                or document.title
            )

        known = set(map(content, self.data.splits[other].documents))
        return sum(content(document) in known for document in self.data.splits[split].documents)
