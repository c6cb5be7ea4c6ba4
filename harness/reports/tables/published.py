"""Figures that others have published. They stand in the runs' tables, marked and never ranked."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from harness.data.plugin import PublishedResult
from harness.data.registry import info_of
from harness.metrics.registry import metric_named
from harness.reports.tables.entries import Row
from harness.reports.tables.selection import Selection
from harness.reports.tables.table import NOTHING, Cell

MEANING = "Published figures were not computed here, and are not ranked."


def published_for(row: Row, selection: Selection) -> list[PublishedResult]:
    """Those on a row's data set and protocol. None where the user has chosen approaches."""
    if selection.approaches or row.record.task != "concepts":
        return []
    results = info.published if (info := info_of(row.record.dataset)) else ()
    return [result for result in results if result.protocol == row.evaluation.protocol]


def best_published(results: Iterable[PublishedResult], metric: str) -> PublishedResult | None:
    sign = 1 if metric_named(metric).higher_is_better else -1
    known = (result for result in results if metric in result.metrics)
    return max(known, key=lambda result: sign * result.metrics[metric], default=None)


def published_cell(result: PublishedResult, metric: str, remark: str = "") -> Cell:
    """With the digits of its source. It has no value to sort by, so it stays below every run."""
    return Cell(None, str(result.metrics[metric]), remark) if metric in result.metrics else NOTHING


def numbered(sources: Iterable[str]) -> dict[str, str]:
    """A mark such as [1] for each distinct source."""
    return {source: f"[{place}]" for place, source in enumerate(dict.fromkeys(sources), 1)}


def sources_note(sources: Sequence[str]) -> str:
    """With a space before it. Empty if there are none."""
    lines = [f"{mark} {source.removesuffix('.')}." for source, mark in numbered(sources).items()]
    return " ".join(["", MEANING, *lines]) if lines else ""
