"""The plugin contract."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, get_args

from harness.core.config import Config, ConfigT, validate
from harness.core.documents import Document, Split
from harness.core.errors import HarnessError
from harness.core.scores import Scores
from harness.plugins.context import Context
from harness.plugins.info import ApproachInfo

# The facts of `ApproachInfo` that a class attribute of the same name can give.
_SHORT_FORMS = (
    *("version", "search_space", "documents_per_batch", "runs_setting"),
    *("takes_features", "reads_label_names", "gives_probabilities"),
)


class Approach(ABC, Generic[ConfigT]):
    """A way to score labels. Subclass `Approach[YourConfig]` and write four methods.

    The harness calls `fit` once, then `score` on batches, then `save`. To use a saved run it makes
    a new instance from the same config and calls `load`. Ties, thresholds and metrics are not an
    approach's business.

    The class attribute `info` is an `ApproachInfo`. A class attribute such as `version = "2"`
    changes that one fact.

    Parameters
    ----------
    config : Config
        The checked settings, of the type given in `Approach[...]`. Kept as `self.config`.
    context : Context
        Seed, device, backbone, cache and logging. Kept as `self.context`, and its label space as
        `self.labels`.
    """

    config_type: ClassVar[type[Config]] = Config
    info: ClassVar[ApproachInfo] = ApproachInfo()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for base in vars(cls).get("__orig_bases__", ()):
            for argument in get_args(base):
                if isinstance(argument, type) and issubclass(argument, Config):
                    cls.config_type = argument
        if not isinstance(cls.info, ApproachInfo):
            raise HarnessError(f"{cls.__name__}.info must be an ApproachInfo. Rename yours.")
        # Up to the class that holds the info, so that a mixin's attributes count too.
        owner = next(place for place, base in enumerate(cls.__mro__) if "info" in vars(base))
        members = ChainMap(*(dict(vars(base)) for base in cls.__mro__[: owner + 1]))
        if facts := {key: members[key] for key in _SHORT_FORMS if key in members}:
            cls.info = validate(ApproachInfo, dict(cls.info) | facts, f"the info of {cls.__name__}")

    def __init__(self, config: ConfigT, context: Context) -> None:
        self.config, self.context, self.labels = config, context, context.labels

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
