"""A finished run, for an approach that builds on it."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from harness.core.documents import Document, Split
from harness.core.errors import HarnessError
from harness.core.scores import best_scores
from harness.evaluation.score_store import ScoreStore
from harness.metrics.frequency import LabelFrequency
from harness.metrics.names import CUTOFFS
from harness.store.folders import MODEL, RECORD, SCORES, Run
from harness.store.records import Identity, RunRecord


def _depth(run: Identity) -> int:
    return max([*CUTOFFS, *run.measure.get("k", ())])


@dataclass(frozen=True, eq=False)
class ReusedRun:
    _folder: Path
    record: RunRecord  # Without its metrics, which would give away the test split's.
    label_groups: np.ndarray
    depth: int

    @classmethod
    def open(
        cls, name: str, results: Path, members: list[Run], user: Identity, train: Split
    ) -> ReusedRun:
        # A member may lie outside the results folder.
        run = next((m for m in members if m.record.run == name), None) or Run.open(name, results)
        for key in ("data_fingerprint", "thesaurus_fingerprint", "task"):
            if getattr(run.record, key) != getattr(user, key):
                raise HarnessError(f"{name} has another {key.replace('_', ' ')} than this run.")
        if not isinstance(run.record, RunRecord):
            raise HarnessError(f"{name} is imported, and has no model to build on.")
        if run.record.rule:
            raise HarnessError(
                f"{name} has a rule applied. Build on its run, {run.record.rule_applied_to}."
            )
        # The row of a blend must say whether validation documents are in its training data.
        if run.record.refit != user.refit:
            state = "was refitted, and this run is not" if run.record.refit else "was not refitted"
            raise HarnessError(f"{name} {state}. Set refit=true for all of them, or for none.")
        if not run.complete:
            raise HarnessError(f"{name} has no scores, as on a fresh clone. Repeat its run first.")
        run.require_scores()
        if _depth(run.record) < min(_depth(user), run.record.label_count or 0):
            raise HarnessError(
                f"{name} keeps only the best {_depth(run.record)} labels of each group. Run it "
                "with the same measure.k as this run."
            )
        record = run.record.model_copy(update={"evaluations": [], "history": []})
        return cls(run.folder, record, LabelFrequency.of(train).group_numbers, _depth(user))

    def best_scores(self, documents: Sequence[Document]) -> sparse.csr_array:
        waiting = {document.id: row for row, document in enumerate(documents)}
        parts, rows = [], []
        for split in ("validation", "test"):
            store = ScoreStore(self._folder / SCORES / split)
            if waiting.keys().isdisjoint(store.ids):
                continue
            for batch_ids, batch in store.batches_with_ids():
                if places := [place for place, id_ in enumerate(batch_ids) if id_ in waiting]:
                    rows += [waiting.pop(batch_ids[place]) for place in places]
                    parts.append(best_scores(batch[places], self.depth, self.label_groups))
        if waiting:
            raise HarnessError(
                f"{self.record.run} did not score the document {next(iter(waiting))!r}. "
                f"Pass a --sample that it covers, such as {self.record.sample['test']}."
            )
        return sparse.vstack(parts, format="csr")[np.argsort(rows)]

    def copy_model(self, folder: Path) -> None:
        """Copy what `load_model(folder)` needs, so that the original can be deleted."""
        shutil.copytree(self._folder / MODEL, folder / MODEL)
        shutil.copy(self._folder / RECORD, folder)
