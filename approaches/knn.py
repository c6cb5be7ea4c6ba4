"""Votes of the nearest training documents by TF-IDF cosine."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field
from scipy import sparse

from harness import Approach, ApproachInfo, Config, Document, Search, Split, TextField
from harness.text import TEXT_AND_TITLE, DocumentIndex, FeaturesSetting, votes


class KnnConfig(Config):
    features: FeaturesSetting = TEXT_AND_TITLE
    neighbours: int = Field(default=30, ge=1)
    power: float = Field(default=4, gt=0)  # A neighbour's vote weighs its cosine to this power.


SEARCH_SPACE = {
    "neighbours": Search(low=5, high=200, log=True),
    "power": Search(low=0.5, high=16, log=True),
}


class Knn(Approach[KnnConfig]):
    info = ApproachInfo(
        version="1",
        paradigm="nearest neighbours",
        implementation="xmc-harness",
        holds_documents=True,
        takes_features=True,
        search_space=SEARCH_SPACE,
    )

    def fields_read(self) -> Sequence[TextField]:
        return self.index.tfidf.fields

    def amount_read(self) -> str:
        return "all the text"

    def fit(self, train: Split, validation: Split) -> None:
        self.index = DocumentIndex.fit(self.config.features, train.documents)
        self.gold = train.gold

    def scores_per_document(self) -> int:
        return math.ceil(self.config.neighbours * (1 + self.gold.nnz / self.gold.shape[0]))

    def score(self, documents: Sequence[Document]) -> sparse.csr_array:
        positions, cosines = self.index.nearest(documents, self.config.neighbours)
        return votes(positions, cosines**self.config.power, self.gold)

    def save(self, folder: Path) -> None:
        self.index.save(folder)
        sparse.save_npz(folder / "gold.npz", self.gold)

    def load(self, folder: Path) -> None:
        self.index = DocumentIndex.load(self.config.features, folder)
        self.gold = sparse.load_npz(folder / "gold.npz")
