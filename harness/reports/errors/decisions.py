"""The labels that a run chose for each test document, beside the gold ones."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from harness.core.errors import HarnessError
from harness.core.labels import LabelSpace
from harness.core.scores import Scores, ranked_places, scores_from_entries, top_k
from harness.data.loading import DataSource
from harness.evaluation.score_store import ScoreStore
from harness.reports.tables.entries import Entry
from harness.store.folders import SCORES, stored_labels
from harness.store.gold import TestGold, gold_of


def _as_many_as_gold(scores: Scores, gold_counts: np.ndarray) -> sparse.csr_array:
    # A ranking is padded to its depth, so only documents with about as many labels share one.
    _, magnitudes = np.frexp(gold_counts)
    entries = [np.empty((2, 0), int)]
    for magnitude in np.unique(magnitudes):
        own = np.flatnonzero(magnitudes == magnitude)
        rows, columns, ranks = ranked_places(top_k(scores[own], int(gold_counts[own].max())))
        entries.append(np.array([own[rows], columns])[:, ranks < gold_counts[own[rows]]])
    rows, columns = np.hstack(entries)
    return scores_from_entries(rows, columns, np.ones(len(rows), np.float32), scores.shape)


@dataclass(frozen=True)
class Decisions:
    """Columns past the labels are an imported run's `outside_ids`."""

    entry: Entry
    labels: LabelSpace
    outside_ids: list[str]
    test: TestGold
    rows: np.ndarray  # Those of `test` that the entry covers.
    gold: sparse.csr_array
    selected: sparse.csr_array

    @classmethod
    def of(cls, entry: Entry, dataset: DataSource | None, *, by_rank: bool = False) -> Decisions:
        """With `by_rank`, a document gets as many of its best labels as it has gold ones."""
        run, test = entry.run, gold_of(entry.run, dataset)
        store, stored = ScoreStore(run.folder / SCORES / "test"), stored_labels(run)
        if store.ids != test.ids or not entry.statistics:
            raise HarnessError(
                f"The files in {run.folder} are damaged. Repeat the run with --force."
            )
        gold_counts, parts, end = np.diff(test.gold.indptr), [], 0
        for _, scores in store.batches_with_ids():
            start, end = end, end + scores.shape[0]
            if by_rank:
                parts.append(_as_many_as_gold(scores, gold_counts[start:end]))
            else:
                parts.append(run.record.decider.select(scores, entry.evaluation.threshold))
        rows = entry.statistics.rows
        selected, gold = sparse.vstack(parts, format="csr")[rows], test.gold[rows]
        gold.resize(selected.shape)
        outside = stored.get("outside", {}).get("test", [])
        return cls(entry, LabelSpace.from_json(stored), outside, test, rows, gold, selected)

    @cached_property
    def correct(self) -> sparse.csr_array:
        return sparse.csr_array(self.selected.multiply(self.gold))

    @cached_property
    def missed(self) -> sparse.csr_array:
        return self.gold - self.correct

    @cached_property
    def spurious(self) -> sparse.csr_array:
        return self.selected - self.correct

    @cached_property
    def by_column(self) -> np.ndarray:
        """The correct, selected and gold counts, by column."""
        matrices = (self.correct, self.selected, self.gold)
        return np.array([np.bincount(m.indices, minlength=m.shape[1]) for m in matrices])

    @property
    def by_label(self) -> np.ndarray:
        return self.by_column[:, : len(self.labels)]

    @cached_property
    def by_document(self) -> np.ndarray:
        return np.array([np.diff(m.indptr) for m in (self.correct, self.selected, self.gold)])

    def names_in(self, matrix: sparse.csr_array) -> list[list[str]]:
        """For each document, the names of its labels in one of the matrices."""
        names = [*self.labels.names, *self.outside_ids]
        return [
            [names[c] for c in sorted(own)] for own in np.split(matrix.indices, matrix.indptr[1:-1])
        ]
