"""The settings of `label_tree`."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from harness import Config
from harness.text import AutoFeatures, AutoFeaturesSetting


class LabelTreeConfig(Config):
    features: AutoFeaturesSetting = AutoFeatures()
    arity: int = Field(default=128, ge=2)
    max_leaves: Annotated[int, Field(ge=2)] | Literal["auto"] = "auto"
    cost: Annotated[float, Field(gt=0)] | Literal["auto"] = "auto"
    smallest_weight: Annotated[float, Field(ge=0)] | Literal["auto"] = "auto"
    # The constant feature. At liblinear's usual 1, the solver needs about twice the passes.
    bias: float = Field(default=0.15, ge=0)
    # The solver stops after this many passes over a node's documents, or at this gradient.
    passes: int = Field(default=4, ge=1)
    tolerance: float = Field(default=0.1, gt=0)
    # How many inner nodes of each level are opened for a document.
    beam: Annotated[int, Field(ge=1)] | Literal["auto"] = "auto"
    # How the margins on a label's path make its score: by summed odds, or by squared hinge losses.
    path_score: Literal["odds", "hinge"] = "odds"
