"""The plugin contract."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, get_args, runtime_checkable

from harness.core.config import Config, ConfigT
from harness.core.documents import TEXT_FIELDS, Document, Split, TextField
from harness.core.labels import LabelSpace
from harness.core.scores import Scores
from harness.core.search import Search
from harness.plugins.context import Context


class Approach(ABC, Generic[ConfigT]):
    """A way to score labels. Subclass `Approach[YourConfig]` and write four methods.

    The harness calls `fit` once, then `score` on batches, then `save`. To use a saved run it makes
    a new instance from the same config and calls `load`. Ties, thresholds and metrics are not an
    approach's business.

    Parameters
    ----------
    config : Config
        The checked settings, of the type given in `Approach[...]`. Kept as `self.config`.
    context : Context
        Seed, device, backbone, cache and logging. Kept as `self.context`, and its label space as
        `self.labels`.
    """

    config_type: ClassVar[type[Config]] = Config
    # Raise it when the same config starts to give other results, so that old runs are not reused.
    version: ClassVar[str] = "1"
    # The settings that `harness tune` varies, by their dotted keys.
    search_space: Mapping[str, Search] = {}
    documents_per_batch: ClassVar[int] = 1000
    # False where all training happened in the runs that it builds on, whose size then counts.
    reads_training_split: ClassVar[bool] = True
    # True where it can learn from ready features, as `Tfidf` does, in a corpus without text.
    takes_features: ClassVar[bool] = False
    # True where it relies on `labels.names`. A run then warns if the labels are bare ids.
    reads_label_names: ClassVar[bool] = False
    # True where every label gets a probability. Each epoch then records their cross-entropy.
    gives_probabilities: ClassVar[bool] = False
    # For an approach that builds on finished runs: the setting that a suite's `blend` fills.
    runs_setting: ClassVar[str] = "runs"

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for base in vars(cls).get("__orig_bases__", ()):
            for argument in get_args(base):
                if isinstance(argument, type) and issubclass(argument, Config):
                    cls.config_type = argument

    def __init__(self, config: ConfigT, context: Context) -> None:
        self.config, self.context, self.labels = config, context, context.labels

    @classmethod
    def uses_backbone(cls, config: ConfigT) -> bool:
        """Whether this config needs `context.backbone`, which is then fetched before any work."""
        return False

    @classmethod
    def uses_embedding_style(cls, config: ConfigT) -> bool:
        """False where this `config` takes neither pooling nor prefixes from an embedder."""
        return True

    @classmethod
    def needs_training_labels(cls) -> bool:
        """False for a zero-shot approach, which can then run on data with no training split."""
        return cls.reads_training_split

    @classmethod
    def trains_nothing(cls, config: ConfigT) -> bool:
        """True where this `config` of a trainable approach never reads the training split."""
        return False

    def fields_read(self) -> Sequence[TextField]:
        """The text that can change a score. Prediction warns of a document that has none."""
        return TEXT_FIELDS

    def amount_read(self) -> str | None:
        """How much of those fields it reads, such as "the first 128 tokens". The app shows it."""
        return None

    def scores_per_document(self) -> int:
        """About how many scores `score` holds for a document. Batches shrink where it is large.

        By default it is every label. An approach that works with sparse scores says less.
        """
        return len(self.labels)

    @abstractmethod
    def fit(self, train: Split, validation: Split) -> None:
        """Learn from `train`. Use `validation` only for choices such as when to stop."""

    @abstractmethod
    def score(self, documents: Sequence[Document]) -> Scores:
        """Score a batch of documents.

        Parameters
        ----------
        documents : sequence of Document
            They have no labels.

        Returns
        -------
        numpy.ndarray or scipy.sparse.csr_array
            Documents by labels. Higher is better, on one scale for all rows.
        """

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write what `fit` learned into an empty folder, in formats that need no pickle."""

    @abstractmethod
    def load(self, folder: Path) -> None:
        """Read what `save` wrote into `folder`."""


@runtime_checkable
class TakesNewLabels(Protocol):
    """An approach that can score labels that it was not fitted with, from their names."""

    def with_labels(self, labels: LabelSpace) -> Approach[Any]:
        """A fitted approach for these `labels`: all of its own, in other columns, and new ones."""


@runtime_checkable
class TwoStages(Protocol):
    """An approach that builds on a router or on candidates can have those scored alone too."""

    def score_first_stage(self, documents: Sequence[Document]) -> Scores: ...
