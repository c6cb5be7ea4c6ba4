"""XR-Transformer's settings. The defaults are its authors' for BERT on EURLex-4K.

A tree's depth depends on the number of labels. So in a setting that has a value for each level, the
last value is for the last level, and the first is for all the upper levels that are left over.
"""

from __future__ import annotations

from typing import Annotated, Literal, TypeVar

from pydantic import Field, PositiveFloat, PositiveInt

from harness import Config, TextField
from harness.text import TfidfLibraryConfig

T = TypeVar("T")
PerLevel = Annotated[tuple[T, ...], Field(min_length=1)]
Splits = Literal[2, 4, 8, 16, 32, 64, 128, 256]
# The siblings of a document's true nodes, the children of its predicted ones, or both.
Negatives = Literal["tfn", "man", "tfn+man"]
PostProcessor = Literal["l3-hinge", "l2-hinge", "l1-hinge", "sigmoid", "noop"]


class FirstTree(Config):
    """The tree on whose levels the encoder is fine-tuned."""

    nr_splits: Splits = 16
    min_codes: int | None = Field(default=None, ge=2)  # The top level's most nodes, or `nr_splits`.
    max_leaf_size: int = Field(default=16, ge=2)


class RefinedTree(FirstTree):
    """The ranker's tree, from the sparse features and the fine-tuned embeddings."""

    nr_splits: Splits = 8


class Matcher(Config):
    """How the encoder is fine-tuned, from the top level down."""

    max_match_clusters: PositiveInt = 32_768  # Larger levels are left out, but never the top one.
    max_steps: PerLevel[PositiveInt] = (600, 800, 1200)
    warmup_steps: int = Field(default=100, ge=0)
    learning_rate: PositiveFloat = 5e-5
    batch_size: PositiveInt = 32
    gradient_accumulation_steps: PositiveInt = 8  # In place of the authors' eight GPUs.
    hidden_dropout_prob: float = Field(default=0.1, ge=0, lt=1)
    beam_size: PositiveInt = 5
    # With "tfn", "inherit" and "transformer-only", the texts are encoded after the last level only.
    negative_sampling: Negatives = "tfn+man"
    bootstrap_method: Literal["weighted-linear", "linear", "inherit"] = "weighted-linear"
    ensemble_method: Literal["concat-only", "transformer-only", "average"] = "concat-only"


class Ranker(Config):
    """The XR-Linear model that gives the scores."""

    cost_positive: PositiveFloat = 1  # Its Cp and Cn, before a level's `cost_factor`.
    cost_negative: PositiveFloat = 2
    cost_factor: PerLevel[PositiveFloat] = (1, 2)
    rel_mode: Literal["induce", "disable"] = "induce"  # A node weighs as much as its true labels.
    negative_sampling: PerLevel[Negatives] = ("tfn", "tfn+man")
    threshold: float = Field(default=0.001, ge=0)  # Smaller weights are dropped.
    max_iter: PositiveInt = 100
    eps: PositiveFloat = 0.1
    beam_size: PerLevel[PositiveInt] = (75, 100)  # For the levels above the labels.
    post_processor: PerLevel[PostProcessor] = ("l3-hinge", "noop")


class XrTransformerConfig(TfidfLibraryConfig):
    fields: tuple[TextField, ...] = Field(default=("all",), min_length=1)  # For the encoder.
    truncate_length: int = Field(default=128, ge=4, le=512)
    first_tree: FirstTree = FirstTree()
    refined_tree: RefinedTree = RefinedTree()
    matcher: Matcher = Matcher()
    ranker: Ranker = Ranker()
    top: PositiveInt = 1000  # The most labels that a document gets a score for.
