"""A weighted blend of finished runs, with weights from their validation scores."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field
from scipy import sparse

from harness import (
    Approach,
    ApproachInfo,
    Config,
    Document,
    HarnessError,
    Split,
    TextField,
    fields_read,
    load_model,
    ranking_metrics,
    score_sparsely,
    scored_entries,
    scores_from_entries,
)


def _run_name(name: object) -> str:
    if isinstance(name, int | float):  # YAML has already lost a leading zero, or an "e".
        raise ValueError("this hash reads as a number: put it in quotes, or give the run's name")
    return str(name)


class EnsembleConfig(Config):
    runs: tuple[Annotated[str, BeforeValidator(_run_name)], ...] = Field(min_length=2)
    metric: str = Field(default="nDCG@5", pattern=r"^(P|R|RP|nDCG)@[1-9][0-9]{0,3}$")
    steps: int = Field(default=20, ge=1)  # Weights are multiples of one over this, at the finest.


def _scale(scores: sparse.csr_array, gold_count: int, most_kept: int) -> tuple[float, float]:
    """A run's lowest score, and how far above it lies the mean of its most confident scores."""
    values = scores.data
    if not len(values):
        return 0, 1
    # Where a run leaves labels without a score, its lowest one is still a sign in favour.
    lowest = float(values.min(initial=0 if len(values) < scores.shape[0] * most_kept else np.inf))
    best = np.partition(values, -min(gold_count, len(values)))[-gold_count:]
    return lowest, float(best.mean() - lowest) or 1


class Ensemble(Approach[EnsembleConfig]):
    info = ApproachInfo(
        version="2",
        paradigm="ensemble",
        citation="Caruana et al., ICML 2004",
        implementation="xmc-harness",
        learns_from="nothing",
        takes_features=True,
        documents_per_batch=10_000,  # Each batch reads the members' stored scores anew.
    )

    def fields_read(self) -> Sequence[TextField]:
        if self.runs:  # While it is fitted, it reads its members' stored scores.
            return ["all"]
        return [field for model in self.models for field in fields_read(model.approach)]

    def amount_read(self) -> str:
        return "what its members read"

    def fit(self, train: Split, validation: Split) -> None:
        if not validation.gold.nnz:
            raise HarnessError("An ensemble needs labelled validation documents.")
        self.runs = [self.context.finished_run(name) for name in self.config.runs]
        self.depth, self.label_groups = self.runs[0].depth, self.runs[0].label_groups
        stored = [run.best_scores(validation.documents) for run in self.runs]
        metric, k = self.config.metric, int(self.config.metric.partition("@")[2])
        if self.runs[0].depth < min(k, len(self.labels)):
            raise HarnessError(f"To blend for {metric}, set measure.k=[{k}] here and in its runs.")
        most_kept = np.bincount(self.runs[0].label_groups).clip(max=self.depth).sum()
        self.scales = np.array(
            [_scale(scores, validation.gold.nnz, most_kept) for scores in stored]
        )
        # Greedy selection with replacement (Caruana et al., ICML 2004). The first step takes the
        # best single run and the best step is kept, so validation never does worse than that run.
        picks, best, units = np.zeros(len(stored)), -1.0, np.eye(len(stored))
        for _ in self.context.track(range(self.config.steps), "Weights"):
            blends = (self._blend(stored, picks + unit) for unit in units)
            metrics = [ranking_metrics(b, validation.gold, k)[metric] or 0 for b in blends]
            picks = picks + units[np.argmax(metrics)]
            if max(metrics) > best:
                best, self.weights = max(metrics), picks / picks.sum()
        weights = zip(self.runs, self.weights, strict=True)
        self.context.log_metrics(**{f"weight/{run.record.run}": w for run, w in weights})

    def _blend(self, scores: Sequence[sparse.csr_array], weights: np.ndarray) -> sparse.csr_array:
        entries = []
        for run_scores, weight, (lowest, spread) in zip(scores, weights, self.scales, strict=True):
            if weight:
                rows, columns, values = scored_entries(run_scores)
                entries.append((rows, columns, (values - float(lowest)) * float(weight / spread)))
        rows, columns, values = (np.concatenate(arrays) for arrays in zip(*entries, strict=True))
        return scores_from_entries(rows, columns, values.astype(np.float32), scores[0].shape)

    def scores_per_document(self) -> int:
        # Three label groups from each run.
        return 3 * self.depth * len(self.weights)

    def score(self, documents: Sequence[Document]) -> sparse.csr_array:
        if self.runs:
            return self._blend([run.best_scores(documents) for run in self.runs], self.weights)
        cut = (self.depth, self.label_groups)
        scores = [score_sparsely(model.approach, documents, *cut) for model in self.models]
        return self._blend(scores, self.weights)

    def save(self, folder: Path) -> None:
        used = np.flatnonzero(self.weights)
        np.savez(
            folder / "blend.npz",
            weights=self.weights[used],
            scales=self.scales[used],
            depth=self.runs[0].depth,
            label_groups=self.runs[0].label_groups,
        )
        for place, number in enumerate(used):
            self.runs[number].copy_model(folder / f"run-{place}")

    def load(self, folder: Path) -> None:
        with np.load(folder / "blend.npz") as stored:
            self.weights, self.scales = stored["weights"], stored["scales"]
            self.depth, self.label_groups = int(stored["depth"]), stored["label_groups"]
        self.runs = []
        # A blend has no backbone, so "auto" gives it the CPU. Its members choose for themselves.
        device = self.context.requested_device or self.context.device
        self.models = [
            load_model(folder / f"run-{place}", device=device) for place in range(len(self.weights))
        ]
