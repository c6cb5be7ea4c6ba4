"""The settings of `dual_encoder`."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator, model_validator

from harness import Config, TextField
from harness.neural import TrainingConfig
from harness.text import AutoFeatures, AutoFeaturesSetting

Auto = Literal["auto"]


class StaticConfig(Config):
    """A text's vector is a weighted sum of the vectors of its subwords and terms."""

    # The backbone's subwords, whose vectors start from its input embeddings.
    subwords: bool = True
    # How much of the text after the title is cut into subwords.
    max_characters: int = Field(default=1500, ge=1)
    terms: AutoFeaturesSetting = AutoFeatures()
    # The length of a term's random first vector. A subword's is 1.
    term_norm: Annotated[float, Field(ge=0)] | Auto = "auto"
    # The same for a label's free vector. At 0, a label whose name has no feature cannot learn.
    label_norm: float = Field(default=0.1, ge=0)
    # A feature's weight is multiplied by its association with the labels, to this power.
    emphasis: Annotated[float, Field(ge=0, le=8)] | Auto = "auto"
    width: int | None = Field(default=None, ge=2)  # By default, the backbone's.
    dropout: float = Field(default=0.1, ge=0, lt=1)  # The share of a document's features.

    @field_validator("terms", mode="wrap")
    @classmethod
    def _allow_no_terms(cls, value: Any, check: ValidatorFunctionWrapHandler) -> Any:
        return () if value in ([], ()) else check(value)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.subwords or (self.terms and self.width and self.term_norm)):
            raise ValueError("without subwords, set terms, width and a term_norm above 0")
        return self


class TransformerConfig(Config):
    """A text's vector comes from the whole backbone."""

    fields: tuple[TextField, ...] = Field(default=("all",), min_length=1)
    max_tokens: int = Field(default=128, ge=4)


class ZeroShotConfig(Config):
    """What is added to the cosine of document and name when nothing is trained."""

    # A name is also compared with each run of this many words, and the best run counts.
    span_words: tuple[Annotated[int, Field(ge=1)], ...] = (2, 4)
    span_weight: float = Field(default=2, ge=0)
    max_words: int = Field(default=64, ge=1)  # Spans come from the start of the text.
    # For the share of a name's character 4-grams that the text has.
    coverage_weight: float = Field(default=0.6, ge=0)


class IndexConfig(Config):
    top: int = Field(default=200, ge=1)  # Labels with training examples that get a score.
    top_unseen: int = Field(default=50, ge=1)  # The same for the other labels, if there are both.
    exact_up_to: int = Field(default=300_000, ge=1000)  # More labels are searched with Faiss.
    probes: int = Field(default=64, ge=1)  # The clusters that Faiss looks into.


class DualEncoderConfig(TrainingConfig):
    encoder: Literal["static", "transformer", "zero-shot"] = "static"
    static: StaticConfig = StaticConfig()
    transformer: TransformerConfig = TransformerConfig()  # For zero-shot too.
    zero_shot: ZeroShotConfig = ZeroShotConfig()
    index: IndexConfig = IndexConfig()

    epochs: Annotated[int, Field(ge=1)] | Auto = "auto"  # type: ignore[assignment]
    batch_size: Annotated[int, Field(ge=1)] | Auto = "auto"  # type: ignore[assignment]
    # On a small corpus, batches shrink until an epoch has this many.
    min_batches: int = Field(default=4, ge=1)
    learning_rate: float = Field(default=0.2, gt=0)
    # A label's logit is `scale` times its cosine, plus `prior` times its log training count.
    scale: float = Field(default=20, gt=0)
    prior: Annotated[float, Field(ge=0)] | Auto = "auto"
    margin: float = Field(default=2, ge=0)  # Taken from a gold label's logit in training.
    sampled_negatives: int = Field(default=2500, ge=0)  # For each batch.
    hard_negatives: int = Field(default=1, ge=0)  # For each document of a batch.
    # Hard negatives are searched for after the first epoch, and then after this many more.
    mine_every: int = Field(default=4, ge=1)
    mine_exactly: bool | Auto = "auto"  # False searches with Faiss, from 1,000 labels on.
