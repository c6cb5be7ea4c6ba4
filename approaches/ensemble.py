"""A weighted blend of finished runs, with weights from their validation scores."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field

from harness import (
    NO_SCORE,
    Approach,
    Config,
    Document,
    HarnessError,
    Split,
    dense_scores,
    load_model,
    ranking_metrics,
    score_densely,
)


def _run_name(name: object) -> str:
    if isinstance(name, int | float):  # YAML has already lost a leading zero, or an "e".
        raise ValueError("this hash reads as a number: put it in quotes, or give the run's name")
    return str(name)


class EnsembleConfig(Config):
    runs: tuple[Annotated[str, BeforeValidator(_run_name)], ...] = Field(min_length=2)
    metric: str = Field(default="nDCG@5", pattern=r"^(P|R|RP|nDCG)@(1|3|5|10)$")
    steps: int = Field(default=20, ge=1)  # Weights are multiples of one over this, at the finest.


def _scale(scores: np.ndarray, gold_count: int) -> tuple[float, float]:
    """A run's lowest score, and how far above it lies the mean of its most confident scores."""
    values = scores[scores > NO_SCORE]
    if not len(values):
        return 0, 1
    # Where a run leaves labels without a score, its lowest one is still a sign in favour.
    lowest = float(values.min(initial=0 if len(values) < scores.size else np.inf))
    best = np.partition(values, -min(gold_count, len(values)))[-gold_count:]
    return lowest, float(best.mean() - lowest) or 1


class Ensemble(Approach[EnsembleConfig]):
    reads_training_split = False
    takes_features = True
    runs_setting = "runs"

    def fit(self, train: Split, validation: Split) -> None:
        if not validation.gold.nnz:
            raise HarnessError("An ensemble needs labelled validation documents.")
        self.runs = [self.context.finished_run(name) for name in self.config.runs]
        stored = [run.stored_scores(validation.documents) for run in self.runs]
        self.scales = np.array([_scale(scores, validation.gold.nnz) for scores in stored])
        # Greedy selection with replacement (Caruana et al., ICML 2004). The first step takes the
        # best single run and the best step is kept, so validation never does worse than that run.
        picks, best, units = np.zeros(len(stored)), -1.0, np.eye(len(stored))
        for _ in self.context.track(range(self.config.steps), "Weights"):
            blends = (self._blend(stored, picks + unit) for unit in units)
            metrics = [ranking_metrics(b, validation.gold)[self.config.metric] or 0 for b in blends]
            picks = picks + units[np.argmax(metrics)]
            if max(metrics) > best:
                best, self.weights = max(metrics), picks / picks.sum()
        weights = zip(self.runs, self.weights, strict=True)
        self.context.log_metrics(**{f"weight/{run.record.run}": w for run, w in weights})

    def _blend(self, scores: Sequence[np.ndarray], weights: np.ndarray) -> np.ndarray:
        blend, scored = np.zeros(scores[0].shape, np.float32), np.zeros(scores[0].shape, bool)
        for run_scores, weight, (lowest, spread) in zip(scores, weights, self.scales, strict=True):
            if weight:
                blend += dense_scores(run_scores - float(lowest), 0) * float(weight / spread)
                scored |= run_scores > NO_SCORE
        return np.where(scored, blend, np.float32(NO_SCORE))

    def score(self, documents: Sequence[Document]) -> np.ndarray:
        if self.runs:
            return self._blend([run.stored_scores(documents) for run in self.runs], self.weights)
        return self._blend(
            [score_densely(m.approach, documents) for m in self.models], self.weights
        )

    def save(self, folder: Path) -> None:
        used = np.flatnonzero(self.weights)
        np.savez(folder / "blend.npz", weights=self.weights[used], scales=self.scales[used])
        for place, number in enumerate(used):
            self.runs[number].copy_model(folder / f"run-{place}")

    def load(self, folder: Path) -> None:
        with np.load(folder / "blend.npz") as stored:
            self.weights, self.scales = stored["weights"], stored["scales"]
        self.runs = []
        self.models = [load_model(folder / f"run-{place}") for place in range(len(self.weights))]
