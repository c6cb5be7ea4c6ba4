"""How long the runs of a suite will take."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from harness.experiments.suites import Planned
from harness.plugins.registry import recorded_name
from harness.store.records import Record, RunRecord

_SAME, _OTHER = "records of the same recipe", "records of other settings"
_SCALED = "records on other data sets, scaled roughly"
_LIMIT, _NOTHING = "their limits", "nothing"


class Estimate(NamedTuple):
    seconds: float  # Of the run itself. 0 if it rests on nothing.
    tuning_seconds: float
    basis: str

    @property
    def is_known(self) -> bool:
        return self.basis != _NOTHING


def estimate(planned: Planned, records: Iterable[Record]) -> Estimate:
    """From the approach's runs on the same data set, or on others, or else from the limit."""
    request, most = planned.request, planned.limit.seconds if planned.limit else math.inf
    approach, dataset = recorded_name(request.approach), Path(request.dataset).name
    usable = [
        record
        for record in records
        if isinstance(record, RunRecord)
        and record.task == request.task
        and not (record.warm_cache or record.rule)
        and _has_sample(record, request.sample)
    ]
    # An approach that is given its time says nothing about a run with another.
    minutes = request.overrides.get("minutes")
    own = [r for r in usable if r.approach == approach and r.overrides.get("minutes") == minutes]
    near = [record for record in own if _dataset_of(record) == dataset]
    by_basis = {
        _SAME: (record.seconds for record in near if _has_recipe(record, planned)),
        _OTHER: (record.seconds for record in near),
        _SCALED: _scaled(own, dataset, usable),
        _LIMIT: [most] if most < math.inf else [],
    }
    tuning = 60 * (planned.tuning_minutes or 0)
    for basis, found in by_basis.items():
        if times := list(found):
            return Estimate(min(median(times), most), tuning, basis)
    return Estimate(0, tuning, _NOTHING)


def _dataset_of(record: RunRecord) -> str:
    return Path(record.dataset.rpartition(":")[2]).name


def _scaled(own: list[RunRecord], dataset: str, records: list[RunRecord]) -> Iterator[float]:
    """Each time on another data set, by how much longer other approaches take on this one."""
    defaults = [record for record in records if record.track == "defaults" and record.seconds]
    times = {(record.approach, _dataset_of(record)): record.seconds for record in defaults}
    for record in own:
        ratios = [
            times[approach, dataset] / seconds
            for (approach, other), seconds in times.items()
            if other == _dataset_of(record) and (approach, dataset) in times
        ]
        if ratios:
            yield record.seconds * median(ratios)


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
    for basis in (_SAME, _OTHER, _SCALED, _LIMIT):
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
