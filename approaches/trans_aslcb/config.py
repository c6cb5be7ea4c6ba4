"""The settings of trans_aslcb. The defaults are the report's, on all the text."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from harness import Config
from harness.neural import LossConfig, Precision, Segment, TrainingConfig


class SamplingConfig(Config):
    """The labels that a training document is scored on. Scoring always covers all labels."""

    # Its gold labels, filled up to this many with those of its nearest training documents.
    listed: int = Field(default=48, ge=1)
    neighbours: int = Field(default=64, ge=1)
    random: int = Field(default=32, ge=1)  # Drawn anew each time, to stand for all the others.


class TransConfig(TrainingConfig):
    segments: tuple[Segment, ...] = Field(
        default=(Segment(max_tokens=512, clean=True),),
        min_length=1,
    )
    attention: Literal["label-wise", "global"] = "label-wise"
    # Which weights start from the embedded label names, and the length that those are scaled to.
    output_start: float | None = Field(default=1, gt=0)
    query_start: float | None = Field(default=None, gt=0)
    bias_start: float = -2
    loss: LossConfig = LossConfig(beta=0.996, gamma_positive=0.5, gamma_negative=2, margin=0.05)
    sampling: SamplingConfig | None = None
    cache_states: bool = False  # For as long as the backbone is frozen.
    state_precision: Precision = "float32"

    epochs: int = Field(default=40, ge=1)
    frozen_epochs: int | None = Field(default=31, ge=0)  # None: all of them.
    batch_size: int = Field(default=16, ge=1)
    accumulation_steps: int = Field(default=4, ge=1)
    learning_rate: float = Field(default=1e-3, gt=0)
    unfrozen_learning_rate: float = Field(default=5e-4, gt=0)
    backbone_learning_rate: float = Field(default=1e-6, gt=0)
    warmup_share: float = Field(default=0.1, ge=0, le=1)
    max_gradient_norm: float | None = Field(default=None, gt=0)

    @property
    def unfrozen_epochs(self) -> int:
        return 0 if self.frozen_epochs is None else max(self.epochs - self.frozen_epochs, 0)
