"""The settings of qa_multianswer. The defaults are the paper's, on all the text."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import Field, model_validator

from harness import Config, Part
from harness.neural import FineTuningConfig
from harness.text import TfidfBlock


class RouterConfig(Config):
    lists: int = Field(default=5, ge=1)  # How many the tagger is asked for each document.
    features: TfidfBlock = TfidfBlock(max_terms=50_000)
    cost: float = Field(default=30, gt=0)


class ResidualConfig(Config):
    """Add the tagger's logits to the candidates' own, under both protocols."""

    folds: int = Field(default=5, ge=2)
    # The tagger is not asked about a label whose probability is this close to 0 or 1.
    sure_within: float = Field(default=0.02, gt=0, lt=0.5)
    # Every tagger document gives its candidates, and one in this many its category lists too.
    lists_every: int = Field(default=5, ge=1)
    validation_documents: int = Field(default=1500, ge=1)  # They set the tagger's weight.
    # In place of the tagger's own. The first stage's errors are too weak a signal for all layers.
    trainable_layers: int | None = Field(default=None, ge=1)


class UnseenConfig(Part):
    """An approach that reads label names, and proposes labels that have no training document."""

    top: int = Field(default=10, ge=1)


class CandidatesConfig(Part):
    """Under `open`, ask only about this approach's best labels. It takes the router's place."""

    top: int = Field(default=20, ge=1)
    # One list of all candidates, so that the title is read once and not for each subdomain.
    merged: bool = True
    residual: ResidualConfig | None = None
    unseen: UnseenConfig | None = None

    @model_validator(mode="after")
    def _check_unseen(self) -> Self:
        if self.unseen and not self.residual:
            raise ValueError(
                "unseen needs residual, which brings the two kinds of scores to one scale. Set "
                "candidates.residual={} or candidates.unseen=null"
            )
        return self


class QaConfig(FineTuningConfig):
    max_title_tokens: int = Field(default=256, ge=1)
    list_size: int = Field(default=50, ge=2)  # Of the clusters that stand in for a taxonomy.
    router: RouterConfig = RouterConfig()
    candidates: CandidatesConfig | None = None
    # The tagger learns from this many documents. Router, candidates and priors use them all.
    tagger_documents: int | None = Field(default=None, ge=1)
    # With `category`, the mean of a category's token logits is trained and scored as one.
    pooling: Literal["token", "category"] = "token"
    # Add to each category's logit how often it was the answer in training.
    prior: bool = False
    # Random orders made of each training list, of which each epoch draws one. 0 shuffles nothing.
    training_orders: int = Field(default=0, ge=0)
    # Orders that scoring averages over. The first is the list's own.
    scoring_orders: int = Field(default=1, ge=1)
    # For each training document, the router's most probable lists that hold no answer.
    hard_negatives: int = Field(default=0, ge=0)
    # Cut a training list to its answers and this many wrong categories, drawn at random.
    training_categories: int | None = Field(default=None, ge=1)

    @property
    def is_residual(self) -> bool:
        return bool(self.candidates and self.candidates.residual)

    @property
    def tagger_layers(self) -> int | None:
        """How many layers are trained. None is all."""
        residual = self.candidates and self.candidates.residual
        return (residual and residual.trainable_layers) or self.trainable_layers
