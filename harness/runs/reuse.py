"""A finished run, for an approach that builds on it."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from harness.core.documents import Document, Split
from harness.core.errors import HarnessError
from harness.core.scores import Scores, best_scores, dense_scores, sparse_scores
from harness.evaluation.score_store import ScoreStore
from harness.metrics.frequency import LabelFrequency
from harness.metrics.names import CUTOFFS
from harness.plugins.parts import score_densely
from harness.runs.record import MODEL, RECORD, SCORES, Identity, Record, Run
from harness.runs.saved_models import load_model
from harness.system.progress import log


def _depth(run: Identity) -> int:
    return max([*CUTOFFS, *run.measure.get("k", ())])


@dataclass(frozen=True, eq=False)
class ReusedRun:
    _run: Run
    label_groups: np.ndarray
    depth: int

    @classmethod
    def open(cls, name: str, results: Path, user: Identity, train: Split) -> ReusedRun:
        run = Run.open(name, results)
        for key in ("data_fingerprint", "thesaurus_fingerprint", "task"):
            if getattr(run.record, key) != getattr(user, key):
                raise HarnessError(f"{name} has another {key.replace('_', ' ')} than this run.")
        if run.record.imported:
            raise HarnessError(f"{name} is imported, and has no model to build on.")
        if not run.complete:
            raise HarnessError(f"{name} has no scores, as on a fresh clone. Repeat its run first.")
        if _depth(run.record) < min(_depth(user), run.record.label_count or 0):
            raise HarnessError(
                f"{name} keeps only the best {_depth(run.record)} labels of each group. Run it "
                "with the same measure.k as this run."
            )
        return cls(run, LabelFrequency.of(train).group_numbers, _depth(user))

    @property
    def record(self) -> Record:
        """The record without its metrics, which would give away the test split's."""
        return self._run.record.model_copy(update={"evaluations": [], "history": []})

    def stored_scores(self, documents: Sequence[Document]) -> np.ndarray:
        """All the scores that it gave these validation or test documents, dense."""
        stored = dense_scores(self._rows(documents, sparse_scores))
        if (self._run.record.label_count or 0) <= _depth(self._run.record):
            return stored
        # The run kept only its best scores, so its model gives the others again.
        try:
            approach = load_model(self._run).approach
        except HarnessError as error:
            log.warning("Only the best scores of %s are at hand. %s", self.record.run, error)
            return stored
        return score_densely(approach, documents)

    def best_scores(self, documents: Sequence[Document]) -> sparse.csr_array:
        return self._rows(documents, partial(best_scores, k=self.depth, groups=self.label_groups))

    def _rows(
        self, documents: Sequence[Document], cut: Callable[[Scores], sparse.csr_array]
    ) -> sparse.csr_array:
        waiting = {document.id: row for row, document in enumerate(documents)}
        parts, rows = [], []
        for split in ("validation", "test"):
            store = ScoreStore(self._run.folder / SCORES / split)
            if waiting.keys().isdisjoint(store.ids):
                continue
            for batch_ids, batch in store.batches_with_ids():
                if places := [place for place, id_ in enumerate(batch_ids) if id_ in waiting]:
                    rows += [waiting.pop(batch_ids[place]) for place in places]
                    parts.append(cut(batch[places]))
        if waiting:
            raise HarnessError(
                f"{self.record.run} did not score the document {next(iter(waiting))!r}. "
                f"Pass a --sample that it covers, such as {self.record.sample['test']}."
            )
        return sparse.vstack(parts, format="csr")[np.argsort(rows)]

    def copy_model(self, folder: Path) -> None:
        """Copy what `load_model(folder)` needs, so that the original can be deleted."""
        shutil.copytree(self._run.folder / MODEL, folder / MODEL)
        shutil.copy(self._run.folder / RECORD, folder)
