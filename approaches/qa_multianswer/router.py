"""Guess which category lists hold an answer, for the open protocol."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from approaches.qa_multianswer.config import RouterConfig
from harness import Document, LabelSpace, Split
from harness.text import Tfidf


@dataclass(frozen=True)
class Router:
    """One logistic regression on TF-IDF for each list."""

    tfidf: Tfidf
    weights: np.ndarray
    biases: np.ndarray

    @classmethod
    def fit(cls, config: RouterConfig, train: Split, labels: LabelSpace, seed: int) -> Router:
        tfidf = Tfidf.fit([config.features], train.documents)
        features = tfidf.transform(train.documents)
        targets = labels.lists_with_answers(train.gold).toarray()
        weights = np.zeros((features.shape[1], targets.shape[1]), np.float32)
        # A list that is always or never asked keeps its smoothed share.
        biases = logit((targets.sum(axis=0) + 0.5) / (len(train) + 1))
        for number, target in enumerate(targets.T):
            if features.shape[1] and 0 < target.sum() < len(target):
                model = LogisticRegression(C=config.cost, solver="liblinear", random_state=seed)
                model.fit(features, target)
                weights[:, number], biases[number] = model.coef_[0], model.intercept_[0]
        return cls(tfidf, weights, biases)

    def probabilities(self, documents: Sequence[Document]) -> np.ndarray:
        """Documents by lists."""
        return expit(self.tfidf.transform(documents) @ self.weights + self.biases)

    def save(self, folder: Path) -> None:
        self.tfidf.save(folder / "router_terms.npz")
        np.savez(folder / "router.npz", weights=self.weights, biases=self.biases)

    @classmethod
    def load(cls, config: RouterConfig, folder: Path) -> Router:
        tfidf = Tfidf.load([config.features], folder / "router_terms.npz")
        with np.load(folder / "router.npz") as stored:
            return cls(tfidf, stored["weights"], stored["biases"])
