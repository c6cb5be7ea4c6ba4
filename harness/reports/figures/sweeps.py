"""A metric against one thing that was varied. A line joins runs that differ in nothing else."""

from __future__ import annotations

import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from harness.data.names import SplitName
from harness.metrics.registry import metric_named
from harness.reports.figures.charts import Chart, Series
from harness.reports.tables.entries import Entry, Row
from harness.reports.tables.selection import Selection
from harness.store.folders import Run
from harness.store.records import Identity, RunRecord

TRAINING_SIZE = "sample.train"
_LOGARITHMIC_FROM = 20  # The largest value over the smallest.
_MOST_TICKS = 8
_MOST_DIFFERENCES = 3


def flattened(values: Mapping[str, Any]) -> dict[str, Any]:
    """With the dotted keys that --set takes."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, dict) and value:
            flat |= {f"{key}.{name}": inner for name, inner in flattened(value).items()}
        else:
            flat[key] = value
    return flat


def _shown(value: Any) -> str:
    if _is_number(value):
        return f"{int(value):,}" if value == int(value) else f"{value:g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


class _Point(NamedTuple):
    row: Row
    entry: Entry
    x: Any
    y: float


class _Line(NamedTuple):
    fixed: dict[str, Any]  # All that its runs share.
    seeds: list[int]
    points: list[list[_Point]]  # For each value, one of each seed.


@dataclass(frozen=True)
class Sweep:
    """`key` is a setting, or TRAINING_SIZE."""

    key: str
    split: SplitName
    selection: Selection

    def chart(self, rows: Sequence[Row], metric: str | None) -> Chart:
        metric = metric or rows[0].ranking_metric
        lines = self._lines(rows, metric)
        values = {_shown(own[0].x): own[0].x for line in lines for own in line.points}
        numbers = sorted(filter(_is_number, values.values()))
        words = sorted(name for name, value in values.items() if not _is_number(value))
        categories = [*map(_shown, numbers), *words] if words else []
        series, deviations = [], []
        for line in lines:
            x, y, deviation = _coordinates(line, categories)
            series.append(Series(line.points[0][0].row, x, y))
            deviations.append(deviation)
        is_size = self.key == TRAINING_SIZE
        is_wide = bool(numbers) and 0 < _LOGARITHMIC_FROM * numbers[0] <= numbers[-1]
        has_seeds = any(len(line.seeds) > 1 for line in lines)
        return Chart(
            series,
            "Training documents" if is_size else self.key,
            metric_named(metric),
            f"{self.split.capitalize()} {metric}",
            "Bars show the standard deviation over seeds." if has_seeds else "",
            is_logarithmic=is_wide and not categories,
            categories=categories,
            ticks=None if categories else _ticks(numbers, is_wide),
            names=self._names(lines),
            deviations=deviations,
        )

    def _lines(self, rows: Sequence[Row], metric: str) -> list[_Line]:
        fixed_by_key: dict[str, dict[str, Any]] = {}
        found: dict[tuple[str, int], dict[str, _Point]] = defaultdict(dict)
        for row, entry in ((own, entry) for own in rows for entry in own.entries):
            if not isinstance(record := entry.record, RunRecord):
                continue
            is_test = self.split == "test"
            y = (entry.evaluation.metrics if is_test else record.metrics(self.split)).get(metric)
            fixed = _facts(record)
            if y is None or self.key not in fixed:
                continue
            x = fixed.pop(self.key)
            x = record.train_documents if self.key == TRAINING_SIZE else x
            fixed_by_key[key := json.dumps(fixed, sort_keys=True)] = fixed
            found[key, record.seed][_shown(x)] = _Point(row, entry, x, y)
        # A mean over other seeds at each point would show luck as an effect.
        together: dict[tuple[str, tuple[str, ...]], list[int]] = defaultdict(list)
        for (key, seed), points in sorted(found.items()):
            if len(points) > 1:
                together[key, tuple(sorted(points))].append(seed)
        lines = [
            _Line(fixed_by_key[key], seeds, [[found[key, s][x] for s in seeds] for x in values])
            for (key, values), seeds in together.items()
        ]
        sign = -1 if metric_named(metric).higher_is_better else 1
        return sorted(lines, key=lambda line: min(sign * own[0].y for own in line.points))

    def _names(self, lines: Sequence[_Line]) -> list[str]:
        """Where two lines would have one name, each also says how they differ."""
        plain, names = [self._name(line) for line in lines], []
        for line, name in zip(lines, plain, strict=True):
            alike = [other for other, own in zip(lines, plain, strict=True) if own == name]
            differing = [
                f"{key}={_shown(value)}"
                for key, value in line.fixed.items()
                if any(other.fixed.get(key) != value for other in alike)
            ][:_MOST_DIFFERENCES]
            if line.seeds != [0] or any(other.seeds != [0] for other in alike):
                numbers = ", ".join(map(str, line.seeds))
                differing.append(f"seed{'s' if len(line.seeds) > 1 else ''} {numbers}")
            names.append(", ".join([name, *differing]))
        return names

    def _name(self, line: _Line) -> str:
        """That of its row with the fewest changes, without what the x axis says."""
        point = min((own[0] for own in line.points), key=lambda own: len(own.row.overrides))
        record, entry = point.entry.record, point.entry
        overrides = point.row.overrides.items()
        changes: dict[str, Any] = {"overrides": {k: v for k, v in overrides if k != self.key}}
        if self.key == TRAINING_SIZE:
            changes["train_documents"] = 0
        run = Run(entry.run.folder, record.model_copy(update=changes))
        return self.selection.method_name(Row([replace(entry, run=run)]))


def _facts(record: RunRecord) -> dict[str, Any]:
    """Its settings, and all else in its identity but the seed."""
    identity = record.model_dump(mode="json", include=set(Identity.model_fields) - {"seed"})
    config = flattened(identity.pop("config"))
    # A setting may have the name of another part of the identity, and both must count.
    return config | {
        f"run.{key}" if key in config else key: value for key, value in flattened(identity).items()
    }


def _coordinates(line: _Line, categories: Sequence[str]) -> list[list[float]]:
    """x, y and its deviation. A value that is no number has no neighbours, so a gap precedes it."""
    places = {name: place for place, name in enumerate(categories)}
    points: list[tuple[float, float, float]] = []
    for seeds in sorted(line.points, key=lambda own: places.get(_shown(own[0].x), own[0].x)):
        x, ys = places.get(_shown(seeds[0].x), seeds[0].x), [point.y for point in seeds]
        if points and not _is_number(seeds[0].x):
            points.append((x, math.nan, 0.0))
        points.append((x, float(np.mean(ys)), float(np.std(ys, ddof=1)) if ys[1:] else 0.0))
    return [list(column) for column in zip(*points, strict=True)]


def _ticks(numbers: Sequence[float], is_logarithmic: bool) -> dict[float, str]:
    """The values that were run, without those whose labels would overlap."""
    places = np.log(numbers) if is_logarithmic else np.array(numbers, float)
    ticks, last = {}, -math.inf
    for number, place in zip(numbers, places, strict=True):
        if place - last >= np.ptp(places) / (_MOST_TICKS + 2):
            ticks[number], last = _shown(number), place
    return ticks
