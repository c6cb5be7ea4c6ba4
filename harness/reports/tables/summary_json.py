"""The cells of the summary as JSON."""

from __future__ import annotations

from typing import Any

from harness.metrics.registry import metric_named
from harness.reports.tables.summary_columns import Method, SummaryColumn

# Every cell in JSON has these keys.
_EMPTY_CELL: dict[str, Any] = dict.fromkeys(
    (
        *("dataset", "sample", "metric", "status", "cause", "mean", "deviation", "is_best"),
        *("is_worse", "is_untested", "in_mean_rank", "runs", "calibrated", "refit", "rule"),
        *("tuning_trials", "tuning_minutes", "source"),
    )
)


def cell_json(column: SummaryColumn, method: Method, *, in_mean_rank: bool) -> dict[str, Any]:
    cell: dict[str, Any] = _EMPTY_CELL | {
        "dataset": column.source,
        "metric": column.metric,
        "status": column.status(method),
        "in_mean_rank": in_mean_rank,
    }
    if absences := column.absences.get(method):
        cause = " ".join(dict.fromkeys(own.cause for own in absences))
        return cell | {"cause": cause, "runs": []}
    row, score = column.rows[method], column.cells[method]
    studies = [record.tuning for record in row.trained if record.tuning]
    if studies:
        cell["tuning_trials"] = sum(study.trials for study in studies) / len(studies)
        cell["tuning_minutes"] = sum(study.minutes for study in studies) / len(studies)
    return cell | {
        "sample": row.evaluation.sample,
        "mean": score.value,
        "deviation": score.deviation,
        "is_best": score.is_best,
        "is_worse": score.standing == "lower",
        "is_untested": score.standing == "untested",
        "runs": [entry.record.run for entry in row.entries],
        "calibrated": not row.is_uncalibrated,
        "refit": row.is_refitted,
        "rule": (rule := row.record.rule) and rule.model_dump(exclude_none=True),
    }


def published_json(column: SummaryColumn) -> dict[str, Any]:
    own = column.published
    assert own
    mean = round(own.metrics[column.metric] / metric_named(column.metric).scale, 9)
    about = {"status": "published", "source": f"{own.method}: {own.source}", "runs": []}
    place = {"dataset": column.source, "metric": column.metric, "in_mean_rank": False}
    return _EMPTY_CELL | place | about | {"mean": mean}
