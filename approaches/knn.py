"""Votes of the nearest training documents by TF-IDF cosine."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field
from scipy import sparse

from harness import Approach, Config, Document, Search, Split, TextField
from harness.text import TEXT_AND_TITLE, DocumentIndex, FeaturesSetting, nearest, votes

# Similarities held at once, which bounds memory whatever the size of the training split.
_CELLS_AT_ONCE = 8_000_000


class KnnConfig(Config):
    features: FeaturesSetting = TEXT_AND_TITLE
    neighbours: int = Field(default=30, ge=1)
    power: float = Field(default=4, gt=0)  # A neighbour's vote weighs its cosine to this power.


SEARCH_SPACE = {
    "neighbours": Search(low=5, high=200, log=True),
    "power": Search(low=0.5, high=16, log=True),
}


class Knn(Approach[KnnConfig]):
    search_space = SEARCH_SPACE
    takes_features = True

    def fields_read(self) -> Sequence[TextField]:
        return self.index.tfidf.fields

    def fit(self, train: Split, validation: Split) -> None:
        self.index = DocumentIndex.fit(self.config.features, train.documents)
        self.gold = train.gold

    def score(self, documents: Sequence[Document]) -> sparse.csr_array:
        size, parts = max(1, _CELLS_AT_ONCE // len(self.index)), []
        for start in range(0, len(documents), size):
            similarities = self.index.similarities(documents[start : start + size])
            positions, cosines = nearest(similarities, self.config.neighbours)
            parts.append(votes(positions, cosines**self.config.power, self.gold))
        return sparse.vstack(parts, format="csr")

    def save(self, folder: Path) -> None:
        self.index.save(folder)
        sparse.save_npz(folder / "gold.npz", self.gold)

    def load(self, folder: Path) -> None:
        self.index = DocumentIndex.load(self.config.features, folder)
        self.gold = sparse.load_npz(folder / "gold.npz")
