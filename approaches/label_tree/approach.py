"""Cluster the labels into a tree, train a classifier for each node, and search it from the root."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from approaches.label_tree.choice import TreeSearch, first_values
from approaches.label_tree.config import LabelTreeConfig
from approaches.label_tree.learner import Learner
from approaches.label_tree.search import TrainedTree
from approaches.label_tree.tree import load_tree, save_tree
from harness import (
    ApproachInfo,
    ChoosingApproach,
    Document,
    Scores,
    Search,
    SettingSearch,
    Split,
    TextField,
)
from harness.text import Tfidf, chosen_features, feature_blocks

SEARCH_SPACE = {
    "cost": Search(low=0.02, high=32, log=True),
    "arity": Search(choices=(16, 64, 128)),
    "smallest_weight": Search(low=0.005, high=0.3, log=True),
}


class LabelTree(ChoosingApproach[LabelTreeConfig]):
    info = ApproachInfo(
        version="2",
        paradigm="label tree",
        implementation="xmc-harness",
        takes_features=True,
        documents_per_batch=4000,
        search_space=SEARCH_SPACE,
    )
    tfidf: Tfidf
    trained: TrainedTree
    _winner: tuple[Tfidf, TrainedTree] | None

    def fields_read(self) -> Sequence[TextField]:
        return self.tfidf.fields

    def amount_read(self) -> str:
        return "all the text"

    def scores_per_document(self) -> int:
        config = self.config
        reached = 2 * int(config.beam) * max(int(config.max_leaves), config.arity)
        return min(reached, len(self.labels))

    def choose(self, train: Split, validation: Split) -> dict[str, Any]:
        label_count, context = int(np.count_nonzero(train.label_counts)), self.context
        values = first_values(self.config, label_count)
        choices = chosen_features(self.config.features, train) | values
        judge = SettingSearch(context, train, validation)
        if not (values.keys() - {"beam"} and judge.is_possible):
            return choices
        config = self.config.model_copy(update=choices)
        with context.stage("fit"):
            learner = Learner(config, context, train)
        search = TreeSearch(learner, config, context, judge)
        search.run(set(values), label_count)
        self._winner = learner.tfidf, search.trained
        return choices | {key: getattr(search.config, key) for key in values}

    def fit(self, train: Split, validation: Split) -> None:
        self._winner = None
        super().fit(train, validation)
        if self._winner:  # The search has trained it already.
            self.tfidf, self.trained = self._winner
        else:
            learner = Learner(self.config, self.context, train)
            self.tfidf, self.trained = learner.tfidf, learner.train(self.config)

    def score(self, documents: Sequence[Document]) -> Scores:
        return self.trained.score(self.tfidf.transform(documents), self.config, self.context)

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.tfidf.save(folder / "terms.npz")
        save_tree(folder / "tree.npz", self.trained.tree, self.trained.classifiers)

    def load(self, folder: Path) -> None:
        super().load(folder)
        self.tfidf = Tfidf.load(feature_blocks(self.config.features), folder / "terms.npz")
        term_count = sum(map(len, self.tfidf.terms))
        tree, classifiers = load_tree(folder / "tree.npz", term_count, len(self.labels))
        self.trained = TrainedTree(tree, classifiers, term_count)
