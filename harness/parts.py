"""One approach inside another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import model_validator

from harness.approach import Approach
from harness.config import Config, validate
from harness.context import Context
from harness.documents import Document
from harness.registry import file_approach, load_approach
from harness.runs.score_store import score_in_batches
from harness.scores import dense_scores


class Part(Config):
    """A config section that names another approach.

    Its config is checked with the outer one, and its defaults and version enter the run's hash.
    """

    approach: str
    config: dict[str, Any] = {}  # noqa: RUF012  # pydantic copies it
    version: str = ""

    @model_validator(mode="before")
    @classmethod
    def _resolve(cls, values: Any) -> Any:
        if not (isinstance(values, dict) and isinstance(name := values.get("approach"), str)):
            return values
        if file_approach(name):  # Opening a saved run would then run whatever file it names.
            raise ValueError(f"{name} must be installed to be part of another approach")
        kind = load_approach(name)
        config = validate(kind.config_type, values.get("config") or {}, name)
        return values | {"config": config.model_dump(mode="json"), "version": kind.version}

    def uses_backbone(self) -> bool:
        kind = load_approach(self.approach)
        return kind.uses_backbone(kind.config_type(**self.config))

    def create(self, context: Context) -> Approach[Any]:
        """An unfitted instance. Its epochs are not the outer approach's, so none is reported."""
        kind = load_approach(self.approach)
        return kind(
            kind.config_type(**self.config), replace(context, on_epoch=None, checkpoint=None)
        )


def score_densely(approach: Approach[Any], documents: Sequence[Document]) -> np.ndarray:
    """Another approach's checked scores, with NO_SCORE where it gives none."""
    return np.concatenate([dense_scores(found) for found in score_in_batches(approach, documents)])
