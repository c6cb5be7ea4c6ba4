"""What a protocol must say: how an output is scored, and how its table is ranked and shown."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from scipy import sparse

from harness.core.labels import LabelSpace
from harness.evaluation.outputs import Output
from harness.metrics.frequency import LabelFrequency
from harness.metrics.names import CUTOFFS, Metrics, ProtocolName
from harness.metrics.top_labels import Reliability


@dataclass(frozen=True)
class ProtocolResult:
    metrics: Metrics
    per_document: dict[str, np.ndarray]
    # The shortest ranking that a document got, overall and in each label group.
    depths: dict[str, int | None] = field(default_factory=dict)
    cut_at: tuple[int, int] | None = None  # See `Evaluation`.
    reliability: Reliability = field(default_factory=list)


class EvaluationProtocol(ABC):
    """One question that is put to every approach."""

    name: ClassVar[ProtocolName]
    headline: ClassVar[str]
    # The keys of `Dataset.label_fingerprints` that its metrics depend on.
    depends_on: ClassVar[tuple[str, ...]]
    # Whether an approach that has `tag` answers with it, and not with `score`.
    uses_tagger: ClassVar[bool] = False

    def __init__(
        self,
        labels: LabelSpace,
        frequency: LabelFrequency,
        cutoffs: Sequence[int] = CUTOFFS,
        dataset_headline: str = "RP@5",
    ) -> None:
        self.labels, self.frequency, self.cutoffs = labels, frequency, cutoffs
        self.dataset_headline = dataset_headline

    @classmethod
    def applies_to(cls, labels: LabelSpace) -> bool:
        return True

    def needed_scores(self, gold: sparse.csr_array) -> list[sparse.csr_array]:
        """The places whose scores `best_threshold` needs, however low they are."""
        return []

    @abstractmethod
    def best_threshold(self, validation: Output) -> float:
        """The threshold with the best F1 on the validation split."""

    @abstractmethod
    def evaluate(
        self, output: Output, threshold: float, rows: Sequence[int] | None = None
    ) -> ProtocolResult:
        """All metrics of the output, or of some `rows` of its split."""

    def zero_shot_metrics(self, output: Output, threshold: float) -> Metrics:
        """Further metrics for the documents that have a label with no training example."""
        return {}

    @classmethod
    @abstractmethod
    def tested_metrics(cls, dataset_headline: str) -> list[str]:
        """The metrics that get intervals and paired tests unless others are asked for."""

    @classmethod
    @abstractmethod
    def table_columns(cls, dataset_headline: str, task: str, sample: str | int) -> list[str]:
        """The metrics that a table shows, with the one that ranks it first."""
