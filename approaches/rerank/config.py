"""The settings of `rerank`."""

from __future__ import annotations

import re
from typing import Annotated, Final, Literal, Self, TypeVar

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from harness import Config, Part
from harness.text import TextAnalysis, TfidfBlock

HEADS = 4  # The network's attention heads.
AUTO: Final = "auto"  # Chosen from the corpus.
Auto = Literal["auto"]
T = TypeVar("T")


def chosen(setting: T | Auto) -> T:
    """The value of a setting, once `fit` has chosen it."""
    assert setting != AUTO
    return setting


class Source(Part):
    """An approach that proposes candidates: its best overall, and its best of two rare groups."""

    top: NonNegativeInt | Auto = AUTO
    top_rare: int = Field(default=0, ge=0)
    top_unseen: int = Field(default=0, ge=0)


class Families(Config):
    """Which families of features are on. One that finds nothing to read turns itself off."""

    neighbours: bool | Auto = AUTO
    names: bool = True
    citations: bool | Auto = AUTO
    dates: bool | Auto = AUTO
    cooccurrence: bool = True
    hierarchy: bool = True
    frequency: bool = True
    name_ngrams: bool = True
    agreement: bool = True
    phrases: bool = True
    recency: bool = True


class Boosting(Config):
    trees: PositiveInt | Auto = AUTO
    learning_rate: PositiveFloat | Auto = AUTO
    leaves: Annotated[int, Field(ge=2)] | Auto = AUTO
    smallest_leaf: int = Field(default=100, ge=1)
    feature_share: Annotated[float, Field(gt=0, le=1)] | Auto = AUTO
    l2: float = Field(default=10, ge=0)
    # Training stops after this many trees without a lower validation loss. None grows all.
    patience: PositiveInt | Auto | None = AUTO
    # Of the wrong candidates that the lead puts below its 12 best, one in this many is kept.
    thinning: int = Field(default=5, ge=1)
    # Each split tries one random threshold for a feature (extra trees), which overfits less.
    random_thresholds: bool | Auto = AUTO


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
    lead: str = AUTO
    # What orders the labels: the learned ranker, a blend of the sources, or the lead alone.
    ranking: Literal["learned", "blend", "lead"] | Auto = AUTO
    # For the ranking "blend": the factor of each source's scores.
    blend: dict[str, NonNegativeFloat] | Auto = AUTO
    rare_below: int = Field(default=50, ge=2)
    folds: Annotated[int, Field(ge=2)] | Auto = AUTO
    # Fewer than `folds` is faster, and gives the trees fewer documents to learn from. None is all.
    held_out_folds: PositiveInt | Auto | None = AUTO
    families: Families = Families()
    # Two views of a document, for its neighbours and phrases. None leaves only the second.
    title_index: TfidfBlock | Auto | None = AUTO
    text_index: TfidfBlock | Auto = AUTO
    ngram_index: TfidfBlock | Auto | None = AUTO  # A third view, for the phrases only.
    name_analysis: TextAnalysis = TextAnalysis()  # An index that is "auto" takes it too.
    # For `name_ngrams`, this many characters of the text stand in for a missing title.
    opening_characters: NonNegativeInt | Auto = AUTO
    boosting: Boosting = Boosting()
    network: Network | Auto | None = AUTO
    # Whether the ranker learns from the candidates whose label no training document has.
    unseen_negatives: bool | Auto = AUTO
    # A document whose label set occurs n times has the weight 1 / n ** repeat_discount.
    repeat_discount: Annotated[float, Field(ge=0, le=1)] | Auto = AUTO

    @property
    def sources(self) -> dict[str, Source]:
        return {name: source for name, source in sorted(self.candidates.items()) if source}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if invalid := [name for name in self.candidates if not re.fullmatch(r"[a-z0-9_]+", name)]:
            raise ValueError(f"name candidates with a-z, 0-9 and _ only, not {invalid[0]!r}")
        if AUTO in self.candidates:
            raise ValueError("no candidate can be named auto")
        able = [name for name, source in self.sources.items() if source.top]
        if not able:
            raise ValueError("candidates needs a source with a top above 0")
        if self.lead not in (AUTO, *able):
            raise ValueError(f"lead must be one of the candidates, with a top above 0: {self.lead}")
        if self.blend != AUTO and not (
            self.blend.keys() <= self.sources.keys() and any(self.blend.values())
        ):
            raise ValueError("blend takes only names of candidates, and a factor above 0 for one")
        folds, held_out = self.folds, self.held_out_folds
        if isinstance(folds, int) and isinstance(held_out, int) and held_out > folds:
            raise ValueError("held_out_folds cannot be more than folds")
        return self
