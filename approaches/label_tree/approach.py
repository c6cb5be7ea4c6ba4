"""Cluster the labels into a tree, train a classifier for each node, and search it from the root."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse

from approaches.label_tree.clustering import build_tree
from approaches.label_tree.config import LabelTreeConfig
from approaches.label_tree.label_vectors import label_vectors
from approaches.label_tree.search import beam_search
from approaches.label_tree.training import train_classifiers
from approaches.label_tree.tree import NO_LEAF, load_tree, save_tree
from harness import Approach, ApproachInfo, Document, Scores, Search, Split, TextField
from harness.text import Tfidf

SEARCH_SPACE = {
    "cost": Search(low=0.25, high=16, log=True),
    "arity": Search(choices=(16, 64, 128)),
    "smallest_weight": Search(low=0.01, high=0.15, log=True),
}
# A smaller fit is over within seconds, and needs no account of its stages.
_ANNOUNCED_FROM_DOCUMENTS = 20_000
_FEWEST_DOCUMENTS_A_THREAD = 100


class LabelTree(Approach[LabelTreeConfig]):
    info = ApproachInfo(
        version="2",
        paradigm="label tree",
        implementation="xmc-harness",
        takes_features=True,
        documents_per_batch=4000,
        search_space=SEARCH_SPACE,
    )

    def fields_read(self) -> Sequence[TextField]:
        return self.tfidf.fields

    def amount_read(self) -> str:
        return "all the text"

    def scores_per_document(self) -> int:
        reached = 2 * self.config.beam * max(self.config.max_leaves, self.config.arity)
        return min(reached, len(self.labels))

    def fit(self, train: Split, validation: Split) -> None:
        config, context = self.config, self.context

        def announce(stage: str) -> None:
            if len(train) >= _ANNOUNCED_FROM_DOCUMENTS:
                context.log(stage)

        announce(f"Step 1 of 3: the features of {len(train):,} documents.")
        self.tfidf = Tfidf.fit(config.features, train.documents)
        features = self.tfidf.transform(train.documents)
        seen = np.flatnonzero(train.label_counts)
        announce(f"Step 2 of 3: clustering {len(seen):,} labels.")
        vectors = label_vectors(features, train.gold[:, seen], context)
        tree = build_tree(vectors, config.arity, config.max_leaves, context)
        del vectors
        self.tree = tree._replace(label=np.where(tree.label == NO_LEAF, NO_LEAF, seen[tree.label]))
        announce(f"Step 3 of 3: training {len(tree.label) - 1:,} classifiers.")
        self.classifiers = train_classifiers(self.tree, features, train.gold, config, context)

    def score(self, documents: Sequence[Document]) -> Scores:
        features = self.tfidf.transform(documents)
        size = max(math.ceil(len(documents) / self.context.threads), _FEWEST_DOCUMENTS_A_THREAD)

        def search(start: int) -> sparse.csr_array:
            part = features[start : start + size]
            return beam_search(self.tree, self.classifiers, part, self.config, len(self.labels))

        parts = self.context.map_in_threads(search, range(0, len(documents), size))
        return sparse.vstack(parts, format="csr")

    def save(self, folder: Path) -> None:
        self.tfidf.save(folder / "terms.npz")
        save_tree(folder / "tree.npz", self.tree, self.classifiers)

    def load(self, folder: Path) -> None:
        self.tfidf = Tfidf.load(self.config.features, folder / "terms.npz")
        term_count = sum(map(len, self.tfidf.terms))
        self.tree, self.classifiers = load_tree(folder / "tree.npz", term_count, len(self.labels))
