"""Everything that is fitted below the trees: it picks candidates and describes them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from approaches.rerank.config import RerankConfig, chosen
from approaches.rerank.families import FAMILIES, Batch, Candidates, Family, Features, Training
from approaches.rerank.families.base import Evidence
from approaches.rerank.pairs import Pairs
from harness import (
    Approach,
    Context,
    Document,
    Split,
    best_scores,
    ranked_places,
    score_sparsely,
    scored_entries,
    scores_from_entries,
    scores_per_document,
    top_k,
)
from harness.text import DocumentIndex

_DOCUMENTS_AT_ONCE = 1000
# The sources' scores for a batch.
_SCORES_AT_ONCE = 16_000_000
# Each thread holds a few matrices of similarities to the training documents, with this many cells.
_CELLS_A_THREAD = 5_000_000
_SPARSE_PART = 100  # The documents of a thread, where it holds no such matrix.
_GUESSED_LABELS = 20
_RANKED_LABELS = 64


def without_ids(documents: Sequence[Document]) -> list[Document]:
    """Only text may count: an id such as 32007R0464 gives away year, kind and number."""
    return [_without_id(document) if document.id else document for document in documents]


def _without_id(document: Document) -> Document:
    anonymous = copy(document)  # `replace` would spell out ready features as text.
    object.__setattr__(anonymous, "id", "")
    return anonymous


def fit_sources(
    config: RerankConfig, context: Context, train: Split, validation: Split
) -> dict[str, Approach[Any]]:
    sources = {name: source.create(context) for name, source in config.sources.items()}
    for source in sources.values():
        source.fit(train, validation)
    return sources


class FirstStage:
    def __init__(
        self,
        config: RerankConfig,
        context: Context,
        sources: Mapping[str, Approach[Any]],
        families: Sequence[str],
    ) -> None:
        self.config, self.context = config, context
        self.sources, self.family_names = sources, families
        self._compares = any(FAMILIES[name].needs_similarities for name in families)
        blocks, reads_terms = {}, any(FAMILIES[name].needs_terms for name in families)
        if self._compares or reads_terms:
            blocks = {"title": chosen(config.title_index), "text": chosen(config.text_index)}
        if reads_terms:
            blocks["ngrams"] = chosen(config.ngram_index)
        self._blocks = {view: block for view, block in blocks.items() if block}
        self.families: dict[str, Family] = {}

    def fit(self, train: Split) -> None:
        """Learn the indexes and the families, from the split that the sources were fitted on."""
        labels, self.gold = self.context.labels, train.gold
        self.indexes = {n: DocumentIndex.fit([b], train.documents) for n, b in self._blocks.items()}
        for name in self.family_names:
            kind = FAMILIES[name]
            state = kind.learn(Training(train, labels, self.config, self.indexes))
            self.families[name] = kind(labels, train.gold, state, self.config)

    def scores_per_document(self) -> int:
        return sum(scores_per_document(source) for source in self.sources.values())

    def scores(self, documents: Sequence[Document]) -> dict[str, sparse.csr_array]:
        """By source."""
        documents = without_ids(documents)
        return {name: score_sparsely(source, documents) for name, source in self.sources.items()}

    def describe(self, documents: Sequence[Document]) -> tuple[Pairs, sparse.csr_array]:
        """The candidates of one batch, and all the scores of the lead source."""
        documents, scores = without_ids(documents), self.scores(documents)
        size = max(1, _CELLS_A_THREAD // self.gold.shape[0]) if self._compares else _SPARSE_PART

        def describe_part(start: int) -> Pairs:
            part = slice(start, start + size)
            pairs = self._describe(documents[part], {n: s[part] for n, s in scores.items()})
            return replace(pairs, rows=pairs.rows + start)

        parts = self.context.map_in_threads(describe_part, range(0, len(documents), size))
        return Pairs.joined(parts), scores[self.config.lead]

    def describe_all(self, documents: Sequence[Document]) -> Pairs:
        parts = []
        size = max(1, min(_DOCUMENTS_AT_ONCE, _SCORES_AT_ONCE // self.scores_per_document()))
        for start in self.context.track(range(0, len(documents), size), "Features"):
            pairs, _ = self.describe(documents[start : start + size])
            parts.append(replace(pairs, rows=pairs.rows + start))
        return Pairs.joined(parts)

    def _describe(
        self, documents: Sequence[Document], scores: dict[str, sparse.csr_array]
    ) -> Pairs:
        terms = {view: index.tfidf.transform(documents) for view, index in self.indexes.items()}
        similarities = self._similarities(terms) if self._compares else {}
        batch = Batch(documents, _guess(scores[self.config.lead]), similarities, scores, terms)
        evidence = {name: family.evidence(batch) for name, family in self.families.items()}
        candidates = self._candidates(scores, evidence)
        features: dict[str, np.ndarray] = {}
        for name, source_scores in scores.items():
            described = _score_features(source_scores, candidates)
            features |= {f"source.{name}.{key}": values for key, values in described}
        for name, family in self.families.items():
            described = family.features(batch, evidence[name], candidates)
            features |= {f"{name}.{key}": values for key, values in described}
        table = np.stack(list(features.values()), axis=1, dtype=np.float32)
        return Pairs(*candidates, table, list(features))

    def _similarities(self, terms: Mapping[str, sparse.csr_array]) -> dict[str, np.ndarray]:
        views = (view for view in ("title", "text") if view in terms)
        found = {view: (terms[view] @ self.indexes[view].postings).toarray() for view in views}
        both = 0.45 * found["title"] + 0.55 * found["text"] if "title" in found else found["text"]
        return found | {"both": both}

    def _candidates(
        self, scores: dict[str, sparse.csr_array], evidence: dict[str, Evidence]
    ) -> Candidates:
        """The best labels of each source, and those that the families suggest."""
        counts = self.gold.sum(axis=0)
        is_unseen, is_rare = counts == 0, (counts > 0) & (counts < self.config.rare_below)
        rankings = []
        for name, source in self.config.sources.items():
            rankings.append(top_k(scores[name], chosen(source.top)))
            rankings.append(top_k(scores[name], source.top_rare, is_rare))
            rankings.append(top_k(scores[name], source.top_unseen, is_unseen))
        for name, family in self.families.items():
            for wanted, among in ((family.suggests, None), (family.suggests_unseen, is_unseen)):
                for key, count in wanted.items():
                    rankings.append(top_k(_positive(evidence[name][key]), count, among))
        rows, columns, _ = ranked_places(np.hstack(rankings))
        return Candidates(*np.divmod(np.unique(rows * len(counts) + columns), len(counts)))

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


def _positive(evidence: sparse.csr_array) -> sparse.csr_array:
    """0 means that a family knows nothing of the label."""
    positive = evidence.maximum(0)
    positive.eliminate_zeros()
    return positive


def _score_features(scores: sparse.csr_array, candidates: Candidates) -> Features:
    rows, columns, ranks = ranked_places(top_k(scores, _RANKED_LABELS))
    known, best = candidates.lookup(scores, np.nan), np.full(scores.shape[0], np.nan, scores.dtype)
    best_rows, _, best_values = scored_entries(best_scores(scores, 1))
    best[best_rows] = np.where(best_values == 0, np.nan, best_values)
    rank_of = scores_from_entries(rows, columns, ranks, scores.shape)
    yield "score", known
    yield "rank", candidates.lookup(rank_of, _RANKED_LABELS)
    yield "of_best", known / best[candidates.rows]
    yield "total", scores.maximum(0).sum(axis=1)[candidates.rows]


def _guess(lead: sparse.csr_array) -> sparse.csr_array:
    rows, columns, values = scored_entries(best_scores(lead, _GUESSED_LABELS))
    values = values.clip(0)
    totals = np.bincount(rows, values, lead.shape[0]).clip(1e-30)
    return scores_from_entries(
        rows, columns, (values / totals[rows]).astype(np.float32), lead.shape
    )
