"""Which figures a table shows, and how each is written."""

from __future__ import annotations

import statistics

from harness.metrics.names import ZERO_SHOT, Metrics, ProtocolName, headline
from harness.reports.entries import Row
from harness.reports.tables import percent
from harness.runs.record import Evaluation, Record

_COLUMNS: dict[ProtocolName, tuple[str, ...]] = {
    "open": ("RP@5", "nDCG@5", "P@1", "micro-F1", "PSP@5", "macro-F1", "few/RP@5", "zero/RP@5"),
    "gold-subdomains": ("relaxed/F1", "relaxed/P", "relaxed/R", "strict/F1"),
}
_ZERO_SHOT_COLUMNS: dict[ProtocolName, tuple[str, ...]] = {
    "open": ("zero/RP@5", "RP@5"),
    "gold-subdomains": ("zero/relaxed/F1", "zero/relaxed/P", "zero/relaxed/R", "relaxed/F1"),
}


def columns_of(record: Record, evaluation: Evaluation) -> list[str]:
    """The figures worth showing for one evaluation."""
    protocol = evaluation.protocol
    if evaluation.sample == ZERO_SHOT:
        return list(_ZERO_SHOT_COLUMNS[protocol])
    columns = list(_COLUMNS[protocol])
    if protocol == "open" and record.task == "domains":
        columns[4:] = ["subset-accuracy", "pair-accuracy"]  # As in the multi-answer paper.
    elif protocol == "open" and evaluation.sample != "full":
        columns.remove("zero/RP@5")  # A sample holds too few documents with unseen labels.
    return columns + [name for name in ["first-stage/RP@5"] if name in evaluation.metrics]


def figure(metrics: Metrics, name: str) -> str:
    """A metric in percent, with its interval if it has one."""
    low, high = metrics.get(f"{name}/low"), metrics.get(f"{name}/high")
    interval = "" if low is None or high is None else f" ({100 * low:.0f}-{100 * high:.0f})"
    return percent(metrics.get(name)) + interval


def row_figure(row: Row, name: str) -> str:
    """The mean and standard deviation over seeds, and for the headline its interval."""
    text = figure(row.evaluation.metrics, name)
    if len(values := row.values(name)) > 1:
        text = f"{percent(row.mean(name))} ± {percent(statistics.stdev(values))}"
    if name == headline(row.evaluation.protocol, row.evaluation.sample) and name in row.intervals:
        low, high = row.intervals[name]
        text += f" ({100 * low:.1f}-{100 * high:.1f})"
    return text


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
