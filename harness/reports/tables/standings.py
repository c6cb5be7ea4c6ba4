"""Which rows of a table are best on a metric, and which are significantly worse."""

from __future__ import annotations

from collections.abc import Sequence

from harness.evaluation.significance import SeedSpread, separable_from_best
from harness.metrics.registry import metric_named
from harness.plugins.registry import is_given_class, version_of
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
        are_separable = separable_from_best(of_best, list(others.values()), spreads)
        for number, is_separable in zip(others, are_separable, strict=True):
            results[number] = "lower" if is_separable else "not separable"
    return results


def _latest_code(rows: Sequence[Row]) -> str | None:
    """The version of a user's plugin that counts: the class in memory, or else the newest."""
    trained = (record for row in rows for record in row.trained)
    versions = {r.finished: r.approach_version for r in trained if "+" in r.approach_version}
    approach = rows[0].record.approach
    if is_given_class(approach) and version_of(approach) in versions.values():
        return version_of(approach)
    return versions[max(versions)] if versions else None


def best_on_validation(rows: Sequence[Row]) -> Row:
    """The row that stands for an approach. Choosing it by its test metric would flatter it.

    So would choosing among versions of its code, since an earlier one may owe its lead to a bug.
    """
    latest = _latest_code(rows)

    def merit(row: Row) -> tuple[bool, bool, float]:
        values = [e.record.metrics("validation").get(row.ranking_metric) for e in row.entries]
        mean = sum(value or 0 for value in values) / len(values)
        return any(r.approach_version == latest for r in row.trained), not row.is_outdated, mean

    return max(rows, key=merit)
