"""Everything that is fitted below the trees: it picks candidates and describes them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from approaches.rerank.config import RerankConfig, chosen
from approaches.rerank.families import FAMILIES, Batch, Candidates, Family, Features, Training
from approaches.rerank.families.base import Evidence, Reader
from approaches.rerank.families.neighbours import NEIGHBOURS
from approaches.rerank.pairs import Pairs
from approaches.rerank.similarities import cosines, mixed
from harness import (
    Approach,
    Context,
    Document,
    Split,
    best_scores,
    ranked_places,
    score_sparsely,
    scored_entries,
    scores_at,
    scores_from_entries,
    scores_per_document,
    top_k,
    without_ids,
)
from harness.text import DocumentIndex

DOCUMENTS_AT_ONCE = 3000
# The sources' scores for a batch.
_SCORES_AT_ONCE = 16_000_000
# What a thread holds for its documents: similarities to the training documents, in each of three
# matrices, and labels that it has evidence of, in each of a dozen.
_CELLS_A_THREAD, _LABELS_A_THREAD = 7_500_000, 1_000_000
_DOCUMENTS_A_THREAD = 250
_GUESSED_LABELS = 20
_RANKED_LABELS = 64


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
        self._scores_a_document = 0  # The most that a batch has had, on average.

    def fit(self, train: Split) -> None:
        """Learn the indexes and the families, from the split that the sources were fitted on."""
        labels, map_in_threads = self.context.labels, self.context.map_in_threads
        self._take_gold(train.gold)
        self.indexes = {n: DocumentIndex.fit([b], train.documents) for n, b in self._blocks.items()}
        for name in self.family_names:
            kind = FAMILIES[name]
            state = kind.learn(Training(train, labels, self.config, self.indexes, map_in_threads))
            self.families[name] = kind(labels, train.gold, state, self.config)

    def _take_gold(self, gold: sparse.csr_array) -> None:
        gold.check_format()  # Compiled code trusts every index.
        self.gold, counts = gold, gold.sum(axis=0)
        self._is_unseen, self._is_rare = (
            counts == 0,
            (counts > 0) & (counts < self.config.rare_below),
        )
        # The most labels that a document's neighbours can hand on to it.
        self._handed_on = min(int(np.sort(np.diff(gold.indptr))[-NEIGHBOURS:].sum()), len(counts))

    def scores_per_document(self, names: Iterable[str]) -> int:
        """The most that these sources may give together."""
        return sum(max(scores_per_document(self.sources[n]), self._handed_on) for n in names)

    def scores(self, documents: Sequence[Document]) -> dict[str, sparse.csr_array]:
        """By source."""
        documents = without_ids(documents)
        return {name: score_sparsely(source, documents) for name, source in self.sources.items()}

    def describe(self, documents: Sequence[Document]) -> Iterator[tuple[Pairs, sparse.csr_array]]:
        """For one batch after another, its candidates and all the scores of the lead source."""
        documents, start = without_ids(documents), 0
        while start < len(documents):
            # A source that may score every label, as label_match, mostly scores far fewer.
            expected = self._scores_a_document or self.scores_per_document(self.sources)
            size = min(DOCUMENTS_AT_ONCE, _SCORES_AT_ONCE // max(expected, self._handed_on, 1))
            batch = documents[start : start + max(size, 1)]
            yield self._describe_batch(batch)
            start += len(batch)

    def describe_all(self, documents: Sequence[Document]) -> Pairs:
        parts, done, starts = [], 0, range(0, len(documents), DOCUMENTS_AT_ONCE)
        for start in self.context.track(starts, "Features"):
            for pairs, lead in self.describe(documents[start : start + DOCUMENTS_AT_ONCE]):
                parts.append(replace(pairs, rows=pairs.rows + done))
                done += lead.shape[0]
        return Pairs.joined(parts)

    def _describe_batch(self, documents: Sequence[Document]) -> tuple[Pairs, sparse.csr_array]:
        scores, terms, readings = self._read(documents)
        entries = sum(own.nnz for own in scores.values())
        self._scores_a_document = max(self._scores_a_document, entries // len(documents))

        def describe_part(rows: slice) -> Pairs:
            own_scores, own_terms, own_readings = (
                {name: whole[rows] for name, whole in kind.items()}
                for kind in (scores, terms, readings)
            )
            similarities = self._similarities(own_terms) if self._compares else {}
            guess = _guess(own_scores[self.config.lead])
            batch = Batch(documents[rows], guess, similarities, own_scores, own_terms, own_readings)
            pairs = self._describe(batch)
            return replace(pairs, rows=pairs.rows + rows.start)

        parts = self.context.map_in_threads(describe_part, self._parts(len(documents)))
        return Pairs.joined(parts), scores[self.config.lead]

    def _read(self, documents: Sequence[Document]) -> list[dict[str, Any]]:
        """The sources' scores, the terms and the families' readings.

        They are made side by side, since each spends part of its time in Python, on one core.
        """
        kinds: list[dict[str, Reader]] = [
            {name: partial(score_sparsely, source) for name, source in self.sources.items()},
            {view: index.tfidf.transform for view, index in self.indexes.items()},
            {n: own for family in self.families.values() for n, own in family.readers().items()},
        ]
        readers = [reader for kind in kinds for reader in kind.values()]
        results = iter(self.context.map_in_threads(lambda read: read(documents), readers))
        return [{name: next(results) for name in kind} for kind in kinds]

    def _parts(self, count: int) -> list[slice]:
        """The rows of a batch, in parts of about equal size that a thread can hold."""
        most = min(_DOCUMENTS_A_THREAD, _LABELS_A_THREAD // max(self._handed_on, 1))
        most = min(most, _CELLS_A_THREAD // self.gold.shape[0]) if self._compares else most
        parts, threads = math.ceil(count / max(most, 1)), self.context.threads
        if parts > 1:  # Then every thread gets as many.
            parts = math.ceil(parts / threads) * threads
        size = math.ceil(count / parts)
        return [slice(start, start + size) for start in range(0, count, size)]

    def _describe(self, batch: Batch) -> Pairs:
        evidence = {name: family.evidence(batch) for name, family in self.families.items()}
        candidates = self._candidates(batch.scores, evidence)
        features: dict[str, np.ndarray] = {}
        for name, source_scores in batch.scores.items():
            described = _score_features(source_scores, candidates)
            features |= {f"source.{name}.{key}": values for key, values in described}
        for name, family in self.families.items():
            described = family.features(batch, evidence[name], candidates)
            features |= {f"{name}.{key}": values for key, values in described}
        table = np.ascontiguousarray(np.stack(list(features.values()), dtype=np.float32).T)
        return Pairs(*candidates, table, list(features))

    def _similarities(self, terms: Mapping[str, sparse.csr_array]) -> dict[str, np.ndarray]:
        views = (view for view in ("title", "text") if view in terms)
        found = {view: cosines(terms[view], self.indexes[view].postings) for view in views}
        both = mixed(found["title"], found["text"]) if "title" in found else found["text"]
        return found | {"both": both}

    def _candidates(
        self, scores: Mapping[str, sparse.csr_array], evidence: dict[str, Evidence]
    ) -> Candidates:
        """The best labels of each source, and those that the families suggest."""
        rankings, is_unseen, width = [], self._is_unseen, self.gold.shape[1]
        for name, source in self.config.sources.items():
            rankings.append(_best_labels(scores[name], chosen(source.top)))
            rankings.append(_best_labels(scores[name], source.top_rare, self._is_rare))
            rankings.append(_best_labels(scores[name], source.top_unseen, is_unseen))
        for name, family in self.families.items():
            for wanted, among in ((family.suggests, None), (family.suggests_unseen, is_unseen)):
                for key, count in wanted.items():
                    rankings.append(top_k(_positive(evidence[name][key]), count, among))
        rows, columns, _ = ranked_places(np.hstack(rankings))
        return Candidates(*np.divmod(np.unique(rows * width + columns), width))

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
        self._take_gold(sparse.load_npz(folder / "gold.npz"))
        for name, source in self.sources.items():
            source.load(folder / f"source-{name}")
        self.indexes = {
            name: DocumentIndex.load([block], folder / f"index-{name}")
            for name, block in self._blocks.items()
        }
        if any(len(index) != self.gold.shape[0] for index in self.indexes.values()):
            raise ValueError("an index does not fit its documents")
        for name in self.family_names:
            state = {
                path.stem: (np.load if path.suffix == ".npy" else sparse.load_npz)(path)
                for path in (folder / f"family-{name}").glob("*.np[yz]")
            }
            self.families[name] = FAMILIES[name](self.context.labels, self.gold, state, self.config)


def _best_labels(
    scores: sparse.csr_array, count: int, among: np.ndarray | None = None
) -> np.ndarray:
    """A ranking is padded to its length, so that is no more than a document has scores."""
    return top_k(scores, min(count, int(np.diff(scores.indptr).max(initial=0))), among)


def _positive(evidence: sparse.csr_array) -> sparse.csr_array:
    """0 means that a family knows nothing of the label."""
    positive = evidence.maximum(0)
    positive.eliminate_zeros()
    return positive


def _score_features(scores: sparse.csr_array, candidates: Candidates) -> Features:
    rows, columns, ranks = ranked_places(top_k(scores, _RANKED_LABELS))
    known, best = candidates.lookup(scores, np.nan), np.full(scores.shape[0], np.nan, scores.dtype)
    best_rows = rows[ranks == 0]
    best_values = scores_at(scores, best_rows, columns[ranks == 0])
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
