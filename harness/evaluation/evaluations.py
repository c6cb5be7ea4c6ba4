"""The evaluations that a record holds, and the per-document statistics behind them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from harness.data.names import SplitName
from harness.data.splitting.samples import Size, sample_rows
from harness.evaluation.outputs import Output
from harness.evaluation.protocols import EvaluationProtocol
from harness.evaluation.protocols.base import ProtocolResult
from harness.metrics import label_sets
from harness.metrics.names import ZERO_SHOT, Metrics, ProtocolName
from harness.metrics.top_labels import Reliability
from harness.system.files import digest

Choices = Literal["listed", "labels-only", "labels"]


class Evaluation(BaseModel):
    """The metrics of one protocol on one set of documents, as a record stores them."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    split: SplitName
    sample: str | int
    protocol: ProtocolName
    documents: int
    documents_fingerprint: str
    threshold: float
    depths: dict[str, int | None]
    metrics: Metrics
    # Set for a tagger only. "listed": it could pick terms that are no labels. "labels-only": the
    # same answers without those terms. "labels": the lists hold nothing but labels.
    choices: Choices | None = Field(default=None, exclude_if=lambda value: value is None)
    # The shortest and the longest ranking that MAP and MRR were measured on. None if every
    # document had all labels ranked, or the evaluation lacks those metrics.
    cut_at: tuple[int, int] | None = Field(default=None, exclude_if=lambda value: value is None)
    # Of each document's best labels, as many as RELIABILITY_AT. Empty without a calibrator.
    reliability: Reliability = Field(default=[], exclude_if=lambda value: not value)

    def kept_statistics(self, result: ProtocolResult) -> dict[str, np.ndarray]:
        """What a run stores of a result. Label sets are large, and only test figures are tested."""
        return {
            self.statistics_prefix + key: array
            for key, array in result.per_document.items()
            if self.split == "test" or not key.startswith(label_sets.PREFIX)
        }

    @property
    def statistics_prefix(self) -> str:
        """Where a run keeps its per-document statistics."""
        suffix = "-labels-only" if self.choices == "labels-only" else ""
        split = "" if self.split == "test" else f"{self.split}/"
        return f"{split}{self.protocol}{suffix}/"


class Subset(NamedTuple):
    """Which documents of a split were evaluated."""

    split_name: SplitName
    sample: str | int


class EvaluationLog:
    """Evaluates outputs, and keeps what a run stores of them."""

    def __init__(self, test_sample: Size) -> None:
        self._test_sample = test_sample
        self.evaluations: list[Evaluation] = []
        self.statistics: dict[str, np.ndarray] = {}

    def add(
        self,
        protocol: EvaluationProtocol,
        outputs: Mapping[Subset, Output],
        threshold: float,
        choices: Choices | None = None,
    ) -> None:
        for subset, output in outputs.items():
            result = self._evaluate(protocol, subset, output, threshold, choices)
            if subset.sample == ZERO_SHOT:
                continue
            ids, prefix = output.split.ids, self.evaluations[-1].statistics_prefix
            has_own_sample = subset != Subset("test", self._test_sample)
            self.statistics[f"{prefix}ids" if has_own_sample else "ids"] = np.array(ids, object)
            self.statistics |= self.evaluations[-1].kept_statistics(result)
            # So that a full run can be compared with the runs that can afford only the sample.
            if subset == Subset("test", "full") and len(rows := sample_rows(ids, "z95")) < len(ids):
                self._evaluate(protocol, Subset("test", "z95"), output, threshold, choices, rows)

    def _evaluate(
        self,
        protocol: EvaluationProtocol,
        subset: Subset,
        output: Output,
        threshold: float,
        choices: Choices | None,
        rows: list[int] | None = None,
    ) -> ProtocolResult:
        result = protocol.evaluate(output, threshold, rows)
        metrics = result.metrics
        if subset.sample == ZERO_SHOT:
            metrics = metrics | protocol.zero_shot_metrics(output, threshold)
        ids = (output.split if rows is None else output.split.take(rows)).ids
        self.evaluations.append(
            Evaluation(
                split=subset.split_name,
                sample=subset.sample,
                protocol=protocol.name,
                documents=len(ids),
                documents_fingerprint=digest(ids),
                threshold=threshold,
                depths=result.depths,
                metrics=metrics,
                choices=choices,
                cut_at=result.cut_at,
                reliability=result.reliability,
            )
        )
        return result
