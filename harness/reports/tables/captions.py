"""The title and the note that say what a table's rows were measured on."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean

from harness.metrics.names import ZERO_SHOT
from harness.metrics.registry import find_metric
from harness.reports.tables.entries import Row
from harness.reports.tables.keys import key_differences
from harness.reports.tables.selection import EVERYTHING, Selection

_SHARE_THAT_MATTERS, _GAIN_THAT_MATTERS = 0.01, 0.005


def documents_of(row: Row) -> str:
    evaluation = row.evaluation
    if evaluation.sample == "full":
        return f"all {evaluation.documents:,} test documents"
    if evaluation.sample == ZERO_SHOT:
        return f"the {evaluation.documents:,} zero-shot test documents"
    kind = "z95 sample" if evaluation.sample == "z95" else "sample"
    return f"{kind} of {evaluation.documents:,} test documents"


def title_of(rows: Sequence[Row], selection: Selection = EVERYTHING) -> str:
    record, evaluation = rows[0].record, rows[0].evaluation
    name = selection.dataset_name(record)
    choices = f"{record.label_space} labels"
    if evaluation.choices == "listed":
        choices = "every listed term"
    return f"{name}, {record.task}, {evaluation.protocol}: {documents_of(rows[0])}, {choices}"


def data_note(rows: Sequence[Row], ranked: Sequence[Sequence[Row]]) -> str:
    """Name the data, and what keeps these rows apart from another table with the same title."""
    thesauri = sorted({row.record.thesaurus_fingerprint or "none" for row in rows})
    note = f"Data {rows[0].record.data_fingerprint}, thesaurus {' and '.join(thesauri)}."
    if len(thesauri) > 1:
        note += " They differ only in what these metrics do not use, such as alternative names."
    differences = dict.fromkeys(
        name
        for other in ranked
        if title_of(other) == title_of(rows)
        for name in key_differences(rows[0].entries[0].table_key, other[0].entries[0].table_key)
    )
    if differences:
        note += f" Another table has this title, and differs in: {', '.join(differences)}."
    return note + copies_note(rows)


def copies_note(rows: Sequence[Row], selection: Selection | None = None) -> str:
    """Where test documents repeat training texts, the headline that each row has without them.

    With a `selection`, rows have the names of a paper's table, and not their hashes.
    """
    share, gain, figures = 0.0, 0.0, []
    headline = rows[0].record.headline
    metric = find_metric(headline)
    for row in rows:
        # The figures are those of a run's own test documents, under the open protocol.
        is_own = all(e.evaluation.sample == e.record.sample["test"] for e in row.entries)
        found = [entry.record.copies_in_test for entry in row.entries]
        if not (metric and is_own and all(found)) or (shown := row.mean(headline)) is None:
            continue
        share = max(share, *(copies.share for copies in found if copies))
        if values := [c.headline_without for c in found if c and c.headline_without is not None]:
            gain = max(gain, abs(shown - fmean(values)))
            name = f"{row.record.approach} ({row.record.hash})"
            if selection:
                name = selection.approach_name(row) + (f" ({row.variant})" if row.variant else "")
            figures.append(f"{metric.format(fmean(values))} for {name}")
    if share < _SHARE_THAT_MATTERS and gain < _GAIN_THAT_MATTERS:
        return ""
    without = f" Without them, {headline} is {', '.join(figures)}." if figures else ""
    return f" {share:.1%} of the test documents repeat a training text.{without}"
