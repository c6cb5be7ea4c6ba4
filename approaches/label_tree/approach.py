"""A label's score is the product of the classifiers' probabilities on its path from the root."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from joblib import delayed
from pydantic import Field
from scipy import sparse

from approaches.label_tree.napkin import cluster_labels, train_children
from harness import NO_SCORE, Approach, Config, Document, Search, Split, TextField, indicator_matrix
from harness.text import TEXT_AND_TITLE, FeaturesSetting, Tfidf

# Below this many stored features, starting worker processes costs more than it saves.
_WORTH_WORKERS = 1_000_000


class LabelTreeConfig(Config):
    features: FeaturesSetting = TEXT_AND_TITLE
    arity: int = Field(default=64, ge=2)
    max_leaves: int = Field(default=100, ge=2)
    cost: float = Field(default=2, gt=0)
    smallest_weight: float = Field(default=0.04, ge=0)


def _paths(parents: np.ndarray, leaves: np.ndarray) -> sparse.csr_array:
    """Labels by nodes: 1 from the label's leaf up to, but without, the root."""
    paths: list[list[int]] = []
    for node in leaves:
        paths.append([])
        while parents[node] >= 0:
            paths[-1].append(node)
            node = parents[node]
    return indicator_matrix(paths, len(parents))


SEARCH_SPACE = {
    "cost": Search(low=0.25, high=16, log=True),
    "arity": Search(choices=(16, 64, 128)),
    "smallest_weight": Search(low=0.01, high=0.15, log=True),
}


class LabelTree(Approach[LabelTreeConfig]):
    search_space = SEARCH_SPACE
    takes_features = True

    def fields_read(self) -> Sequence[TextField]:
        return self.tfidf.fields

    def fit(self, train: Split, validation: Split) -> None:
        config, seed = self.config, self.context.seed
        self.tfidf = Tfidf.fit(config.features, train.documents)
        features = self.tfidf.transform(train.documents)
        self.seen = np.flatnonzero(train.label_counts)
        gold = train.gold[:, self.seen]
        if len(self.seen) <= config.max_leaves or not features.nnz:
            leaves = np.arange(1, len(self.seen) + 1)
            parents = np.array([-1, *np.zeros_like(leaves)])
        else:
            parents, leaves = cluster_labels(features, gold, config.arity, config.max_leaves, seed)
        paths = _paths(parents, leaves)
        reaches = sparse.csc_array(gold @ paths).sign()
        families = [
            (
                reaches[:, [node]].indices if parents[node] >= 0 else np.arange(len(train)),
                np.flatnonzero(parents == node),
            )
            for node in np.unique(parents[parents >= 0])
        ]
        families.sort(key=lambda family: -len(family[0]) * len(family[1]))  # Slowest first.
        workers = self.context.threads if features.nnz > _WORTH_WORKERS else 1
        results = self.context.parallel(workers, return_as="generator")(
            delayed(train_children)(
                features,
                rows,
                reaches[:, children].tocsr()[rows],
                config.cost,
                config.smallest_weight,
                seed,
            )
            for rows, children in families
        )
        weights, biases = zip(
            *self.context.track(results, "Tree nodes", len(families)), strict=True
        )
        self.weights = sparse.vstack(weights, format="csr").T.tocsr()
        self.biases = np.concatenate(biases)
        self.paths = paths[:, np.concatenate([children for _, children in families])]

    def score(self, documents: Sequence[Document]) -> np.ndarray:
        margins = (self.tfidf.transform(documents) @ self.weights).toarray() + self.biases
        scores = np.full((len(documents), len(self.labels)), NO_SCORE, np.float32)
        # napkinXC reads a squared-hinge margin m as the probability exp(-max(0, 1 - m)^2).
        scores[:, self.seen] = np.exp(-(np.maximum(0, 1 - margins) ** 2 @ self.paths.T))
        return scores

    def save(self, folder: Path) -> None:
        self.tfidf.save(folder / "terms.npz")
        sparse.save_npz(folder / "weights.npz", self.weights, compressed=False)
        sparse.save_npz(folder / "paths.npz", self.paths)
        np.savez(folder / "nodes.npz", biases=self.biases, seen=self.seen)

    def load(self, folder: Path) -> None:
        self.tfidf = Tfidf.load(self.config.features, folder / "terms.npz")
        self.weights = sparse.load_npz(folder / "weights.npz")
        self.paths = sparse.load_npz(folder / "paths.npz")
        with np.load(folder / "nodes.npz") as stored:
            self.biases, self.seen = stored["biases"], stored["seen"]
