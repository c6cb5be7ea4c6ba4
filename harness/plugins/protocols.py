"""What an approach can do besides its four methods, and what holds for one that does not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from harness.core.config import Config
from harness.core.documents import Document, Split
from harness.core.fields import ALL, TextField
from harness.core.labels import LabelSpace
from harness.core.scores import Scores
from harness.plugins.approach import Approach


@runtime_checkable
class UsesBackbone(Protocol):
    @classmethod
    def uses_backbone(cls, config: Any) -> bool:
        """Whether this config needs `context.backbone`, which is then fetched before any work."""


@runtime_checkable
class IgnoresEmbeddingStyle(Protocol):
    @classmethod
    def uses_embedding_style(cls, config: Any) -> bool:
        """False where this config takes neither pooling nor prefixes from an embedder."""


@runtime_checkable
class SometimesUntrained(Protocol):
    @classmethod
    def trains_nothing(cls, config: Any) -> bool:
        """True where this config of a trainable approach never reads the training split."""


@runtime_checkable
class ReadsSomeFields(Protocol):
    def fields_read(self) -> Sequence[TextField]:
        """The text that can change a score. A document that has none gets no labels."""


@runtime_checkable
class TellsAmountRead(Protocol):
    def amount_read(self) -> str | None:
        """How much of those fields it reads, such as "the first 128 tokens". The app shows it."""


@runtime_checkable
class ScoresSparsely(Protocol):
    def scores_per_document(self) -> int:
        """About how many scores `score` holds for a document. Batches shrink where it is large."""


@runtime_checkable
class TakesNewLabels(Protocol):
    def with_labels(self, labels: LabelSpace) -> Approach[Any]:
        """A fitted approach for these labels: all of its own, in other columns, and new ones."""


@runtime_checkable
class RefitsItself(Protocol):
    def refit(self, train: Split, validation: Split) -> None:
        """Learn again with the same choices. `train` includes `validation`, which is unlabelled."""


@runtime_checkable
class TwoStages(Protocol):
    def score_first_stage(self, documents: Sequence[Document]) -> Scores:
        """The scores of the router or the candidates that it builds on, alone."""


def uses_backbone(kind: type[Approach[Any]], config: Config) -> bool:
    return issubclass(kind, UsesBackbone) and kind.uses_backbone(config)


def uses_embedding_style(kind: type[Approach[Any]], config: Config) -> bool:
    return not issubclass(kind, IgnoresEmbeddingStyle) or kind.uses_embedding_style(config)


def learns_from(kind: type[Approach[Any]], config: Config) -> str:
    """`ApproachInfo.learns_from`, for this config."""
    is_untrained = issubclass(kind, SometimesUntrained) and kind.trains_nothing(config)
    return "nothing" if is_untrained else kind.info.learns_from


def fields_read(approach: Approach[Any]) -> Sequence[TextField]:
    """The fields that a fitted `approach` says it reads, or else "all"."""
    return approach.fields_read() if isinstance(approach, ReadsSomeFields) else (ALL,)


def amount_read(approach: Approach[Any]) -> str | None:
    """How much of those fields a fitted `approach` says it reads, or else None."""
    return approach.amount_read() if isinstance(approach, TellsAmountRead) else None


def scores_per_document(approach: Approach[Any]) -> int:
    """How many scores a fitted `approach` says a document gets, or else one for every label."""
    if isinstance(approach, ScoresSparsely):
        return approach.scores_per_document()
    return len(approach.labels)
