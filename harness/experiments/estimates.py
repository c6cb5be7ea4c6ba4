"""How long the runs of a suite will take."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from harness.experiments.suites import Planned
from harness.plugins.registry import recorded_name
from harness.store.records import Record, RunRecord

_SAME, _OTHER = "records of the same recipe", "records of other settings"
_LIMIT, _NOTHING = "their limits", "nothing"


class Estimate(NamedTuple):
    seconds: float  # Of the run itself. 0 if it rests on nothing.
    tuning_seconds: float
    basis: str

    @property
    def is_known(self) -> bool:
        return self.basis != _NOTHING


def estimate(planned: Planned, records: Iterable[Record]) -> Estimate:
    """From the approach's runs on the same data set, or else from the limit."""
    request, limit = planned.request, planned.limit
    wanted = (recorded_name(request.approach), Path(request.dataset).name, request.task)
    near = [
        record
        for record in records
        if isinstance(record, RunRecord)
        and (record.approach, record.dataset.rpartition(":")[2].rpartition("/")[2], record.task)
        == wanted
        and not (record.warm_cache or record.rule)
        and _has_sample(record, request.sample)
    ]
    same = [record for record in near if _has_recipe(record, planned)]
    tuning = 60 * (planned.tuning_minutes or 0)
    if near:
        seconds = median(record.seconds for record in same or near)
        return Estimate(
            min(seconds, limit.seconds) if limit else seconds, tuning, _SAME if same else _OTHER
        )
    if limit and limit.minutes:
        return Estimate(limit.seconds, tuning, _LIMIT)
    return Estimate(0, tuning, _NOTHING)


def _has_sample(record: RunRecord, sample: str | int | None) -> bool:
    """A run on a sample says little about one on all the data, and the other way round."""
    if sample is None:
        return all(key.split(".")[0] != "sample" for key in record.overrides) and not any(
            isinstance(size, int) for size in record.sample.values()
        )
    return record.sample["train"] == sample


def _has_recipe(record: RunRecord, planned: Planned) -> bool:
    request = planned.request
    recipe = f"file:{Path(request.config).name}" if request.config else request.recipe or "default"
    has_backbone = request.backbone in (None, record.backbone)
    return has_backbone and (record.recipe, record.overrides) == (recipe, request.overrides)


def in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def total_in_words(estimates: Sequence[Estimate]) -> str:
    """The total time of the runs that are to do, and what each part of it rests on."""
    if not estimates:
        return "Nothing is left to do."
    by_basis = defaultdict(list)
    for own in estimates:
        by_basis[own.basis].append(own.seconds)
    tuning = sum(own.tuning_seconds for own in estimates)
    total = tuning + sum(own.seconds for own in estimates)
    lines = [f"Estimated time: {in_words(total)}, one run after another, without reading the data."]
    for basis in (_SAME, _OTHER, _LIMIT):
        if times := by_basis[basis]:
            about = "at most" if basis == _LIMIT else "about"
            lines.append(
                f"  {about} {in_words(sum(times))} for {len(times)} of the runs, by {basis}"
            )
    if tuning:
        lines.append(f"  {in_words(tuning)} for tuning, by its budgets")
    if unknown := len(by_basis[_NOTHING]):
        lines.append(
            f"  not counted: {unknown} of the runs, with no earlier record and no time limit"
        )
    return "\n".join(lines)
