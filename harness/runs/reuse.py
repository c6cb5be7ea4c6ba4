"""A finished run, for an approach that builds on it."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.core.documents import Document
from harness.core.errors import HarnessError
from harness.core.scores import dense_scores
from harness.evaluation.score_store import ScoreStore
from harness.runs.record import MODEL, RECORD, SCORES, Identity, Record, Run


@dataclass(frozen=True)
class ReusedRun:
    _run: Run

    @classmethod
    def open(cls, name: str, results: Path, user: Identity) -> ReusedRun:
        run = Run.open(name, results)
        for key in ("data_fingerprint", "thesaurus_fingerprint", "task"):
            if getattr(run.record, key) != getattr(user, key):
                raise HarnessError(f"{name} has another {key.replace('_', ' ')} than this run.")
        if not run.complete:
            raise HarnessError(f"{name} has no scores, as on a fresh clone. Repeat its run first.")
        return cls(run)

    @property
    def record(self) -> Record:
        """The record without its metrics, which would give away the test split's."""
        return self._run.record.model_copy(update={"evaluations": [], "history": []})

    def stored_scores(self, documents: Sequence[Document]) -> np.ndarray:
        """The scores that it gave these validation or test documents, dense."""
        waiting = {document.id: row for row, document in enumerate(documents)}
        by_row: dict[int, np.ndarray] = {}
        for split in ("validation", "test"):
            store = ScoreStore(self._run.folder / SCORES / split)
            if waiting.keys().isdisjoint(store.ids):
                continue
            for batch_ids, batch in store.batches_with_ids():
                places = [place for place, id_ in enumerate(batch_ids) if id_ in waiting]
                rows = (waiting.pop(batch_ids[place]) for place in places)
                by_row |= dict(zip(rows, dense_scores(batch[places]), strict=True))
        if waiting:
            raise HarnessError(
                f"{self.record.run} did not score the document {next(iter(waiting))!r}. "
                f"Pass a --sample that it covers, such as {self.record.sample['test']}."
            )
        return np.array([by_row[row] for row in range(len(documents))])

    def copy_model(self, folder: Path) -> None:
        """Copy what `load_model(folder)` needs, so that the original can be deleted."""
        shutil.copytree(self._run.folder / MODEL, folder / MODEL)
        shutil.copy(self._run.folder / RECORD, folder)
