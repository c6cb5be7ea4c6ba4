"""The settings of `rerank`."""

from __future__ import annotations

import re
from typing import Self

from pydantic import Field, model_validator

from harness import Config, Part
from harness.text import TextAnalysis, TfidfBlock

HEADS = 4  # The network's attention heads.


class Source(Part):
    """An approach that proposes candidates: its best overall, and its best of two rare groups."""

    top: int = Field(default=10, ge=0)
    top_rare: int = Field(default=0, ge=0)
    top_unseen: int = Field(default=0, ge=0)


class Families(Config):
    """Which families of features are on. One that finds nothing to read turns itself off."""

    neighbours: bool = True
    names: bool = True
    citations: bool = True
    dates: bool = True
    cooccurrence: bool = True
    hierarchy: bool = True
    frequency: bool = True
    name_ngrams: bool = False
    agreement: bool = False


class Boosting(Config):
    trees: int = Field(default=600, ge=1)
    learning_rate: float = Field(default=0.06, gt=0)
    leaves: int = Field(default=127, ge=2)
    smallest_leaf: int = Field(default=100, ge=1)
    feature_share: float = Field(default=0.4, gt=0, le=1)
    l2: float = Field(default=10, ge=0)
    # Training stops after this many trees without a lower validation loss. None grows all.
    patience: int | None = Field(default=50, ge=1)
    # Of the wrong candidates that the lead puts below its 12 best, one in this many is kept.
    thinning: int = Field(default=5, ge=1)
    # Each split tries one random threshold for a feature (extra trees), which overfits less.
    random_thresholds: bool = False


class Network(Config):
    """A small transformer over a document's best candidates. It is mixed with the trees."""

    weight: float = Field(default=0.5, gt=0, le=1)  # Its share of the mixed logit.
    top: int = Field(default=32, ge=1)  # How many candidates of a document it reads.
    width: int = Field(default=96, ge=HEADS, multiple_of=HEADS)
    layers: int = Field(default=2, ge=1)
    epochs: int = Field(default=4, ge=1)
    learning_rate: float = Field(default=2e-3, gt=0)
    feature_dropout: float = Field(default=0, ge=0, lt=1)
    label_dropout: float = Field(default=0, ge=0, lt=1)  # For the vector that each label learns.


class RerankConfig(Config):
    # A null entry switches a source off.
    candidates: dict[str, Source | None]
    # The source that stands for a first guess at the labels, and that orders the non-candidates.
    lead: str = "tree"
    rare_below: int = Field(default=50, ge=2)
    folds: int = Field(default=3, ge=2)
    # Fewer than `folds` is faster, and gives the trees fewer documents to learn from.
    held_out_folds: int | None = Field(default=None, ge=1)
    families: Families = Families()
    title_index: TfidfBlock = TfidfBlock(fields=("title",), min_documents=2)
    text_index: TfidfBlock = TfidfBlock(fields=("content",))
    name_analysis: TextAnalysis = TextAnalysis()
    boosting: Boosting = Boosting()
    network: Network | None = None
    # A document whose label set occurs n times has the weight 1 / n ** repeat_discount.
    repeat_discount: float = Field(default=0, ge=0, le=1)

    @property
    def sources(self) -> dict[str, Source]:
        return {name: source for name, source in sorted(self.candidates.items()) if source}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if invalid := [name for name in self.candidates if not re.fullmatch(r"[a-z0-9_]+", name)]:
            raise ValueError(f"name candidates with a-z, 0-9 and _ only, not {invalid[0]!r}")
        if self.lead not in self.sources or not self.sources[self.lead].top:
            raise ValueError(f"lead must be one of the candidates, with a top above 0: {self.lead}")
        if (self.held_out_folds or 0) > self.folds:
            raise ValueError("held_out_folds cannot be more than folds")
        return self
