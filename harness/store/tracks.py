"""The tracks of the benchmark, and what a record says of its tuning."""

from __future__ import annotations

from functools import cache
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from harness.core.config import read_yaml
from harness.system.locations import CONFIGS

Track = Literal["defaults", "tuned", "free"]
TRACKS: tuple[Track, ...] = get_args(Track)
TUNED_RECIPE = "tuned-by-study"  # It stands where a run has its recipe's name.


class Tuning(BaseModel):
    """The study that chose a run's settings."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    study: str
    start: str  # The digest of the identity of its first trial, the unchanged recipe.
    metric: str
    settings: dict[str, Any]  # Those of the best trial. Empty if that is the first.
    trials: int = Field(ge=1)  # Those that ended within the budget, failed ones too.
    minutes: float = Field(ge=0)  # The time of all its trials, in every session and on any worker.
    budget_minutes: float | None  # None if only the number of trials was limited.
    # Whether it searched the approach's own space from the default recipe, for the headline metric.
    is_standard: bool


def has_own_conditions(record: dict[str, Any]) -> bool:
    """Whether a run met other data or another evaluation than every run of a track must."""
    marks = ("imported", "members", "fixed_thresholds", "test_each_epoch", "refit", "rule")
    is_sampled = any(size != "full" for size in record["sample"].values())
    return is_sampled or any(record.get(key) for key in (*marks, "approach_in_memory"))


def with_track(record: dict[str, Any]) -> dict[str, Any]:
    """A record from before tracks gets one from its recipe's name, with no approach imported."""
    if "track" in record:
        return record
    return record | {"track": "defaults" if _ran_defaults(record) else "free"}


def _ran_defaults(record: dict[str, Any]) -> bool:
    if has_own_conditions(record):
        return False
    approach, recipe = record["approach"], record["recipe"]
    # Of the approaches of that time, only this one needed another recipe with no training split.
    is_zero_shot = approach == "dual_encoder" and not record["split_sizes"]["train"]
    changes = record["overrides"].keys() - ({"minutes"} if approach == "auto" else set())
    if changes or recipe != ("zero-shot" if is_zero_shot else "default"):
        return False
    return record["backbone"] in (None, _shipped_backbone(approach, recipe))


@cache
def _shipped_backbone(approach: str, recipe: str) -> str | None:
    path = CONFIGS / approach / f"{recipe}.yaml"
    return read_yaml(path).get("backbone") if path.is_file() else None
