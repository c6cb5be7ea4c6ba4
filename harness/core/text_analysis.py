"""The settings that say how text is cut into terms."""

from __future__ import annotations

from typing import Literal, Self

import Stemmer
from pydantic import Field, ValidationInfo, field_validator, model_validator

from harness.core.config import Config

AUTO, ENGLISH_PLURALS = "auto", "english-plurals"


class TextAnalysis(Config):
    """How text is cut into terms, for sparse features and name matching. Case never counts.

    Parameters
    ----------
    tokens : {"words", "characters", "alphanumeric"}
        "words" suits every script: marks stay in their word, `R` and `C++` are words, and so is
        each character of a script without spaces. "characters" gives the character n-grams of
        those words. "alphanumeric" gives runs of two or more letters and digits.
    stemmer : str or None
        A language of the Snowball stemmers, such as "german" or "de", or "english-plurals". In the
        config of a run, "auto" becomes the corpus's language. Elsewhere it stems nothing.
    ngram_length : int
        For "characters". A word's start and end count as characters.
    """

    tokens: Literal["words", "characters", "alphanumeric"] = "words"
    stemmer: str | None = AUTO
    ngram_length: int = Field(default=4, ge=2, le=10)

    @field_validator("stemmer")
    @classmethod
    def _check_stemmer(cls, name: str | None) -> str | None:
        if name is None or name in (AUTO, ENGLISH_PLURALS) or has_stemmer(name):
            return name
        choices = ", ".join([AUTO, "null", ENGLISH_PLURALS, *Stemmer.algorithms()])
        raise ValueError(f"choose {choices}")

    @model_validator(mode="after")
    def _take_open_keys_from_run(self, info: ValidationInfo) -> Self:
        if (of_run := (info.context or {}).get("analysis")) is None:
            return self
        given = self.model_dump(exclude_unset=True)
        return of_run.model_copy(update={k: v for k, v in given.items() if v != AUTO})


def has_stemmer(language: str) -> bool:
    try:
        Stemmer.Stemmer(language)
    except (KeyError, UnicodeError):
        return False
    return True


def language_code(language: str | None) -> str:
    """Without its region, such as "de" for "de-AT". Empty if the language is unknown."""
    return (language or "").lower().replace("_", "-").partition("-")[0]


def stemmer_for(language: str | None) -> str | None:
    """None if the language is unknown, or has no stemmer."""
    return code if has_stemmer(code := language_code(language)) else None


UNICODE_WORDS = TextAnalysis()
