"""The settings of `label_tree`."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from harness import Config
from harness.text import TEXT_AND_TITLE, FeaturesSetting


class LabelTreeConfig(Config):
    features: FeaturesSetting = TEXT_AND_TITLE
    arity: int = Field(default=64, ge=2)
    max_leaves: int = Field(default=100, ge=2)
    cost: float = Field(default=2, gt=0)
    smallest_weight: float = Field(default=0.1, ge=0)
    # The constant feature. At liblinear's usual 1, the solver needs about twice the passes.
    bias: float = Field(default=0.15, ge=0)
    # The solver stops after this many passes over a node's documents, or at this gradient.
    passes: int = Field(default=4, ge=1)
    tolerance: float = Field(default=0.1, gt=0)
    # How many inner nodes of each level are opened for a document.
    beam: int = Field(default=10, ge=1)
    # How the margins on a label's path make its score: by summed odds, or by squared hinge losses.
    path_score: Literal["odds", "hinge"] = "odds"
