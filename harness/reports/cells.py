"""Which metrics a table shows, and how each is written."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Sequence
from string import ascii_lowercase
from typing import NamedTuple

from harness.data.registry import info_of
from harness.evaluation.evaluations import Evaluation
from harness.evaluation.protocols import PROTOCOLS, OpenProtocol
from harness.metrics.names import ZERO_SHOT, Metrics
from harness.reports.entries import Row
from harness.reports.selection import Selection, short_approach
from harness.reports.standings import LOWER, oriented, standings
from harness.reports.tables import percent
from harness.store.records import Record


def columns_of(record: Record, evaluation: Evaluation) -> list[str]:
    """The metrics worth showing for one evaluation."""
    columns = PROTOCOLS[evaluation.protocol].table_columns(record.task, evaluation.sample)
    if evaluation.sample == ZERO_SHOT:
        return columns
    if evaluation.protocol == OpenProtocol.name:
        # The metrics that others published for the data set stand beside its headline.
        published = info.published if (info := info_of(record.dataset)) else ()
        comparable = (n for result in published for n in result.metrics if "/" in n)
        leading = [record.headline, *(n for n in comparable if n in evaluation.metrics)]
        columns = list(dict.fromkeys([*leading, *columns]))
    if not record.split_sizes["train"]:  # Every label is in the zero group.
        columns = [name for name in columns if not name.startswith(("PSP", "few/", "zero/"))]
    return columns + [name for name in ["first-stage/RP@5"] if name in evaluation.metrics]


def format_metric(metrics: Metrics, name: str) -> str:
    """A metric in percent, with its interval if it has one."""
    low, high = metrics.get(f"{name}/low"), metrics.get(f"{name}/high")
    interval = "" if low is None or high is None else f" ({100 * low:.0f}-{100 * high:.0f})"
    return percent(metrics.get(name)) + interval


def format_row_metric(row: Row, name: str) -> str:
    """The mean and standard deviation over seeds, and for the headline its interval."""
    text = format_metric(row.evaluation.metrics, name)
    if len(values := row.values(name)) > 1:
        text = f"{percent(row.mean(name))} ± {percent(statistics.stdev(values))}"
    has_interval = f"{name}/low" in row.evaluation.metrics and len(values) == 1
    if name == row.ranking_metric and name in row.intervals:
        text = percent(row.mean(name)) if has_interval else text
        low, high = row.intervals[name]
        text += f" ({100 * low:.1f}-{100 * high:.1f})"
    return text


class MetricCell(NamedTuple):
    """A row's value among the other rows of its column."""

    mean: float | None
    deviation: float | None = None  # Over seeds.
    is_best: bool = False
    is_worse: bool = False  # Significantly, than the best.
    is_untested: bool = False  # Without a mark of its own, it would pass for a tie with the best.

    @property
    def mark(self) -> str:
        return "†" * self.is_worse + "‡" * self.is_untested

    def __str__(self) -> str:
        if self.mean is None:
            return "-"
        spread = "" if self.deviation is None else f" ± {percent(self.deviation)}"
        return percent(self.mean) + "*" * self.is_best + self.mark + spread


def metrics_note(rows: Iterable[Row]) -> str:
    """The unit of these rows' values, and what ± means if any row has several seeds."""
    seeds = " or ".join(map(str, sorted({len(row.entries) for row in rows} - {1})))
    spread = f" ± is the standard deviation over {seeds} seeds." if seeds else ""
    return f"Test metrics in percent.{spread}"


def marks_note(cells: Iterable[MetricCell]) -> str:
    note = (
        "The best is in bold, and † marks a value that is significantly worse (paired test, "
        "p < 0.05, with Holm's correction)."
    )
    return note + " ‡ marks one that could not be tested." * any(c.is_untested for c in cells)


def metric_cells(rows: Sequence[Row], metric: str) -> list[MetricCell]:
    best = max(oriented(row, metric) for row in rows)
    return [
        MetricCell(
            row.mean(metric),
            statistics.stdev(values) if len(values := row.values(metric)) > 1 else None,
            bool(values) and oriented(row, metric) == best,
            standing == LOWER,
            standing is None and bool(values) and oriented(row, metric) != best,
        )
        for row, standing in zip(rows, standings(rows, metric), strict=True)
    ]


def method_name(row: Row, selection: Selection) -> str:
    """A row's whole name in one cell. A name that the user gave the row itself stands alone."""
    name, variant = selection.approach_name(row), row.variant
    key = selection.method_key(row)
    if key in selection.names and key not in (row.record.approach, short_approach(row.record)):
        variant = ""
    details = ", ".join(filter(None, ["imported" * bool(row.record.imported), variant]))
    name = short_approach(row.record) if name == row.record.approach else name
    return f"{name} ({details})" if details else name


def hardware_letters(rows: Sequence[Row]) -> dict[str, str]:
    """A letter for each machine, since their times do not compare."""
    machines = dict.fromkeys(name for row in rows for name in row.hardware)
    return {name: ascii_lowercase[n % 26] * (n // 26 + 1) for n, name in enumerate(machines)}


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "n/a"
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
