"""How long the runs of a suite will take."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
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


class Estimator:
    """Estimates from earlier records, which it sorts once for all the runs of a suite."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._records = [
            record
            for record in records
            if isinstance(record, RunRecord) and not (record.warm_cache or record.rule)
        ]
        self._comparable: dict[tuple[str, str | int | None], _Comparable] = {}

    def estimate(self, planned: Planned) -> Estimate:
        """From the approach's runs on the same data set, or on others, or else from the limit."""
        request, most = planned.request, planned.limit.seconds if planned.limit else math.inf
        if (kind := (request.task, request.sample)) not in self._comparable:
            self._comparable[kind] = _Comparable(self._records, *kind)
        comparable, dataset = self._comparable[kind], Path(request.dataset).name
        # An approach that is given its time says nothing about a run with another.
        own = [
            (other, record)
            for other, record in comparable.by_approach[recorded_name(request.approach)]
            if record.overrides.get("minutes") == request.overrides.get("minutes")
        ]
        near = [record for other, record in own if other == dataset]
        ratios = ((record, comparable.ratio(dataset, other)) for other, record in own)
        by_basis = {
            _SAME: (_own_seconds(record) for record in near if _has_recipe(record, planned)),
            _OTHER: (_own_seconds(record) for record in near),
            _SCALED: (_own_seconds(record) * ratio for record, ratio in ratios if ratio),
            _LIMIT: [most] if most < math.inf else [],
        }
        tuning = 60 * (planned.tuning_minutes or 0)
        for basis, found in by_basis.items():
            if times := list(found):
                return Estimate(min(median(times), most), tuning, basis)
        return Estimate(0, tuning, _NOTHING)


class _Comparable:
    """The records of one task and one size of sample."""

    def __init__(self, records: list[RunRecord], task: str, sample: str | int | None) -> None:
        self.by_approach = defaultdict[str, list[tuple[str, RunRecord]]](list)  # With the data set.
        self._default_seconds = defaultdict[str, dict[str, float]](dict)
        self._ratios: dict[tuple[str, str], float | None] = {}
        for record in records:
            if record.task == task and _has_sample(record, sample):
                dataset = Path(record.dataset.rpartition(":")[2]).name
                self.by_approach[record.approach].append((dataset, record))
                if record.track == "defaults" and record.seconds:
                    self._default_seconds[dataset][record.approach] = record.seconds

    def ratio(self, dataset: str, other: str) -> float | None:
        """How much longer the approaches take on the data set than on the `other` one."""
        if (dataset, other) not in self._ratios:
            here, there = self._default_seconds[dataset], self._default_seconds[other]
            ratios = [here[approach] / there[approach] for approach in here.keys() & there.keys()]
            self._ratios[dataset, other] = median(ratios) if ratios else None
        return self._ratios[dataset, other]


def _own_seconds(record: RunRecord) -> float:
    """The runs that a blend builds on have estimates of their own, or are done."""
    return record.seconds - record.stage_seconds.get("reused_runs", 0)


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
    if all(own.basis == _NOTHING and not own.tuning_seconds for own in estimates):
        return "There is no estimate of the time, since no run to do has a record or a time limit."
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
