"""What an approach reports about its work, for the run's record."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from harness.core.documents import Document


class FinishedRun(Protocol):
    """Another run on the same data, as `Context.finished_run` gives it."""

    @property
    def record(self) -> Any:
        """Its record, without the metrics."""

    @property
    def depth(self) -> int:
        """How many labels of each group `best_scores` gives."""

    @property
    def label_groups(self) -> np.ndarray:
        """The number of each label's frequency group."""

    def best_scores(self, documents: Sequence[Document]) -> sparse.csr_array:
        """`harness.best_scores` of what it gave these validation or test documents."""

    def copy_model(self, folder: Path) -> None:
        """Copy what `load_model(folder)` needs."""


@dataclass
class Notes:
    """Filled while an approach is fitted."""

    metrics: dict[str, float] = field(default_factory=dict)
    choices: dict[str, Any] = field(default_factory=dict)
    # Whether the run's time leaves out work that the cache saved it.
    warm_cache: bool = False
    # Cache entries that know their cost: what each took earlier, or 0 if this run made it.
    cached_seconds: dict[str, float] = field(default_factory=dict)
    reused_runs: dict[str, FinishedRun] = field(default_factory=dict)
