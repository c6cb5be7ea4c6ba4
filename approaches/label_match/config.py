"""The settings of `label_match`."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from harness import Config, TextField
from harness.text import TextAnalysis

Weight = Annotated[float, Field(ge=0)] | Literal["auto"]
# What "auto" becomes unless validation shows something better.
PLAIN_WEIGHTS = {
    "title_phrase": 1.0,
    "text_phrase": 0.5,
    "title_words": 0.5,
    "text_words": 0.25,
    "title_ngrams": 0.0,
    "rarity_power": 1.0,
}


class LabelMatchConfig(Config):
    """Weights of the kinds of evidence. Each kind also counts for more where the name is rare."""

    title_phrase: float = Field(default=1.0, ge=0)  # It sets the scale of the others.
    text_phrase: Weight = "auto"
    title_words: Weight = "auto"
    text_words: Weight = "auto"
    title_ngrams: Weight = "auto"
    rarity_power: Weight = "auto"  # A score is multiplied by the name's rarity to this power.
    embedding: float = Field(default=0, ge=0)  # Above 0, it needs a backbone.
    embedded_fields: tuple[TextField, ...] = Field(default=("all",), min_length=1)
    embedded_tokens: int = Field(default=128, ge=4, le=512)
    analysis: TextAnalysis = TextAnalysis()
    # In place of the stemmer of `analysis`, for names in another language. None keeps that one.
    other_stemmer: str | None = "auto"

    @model_validator(mode="before")
    @classmethod
    def _keep_a_given_stemmer(cls, values: Any, info: ValidationInfo) -> Any:
        if not isinstance(values, dict):
            return values
        analysis = values.get("analysis")
        in_analysis = isinstance(analysis, dict) and analysis.get("stemmer", "auto") != "auto"
        is_given = in_analysis or (info.context or {}).get("stemmer_is_given")
        return {"other_stemmer": None} | values if is_given else values

    @field_validator("other_stemmer")
    @classmethod
    def _check_stemmer(cls, name: str | None) -> str | None:
        try:
            return TextAnalysis(stemmer=name).stemmer
        except ValidationError as error:
            raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None

    @property
    def weights(self) -> dict[str, float]:
        """With the plain value for each that is "auto"."""
        given = {name: getattr(self, name) for name in PLAIN_WEIGHTS}
        return PLAIN_WEIGHTS | {name: value for name, value in given.items() if value != "auto"}

    def analysis_with(self, other_stemmer: str | None) -> TextAnalysis:
        if other_stemmer is None:
            return self.analysis
        return self.analysis.model_copy(update={"stemmer": other_stemmer})
