"""Everything that is fitted below the trees: it picks candidates and describes them."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from approaches.rerank.config import RerankConfig
from approaches.rerank.families import FAMILIES, Batch, Family, Features
from approaches.rerank.pairs import Pairs
from harness import NO_SCORE, Context, Document, Split, ranked_places, score_densely, top_k
from harness.text import DocumentIndex, TfidfBlock

_DOCUMENTS_AT_ONCE = 1000
# Each thread holds a few dense matrices of this many cells, and one for each feature by label.
_CELLS_A_THREAD = 5_000_000
_MOST_THREADS = 8
_GUESSED_LABELS = 20
_RANKED_LABELS = 64


def without_ids(documents: Sequence[Document]) -> list[Document]:
    """Only text may count: an id such as 32007R0464 gives away year, kind and number."""
    return [replace(document, id="") for document in documents]


class FirstStage:
    def __init__(self, config: RerankConfig, context: Context, families: Sequence[str]) -> None:
        self.config, self.context, self.family_names = config, context, families
        self.sources = {name: source.create(context) for name, source in config.sources.items()}
        self._blocks: dict[str, TfidfBlock] = {}
        if any(FAMILIES[name].needs_similarities for name in families):
            self._blocks = {"title": config.title_index, "text": config.text_index}
        self.families: dict[str, Family] = {}

    def fit(self, train: Split, validation: Split) -> None:
        labels, self.gold = self.context.labels, train.gold
        for source in self.sources.values():
            source.fit(train, validation)
        self.indexes = {n: DocumentIndex.fit([b], train.documents) for n, b in self._blocks.items()}
        for name in self.family_names:
            kind = FAMILIES[name]
            state = kind.learn(train, labels, self.config)
            self.families[name] = kind(labels, train.gold, state, self.config)

    def describe(self, documents: Sequence[Document]) -> tuple[Pairs, np.ndarray]:
        """The candidates of one batch, and the lead source's scores for all labels."""
        documents = without_ids(documents)
        size = max(1, _CELLS_A_THREAD // max(self.gold.shape[0], 8 * self.gold.shape[1]))

        def describe_part(start: int) -> Pairs:
            part = slice(start, start + size)
            pairs = self._describe(documents[part], {n: s[part] for n, s in scores.items()})
            return replace(pairs, rows=pairs.rows + start)

        with ThreadPoolExecutor(min(self.context.threads, _MOST_THREADS)) as pool:
            scored = pool.map(partial(score_densely, documents=documents), self.sources.values())
            scores = dict(zip(self.sources, scored, strict=True))
            parts = list(pool.map(describe_part, range(0, len(documents), size)))
        return Pairs.joined(parts), scores[self.config.lead]

    def describe_all(self, documents: Sequence[Document]) -> Pairs:
        parts = []
        for start in self.context.track(range(0, len(documents), _DOCUMENTS_AT_ONCE), "Features"):
            pairs, _ = self.describe(documents[start : start + _DOCUMENTS_AT_ONCE])
            parts.append(replace(pairs, rows=pairs.rows + start))
        return Pairs.joined(parts)

    def _describe(self, documents: Sequence[Document], scores: dict[str, np.ndarray]) -> Pairs:
        chosen = np.zeros((len(documents), self.gold.shape[1]), bool)
        counts = self.gold.sum(axis=0)
        rare = (counts > 0) & (counts < self.config.rare_below)
        features: dict[str, np.ndarray] = {}
        for name, source in self.config.sources.items():
            _propose(chosen, scores[name], source.top)
            _propose(chosen, scores[name], source.top_rare, rare)
            _propose(chosen, scores[name], source.top_unseen, counts == 0)
            features |= {f"source.{name}.{key}": v for key, v in _score_features(scores[name])}
        similarities = {name: index.similarities(documents) for name, index in self.indexes.items()}
        if similarities:
            similarities["both"] = 0.45 * similarities["title"] + 0.55 * similarities["text"]
        batch = Batch(documents, _guess(scores[self.config.lead]), similarities)
        for family_name, family in self.families.items():
            for name, values in family.features(batch):
                features[f"{family_name}.{name}"] = values
                if name in family.suggests or name in family.suggests_unseen:
                    # NaN and 0 both mean that the family knows nothing of the label.
                    positive = np.where(values > 0, values, np.float32(NO_SCORE))
                    _propose(chosen, positive, family.suggests.get(name, 0))
                    _propose(chosen, positive, family.suggests_unseen.get(name, 0), counts == 0)
        rows, columns = np.nonzero(chosen)
        table = np.empty((len(rows), len(features)), np.float32)
        for position, values in enumerate(features.values()):
            table[:, position] = np.broadcast_to(values, chosen.shape)[rows, columns]
        return Pairs(rows, columns, table, list(features))

    def save(self, folder: Path) -> None:
        sparse.save_npz(folder / "gold.npz", self.gold)
        for name, source in self.sources.items():
            (folder / f"source-{name}").mkdir()
            source.save(folder / f"source-{name}")
        for name, index in self.indexes.items():
            index.save(folder / f"index-{name}")
        for name, family in self.families.items():
            (home := folder / f"family-{name}").mkdir()
            for key, value in family.state.items():
                (np.save if isinstance(value, np.ndarray) else sparse.save_npz)(home / key, value)

    def load(self, folder: Path) -> None:
        self.gold = sparse.load_npz(folder / "gold.npz")
        for name, source in self.sources.items():
            source.load(folder / f"source-{name}")
        self.indexes = {
            name: DocumentIndex.load([block], folder / f"index-{name}")
            for name, block in self._blocks.items()
        }
        for name in self.family_names:
            state = {
                path.stem: (np.load if path.suffix == ".npy" else sparse.load_npz)(path)
                for path in (folder / f"family-{name}").glob("*.np[yz]")
            }
            self.families[name] = FAMILIES[name](self.context.labels, self.gold, state, self.config)


def _propose(
    chosen: np.ndarray, scores: np.ndarray, count: int, among: np.ndarray | None = None
) -> None:
    """Mark each row's best labels as candidates."""
    if count:
        group = np.arange(scores.shape[1]) if among is None else np.flatnonzero(among)
        rows, best, _ = ranked_places(
            top_k(scores if among is None else scores.take(group, 1), count)
        )
        chosen[rows, group[best]] = True


def _score_features(scores: np.ndarray) -> Features:
    rows, columns, ranks = ranked_places(top_k(scores, _RANKED_LABELS))
    rank = np.full(scores.shape, _RANKED_LABELS, np.float32)
    rank[rows, columns] = ranks
    known = np.where(scores > NO_SCORE, scores, np.nan)
    best = np.fmax.reduce(known, axis=1, keepdims=True)
    yield "score", known
    yield "rank", rank
    yield "of_best", known / np.where(best == 0, np.nan, best)
    yield "total", scores.clip(0).sum(axis=1, keepdims=True)


def _guess(lead: np.ndarray) -> sparse.csr_array:
    rows, columns, _ = ranked_places(top_k(lead, _GUESSED_LABELS))
    values = lead[rows, columns].clip(0)
    totals = np.bincount(rows, values, len(lead)).clip(1e-30)
    shares = (values / totals[rows]).astype(np.float32)
    return sparse.csr_array((shares, (rows, columns)), shape=lead.shape)
