"""fastText: the mean of learned vectors of words and word pairs, with a one-vs-all loss."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import regex
from pydantic import Field

from harness import (
    ApproachInfo,
    Config,
    Document,
    Environment,
    HarnessError,
    LibraryApproach,
    Search,
    Split,
    TextField,
)

# Its authors publish the source alone, so this needs a C++ compiler.
ENVIRONMENT = Environment(
    name="fasttext",
    requirements=("numpy==2.4.6", "scipy==1.17.1"),
    without_dependencies=("fasttext==0.9.3",),
)
# fastText divides at spaces. Chinese and Japanese have none, so each of their characters is a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_TOKEN = regex.compile(rf"[^\W{_UNSPACED}]+|[^\s\p{{C}}]")
_LOWEST_RATE = 1e-3  # Below it, the rate is not what makes the training diverge.


class FasttextConfig(Config):
    """The defaults are those of the multi-label example in fastText's tutorial."""

    fields: tuple[TextField, ...] = Field(default=("all",), min_length=1)
    """The text fields that are read."""
    lr: float = Field(default=0.5, gt=0)
    """The learning rate at the start of training. It is halved whenever the training diverges."""
    epoch: int = Field(default=25, ge=1)
    """The number of passes over the training split."""
    dim: int = Field(default=50, ge=1)
    """The number of dimensions of the vectors."""
    word_ngrams: int = Field(default=2, ge=1)
    """The longest word n-grams that get a vector. 1 uses single words only."""
    bucket: int = Field(default=200_000, ge=1)
    """The number of vectors into which all word n-grams and character n-grams are hashed."""
    min_count: int = Field(default=1, ge=1)
    """A word that occurs fewer times than this gets no vector of its own."""
    minn: int = Field(default=0, ge=0)
    """The length of the shortest character n-grams."""
    maxn: int = Field(default=0, ge=0)
    """The length of the longest character n-grams. With 0, there are none."""


class Fasttext(LibraryApproach[FasttextConfig]):
    script = Path(__file__).with_name("script.py")
    info = ApproachInfo(
        version="1",
        paradigm="shallow network",
        citation="Joulin, Grave, Bojanowski and Mikolov, EACL 2017",
        references=("joulin2017bag",),
        implementation="fastText",
        environment=ENVIRONMENT,
        is_repeatable=False,  # Its threads update one model without locks.
        search_space={
            "lr": Search(low=0.05, high=5, log=True),
            "epoch": Search(low=5, high=300, log=True),
            "dim": Search(low=25, high=400, log=True),
            "word_ngrams": Search(choices=(1, 2, 3)),
        },
    )

    def fields_read(self) -> Sequence[TextField]:
        return self.config.fields

    def amount_read(self) -> str:
        return "all the text"

    def inputs(self, documents: Sequence[Document]) -> list[str]:
        """In lower case and with punctuation set apart, as the tutorial prepares its texts."""
        texts = (document.join(self.config.fields).lower() for document in documents)
        return [" ".join(_TOKEN.findall(text)) for text in texts]

    def training_arguments(self, train: Split, validation: Split) -> dict[str, Any]:
        return {"lower_rate": self._lower_rate}

    def _lower_rate(self, rate: float) -> float:
        """After the training diverged, as fastText's FAQ advises."""
        if (lower := rate / 2) < _LOWEST_RATE:
            raise HarnessError(f"fastText's training diverges even at a learning rate of {rate:g}.")
        self.context.log(f"The training diverged at lr={rate:g}, and starts again at {lower:g}.")
        self.context.log_choices({"lr": lower})
        return lower
