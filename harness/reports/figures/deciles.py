"""A metric of the selected labels in each decile of label frequency."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from harness.core.errors import HarnessError
from harness.metrics.frequency import LabelFrequency
from harness.metrics.ratios import precision_recall_f1
from harness.metrics.registry import metric_named
from harness.reports.figures.charts import Chart, Series
from harness.reports.tables.entries import Entry, Row

METRICS = tuple(f"{mean}-{name}" for mean in ("micro", "macro") for name in ("F1", "P", "R"))


def deciles_of(counts: np.ndarray) -> np.ndarray:
    """From 1 to 10 for each label's training count, and 0 where that is 0.

    Each decile holds about a tenth of all assignments. Equal counts stay together, and go where
    their middle lies, so a decile can be empty.
    """
    values, places, repeats = np.unique(counts, return_inverse=True, return_counts=True)
    volumes = values.astype(np.int64) * repeats
    middles = (2 * volumes.cumsum() - volumes) * 5 // max(volumes.sum(), 1)
    return np.where(values > 0, middles + 1, 0)[places]


def decile_chart(
    rows: Sequence[Row], metric: str | None, training_counts: Callable[[Sequence[Row]], np.ndarray]
) -> Chart:
    if (metric := metric or METRICS[0]) not in METRICS:
        raise HarnessError(f"Deciles can show {', '.join(METRICS)}, and not {metric}.")
    labels = "Training documents of a label", metric_named(metric), f"Test {metric}"
    counted = [(row, [_counts_by_label(entry) for entry in row.entries]) for row in rows]
    if not (known := [(row, seeds) for row, seeds in counted if all(seeds)]):
        return Chart([], *labels)
    counts = training_counts(rows)
    # Statistics hold labels under shuffled numbers.
    counts = counts[np.argsort(LabelFrequency(counts, 0).shuffled_numbers)]
    deciles = deciles_of(counts)
    groups = [np.flatnonzero(deciles == decile) for decile in np.unique(deciles)]
    series = []
    for row, seeds in known:
        points = {}
        for place, group in enumerate(groups):
            is_zero = not counts[group[0]]
            values = [_value(metric, own[0][:, group], own[1] * is_zero) for own in seeds if own]
            # A refit has trained on some labels that the training split lacks.
            if None not in values and not (is_zero and row.is_refitted):
                points[place] = float(np.mean(np.array(values)))
        if points:
            series.append(Series(row, list(points), list(points.values())))
    names = [_span(counts[group]) for group in groups]
    note = "Deciles of the training assignments. Equal counts are never split."
    return Chart(series, *labels, note, categories=names)


def _counts_by_label(entry: Entry) -> tuple[np.ndarray, int] | None:
    """Each label's correct, selected and gold documents, and the selections that are no label."""
    precision, recall, pooled = map(entry.fraction, ("macro-P", "macro-R", "micro-P"))
    if precision is None or recall is None or pooled is None:
        return None
    correct, selected = precision.sum(axis=0).reshape(-1, 2).T
    outside = round(pooled.sum(axis=0)[1] - selected.sum())
    return np.array([correct, selected, recall.sum(axis=0)[1::2]]), outside


def _value(metric: str, counts: np.ndarray, outside: int) -> float | None:
    """None where no test document has one of these labels."""
    (correct, selected, gold), (mean, _, name) = counts, metric.partition("-")
    if not gold.any():
        return None
    if mean == "micro":
        correct, selected, gold = correct.sum(), selected.sum() + outside, gold.sum()
    return float(precision_recall_f1(correct, selected, gold)[name].mean())


def _span(counts: np.ndarray) -> str:
    low, high = counts.min(), counts.max()
    return f"{low:,}" if low == high else f"{low:,}\nto\n{high:,}"
