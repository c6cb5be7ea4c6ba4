"""Which rows of a table are best on a metric, and which are significantly worse."""

from __future__ import annotations

from collections.abc import Sequence

from harness.evaluation.significance import SeedSpread, against_best
from harness.metrics.registry import metric_named
from harness.reports.tables.entries import Row
from harness.reports.tables.table import Standing


def oriented(row: Row, metric: str) -> float:
    """The row's mean, such that higher is better and n/a is worst."""
    mean = row.mean(metric)
    if mean is None:
        return float("-inf")
    return mean if metric_named(metric).higher_is_better else -mean


def in_order(rows: Sequence[Row], metric: str) -> list[Row]:
    return sorted(rows, key=lambda row: -oriented(row, metric))


def standings(rows: Sequence[Row], metric: str) -> list[Standing | None]:
    """None where a row lacks the metric, or the statistics for a paired test."""
    results: list[Standing | None] = [None] * len(rows)
    known = [number for number, row in enumerate(rows) if row.mean(metric) is not None]
    if not known:
        return results
    first = max(known, key=lambda number: oriented(rows[number], metric))
    best, results[first] = rows[first], "best"
    others = {n: own for n in known if n != first and (own := rows[n].fraction(metric)) is not None}
    if others and (of_best := best.fraction(metric)) is not None:
        spreads = [SeedSpread.of(best.values(metric), rows[n].values(metric)) for n in others]
        from_sums = metric_named(metric).from_sums
        verdicts = against_best(of_best, list(others.values()), spreads, from_sums)
        for number, verdict in zip(others, verdicts, strict=True):
            results[number] = verdict
    return results
