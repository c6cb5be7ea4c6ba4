"""Which row stands for an approach. Choosing it by a test metric would flatter it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import special

from harness.evaluation.evaluations import Evaluation
from harness.evaluation.significance import ALPHA
from harness.metrics.registry import metric_named
from harness.plugins.registry import is_given_class, version_of
from harness.reports.tables.entries import Entry, Row


def best_on_validation(rows: Sequence[Row], metrics: Sequence[str] = ()) -> Row:
    """By the first of the `metrics` that any row has, or else by the headline.

    The row with the most evidence holds the place until another beats it.
    """
    rows = [row for row in rows if not row.record.submitted] or rows
    # Validation says nothing of a refit, and a rule pursues an aim of its own.
    rows = _with_latest_code([row for row in rows if row.is_plain] or rows)
    shown = [name for name in metrics if any(_has(row, name) for row in rows)][:1]
    rows = [row for row in rows if all(_has(row, name) for name in shown)]
    criteria = [*shown, rows[0].ranking_metric, rows[0].record.headline]

    def evidence(row: Row) -> tuple[int, int, int, str]:
        """The rows come sorted by their test metric, which must not break a tie either."""
        own = next(filter(None, (_validation(row.entries[0], name) for name in criteria)), None)
        documents = own.documents if own else 0
        return -documents, -len(row.entries), len(row.overrides), row.record.finished

    best, *others = sorted(rows, key=evidence)
    for row in others:
        values = next(filter(None, (_on_same_documents(row, best, m) for m in criteria)), None)
        if values and _beats(*values):
            best = row
    return best


def _has(row: Row, metric: str) -> bool:
    """Under either protocol."""
    return all(entry.record.metrics().get(metric) is not None for entry in row.entries)


def _with_latest_code(rows: Sequence[Row]) -> list[Row]:
    """An earlier version may owe its lead to a bug."""
    trained = (record for row in rows for record in row.trained)
    versions = {r.finished: r.approach_version for r in trained if "+" in r.approach_version}
    approach, latest = rows[0].record.approach, versions[max(versions)] if versions else None
    if is_given_class(approach) and version_of(approach) in versions.values():
        latest = version_of(approach)

    def recency(row: Row) -> tuple[bool, bool]:
        return any(r.approach_version == latest for r in row.trained), not row.is_outdated

    newest = max(map(recency, rows))
    return [row for row in rows if recency(row) == newest]


def _validation(entry: Entry, metric: str) -> Evaluation | None:
    """A tagger has one for each set of terms that it may pick from."""
    found = [
        own
        for own in entry.record.evaluations
        if own.split == "validation" and own.metrics.get(metric) is not None
    ]
    wanted = entry.evaluation.choices or "labels-only"
    return max(found, key=lambda own: own.choices == wanted, default=None)


def _on_same_documents(one: Row, other: Row, metric: str) -> list[np.ndarray] | None:
    """Each row's validation values by seed, with higher as better. None if they do not compare."""
    entries = [*one.entries, *other.entries]
    found = [(entry, own) for entry in entries if (own := _validation(entry, metric))]
    if len(found) < len(entries):
        return None
    smallest = min((own for _, own in found), key=lambda own: own.documents)
    values = []
    for entry, own in found:
        value = own.metrics[metric]
        if own.documents_fingerprint != smallest.documents_fingerprint:
            # A small sample lies in every larger one.
            statistics = entry.run_statistics.of(own)
            part = statistics.within(smallest.documents) if statistics else None
            if not part or (value := part.value(metric)) is None:
                return None
        values.append(value)
    sign = 1 if metric_named(metric).higher_is_better else -1
    return np.split(sign * np.array(values), [len(one.entries)])


def _beats(one: np.ndarray, other: np.ndarray) -> bool:
    """The side with fewer seeds must lead by more than luck explains, by a one-sided t-test."""
    lead = one.mean() - other.mean()
    if len(one) != len(other):
        degrees = len(one) + len(other) - 2
        variance = (len(one) * one.var() + len(other) * other.var()) / degrees
        luck = special.stdtrit(degrees, 1 - ALPHA) * np.sqrt(
            variance * (1 / len(one) + 1 / len(other))
        )
        lead += luck if len(one) > len(other) else -luck
    return bool(lead > 1e-9)  # Rounding is no lead.
