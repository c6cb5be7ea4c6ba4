"""Fit trees of several settings on one training split."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from approaches.label_tree.clustering import build_tree
from approaches.label_tree.config import LabelTreeConfig
from approaches.label_tree.label_vectors import label_vectors
from approaches.label_tree.search import TrainedTree
from approaches.label_tree.training import train_classifiers, training_work
from approaches.label_tree.tree import NO_LEAF, Tree
from harness import Context, Split
from harness.text import Tfidf, feature_blocks

# A smaller fit is over within seconds, and needs no account of its stages.
_ANNOUNCED_FROM_DOCUMENTS = 20_000


class Learner:
    """It keeps the features and each clustering, which further settings can share."""

    def __init__(self, config: LabelTreeConfig, context: Context, train: Split) -> None:
        self._context, self._gold = context, train.gold
        self._seen = np.flatnonzero(train.label_counts)
        self._trees: dict[tuple[int, int], Tree] = {}
        self._announce(f"Making the features of {len(train):,} documents.")
        self.tfidf = Tfidf.fit(feature_blocks(config.features), train.documents)
        self._features = self.tfidf.transform(train.documents)

    def train(self, config: LabelTreeConfig) -> TrainedTree:
        tree = self._tree(config)
        self._announce(f"Training {len(tree.label) - 1:,} classifiers at the cost {config.cost}.")
        classifiers = train_classifiers(tree, self._features, self._gold, config, self._context)
        return TrainedTree(tree, classifiers, self._features.shape[1])

    def work(self, config: LabelTreeConfig) -> float:
        return training_work(self._tree(config), self._features, self._gold)

    def _tree(self, config: LabelTreeConfig) -> Tree:
        if (shape := (config.arity, int(config.max_leaves))) not in self._trees:
            seen, vectors = self._seen, sparse.csr_array((len(self._seen), 1), dtype=np.float32)
            if len(seen) > int(config.max_leaves):
                self._announce(f"Clustering {len(seen):,} labels.")
                vectors = label_vectors(self._features, self._gold[:, seen], self._context)
            tree = build_tree(vectors, *shape, self._context)
            labels = np.where(tree.label == NO_LEAF, NO_LEAF, seen[tree.label])
            self._trees[shape] = tree._replace(label=labels)
        return self._trees[shape]

    def _announce(self, stage: str) -> None:
        if self._gold.shape[0] >= _ANNOUNCED_FROM_DOCUMENTS:
            self._context.log(stage)
