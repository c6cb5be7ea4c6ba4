"""The title and the note that say what a table's rows were measured on."""

from __future__ import annotations

from collections.abc import Sequence

from harness.metrics.names import ZERO_SHOT
from harness.reports.tables.entries import Row
from harness.reports.tables.keys import key_differences
from harness.reports.tables.selection import EVERYTHING, Selection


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
    return note
