"""What is kept of a suite's run that gave no result, so that its cell is never just missing."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from harness.core.errors import HarnessError
from harness.store.folders import folder_name
from harness.store.records import Hardware, Record, RunRecord
from harness.store.tracks import Track
from harness.store.versions import FORMAT_VERSION, format_of, is_intact, sealed
from harness.system.files import digest, read_json, write_json
from harness.system.limits import Limit
from harness.system.progress import log

FOLDER = "no-result"
NonResultStatus = Literal["over budget", "not applicable", "failed"]
_CELL = {"approach", "recipe", "overrides", "backbone", "dataset", "task", "seed", "tuning_minutes"}


class NonResult(BaseModel):
    """A run that was stopped, refused or ended by a fault. It holds no local path."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: int = FORMAT_VERSION
    status: NonResultStatus
    cause: str
    limit: Limit | None
    exceeded: Literal["minutes", "memory"] | None = None  # Of the limit, if it was over budget.
    approach: str
    approach_version: str | None  # None if the approach could not be imported.
    recipe: str
    overrides: dict[str, Any]
    backbone: str | None
    dataset: str
    data_fingerprint: str | None = None  # None if no plan could be made.
    task: str
    sample: str | int | None = None  # As the suite gave it.
    seed: int
    track: Track
    tuning_minutes: float | None
    # The digest of the run's identity, or of its study's start. None if no plan could be made.
    identity: str | None
    seconds: float
    hardware: Hardware
    commit: str | None
    finished: str

    @property
    def name(self) -> str:
        """The same for each attempt at one cell, so that the latest replaces the others."""
        own = digest(self.model_dump(mode="json", include=_CELL | {"sample", "track"}))[:10]
        return folder_name(self.approach, self.recipe, self.dataset, self.task, own)

    def is_replaced_by(self, record: Record) -> bool:
        """Whether this record fills the same cell, within the same limit."""
        if not isinstance(record, RunRecord) or record.rule or record.submitted:
            return False
        if not keeps_to(record, self.limit):
            return False
        tuning = record.tuning
        if (tuning.budget_minutes or math.inf if tuning else None) != self.tuning_minutes:
            return False
        same = ["approach", "dataset", "task", "seed"]
        if self.identity != (tuning.start if tuning else record.identity_digest):
            # The code, the data or the recipe has changed since, or no plan could be made then.
            if self.sample is not None and set(record.sample.values()) != {self.sample}:
                return False
            same += [
                "track",
                "overrides",
                *(("recipe", "backbone") if self.track == "free" else ()),
            ]
        return all(getattr(self, key) == getattr(record, key) for key in same)


def keeps_to(record: RunRecord, limit: Limit | None) -> bool:
    """A run from outside the suite may have taken more, or have been spared work by a cache."""
    return limit is None or not (record.warm_cache or exceeded_by(record, limit))


def exceeded_by(record: RunRecord, limit: Limit) -> Literal["minutes", "memory"] | None:
    if record.seconds > limit.seconds:
        return "minutes"
    return "memory" if (record.peak_memory_bytes or 0) > limit.memory_bytes else None


def _path(results: Path, non_result: NonResult) -> Path:
    return results / FOLDER / f"{non_result.name}.json"


def write_non_result(results: Path, non_result: NonResult) -> None:
    (results / FOLDER).mkdir(exist_ok=True)
    write_json(_path(results, non_result), sealed(non_result.model_dump(mode="json")), indent=1)


def delete_non_result(results: Path, non_result: NonResult) -> None:
    _path(results, non_result).unlink(missing_ok=True)


def _stored(results: Path) -> dict[Path, NonResult]:
    found = {}
    for path in sorted((results / FOLDER).glob("[!.]*.json")):
        try:
            format_of(content := read_json(path), path)
            if not is_intact(content):
                raise ValueError("it has changed since it was written")
            found[path] = NonResult.model_validate(content)
        except FileNotFoundError:  # A run has just replaced it.
            continue
        except (OSError, ValueError, HarnessError):
            log.warning("%s is damaged or from a later release, and is left out.", path)
    return found


def read_non_results(results: Path) -> list[NonResult]:
    return list(_stored(results).values())


def forget_non_results(results: Path, record: Record) -> None:
    """Delete those whose cell this record fills."""
    for path, non_result in _stored(results).items():
        if non_result.is_replaced_by(record):
            path.unlink(missing_ok=True)
