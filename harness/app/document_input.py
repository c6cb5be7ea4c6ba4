"""The document to classify: one that the user enters, or one of the test split."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

import streamlit as st

from harness.app.kept import kept, kept_choice, kept_text, kept_widget
from harness.app.markup import document_html
from harness.app.resources import dataset_of
from harness.core.documents import Document
from harness.core.strings import one_line
from harness.data.sections import TEXT_FIELDS
from harness.runs.saved_models import corpus_fields
from harness.store.folders import Run

_MOST_DOCUMENTS = 200
_TITLE_CHARACTERS = 120


def choose_document(runs: Sequence[Run]) -> tuple[Document, dict[str, str] | None]:
    """The document, and for a test one its gold labels' names by id."""
    if kept_widget(st.toggle, "Pick a test document", "pick", kept("pick", False)):
        return _test_document(runs[0])
    known = (fields for run in runs if (fields := corpus_fields(run)))
    return _entered_document(next(known, TEXT_FIELDS)), None


def _entered_document(fields: Sequence[str]) -> Document:
    # A field that this corpus lacks stays in sight for as long as it holds text.
    shown = [*fields, *(name for name in TEXT_FIELDS if name not in fields and kept(name))]
    texts = {
        name: kept_text(st.text_area, name.title(), name, height=140 if name == "body" else 80)
        for name in shown
    }
    st.button("Classify", type="primary")  # Leaving a field is what hands its text over.
    return Document.of_fields("entered", texts)


def _test_document(run: Run) -> tuple[Document, dict[str, str] | None]:
    data = dataset_of(run.record)
    test = data.splits["test"]
    words = kept_text(st.text_input, "Find by title or id", "find").casefold().split()
    titles = [one_line((d.title or d.text)[: 10 * _TITLE_CHARACTERS]) for d in test.documents]
    rows = {
        id_: row
        for row, (id_, title) in enumerate(zip(test.ids, titles, strict=True))
        if all(word in f"{id_} {title}".casefold() for word in words)
    }
    cut = f" The list has the first {_MOST_DOCUMENTS}." if len(rows) > _MOST_DOCUMENTS else ""
    st.text(f"{len(rows):,} of {len(test):,} test documents match.{cut}")
    if not rows:
        return Document(""), None
    texts = {
        id_: f"{id_}: {titles[rows[id_]][:_TITLE_CHARACTERS]}"
        for id_ in islice(rows, _MOST_DOCUMENTS)
    }
    row = rows[kept_choice("Test document", "document", texts)]
    st.html(document_html(test.documents[row]))
    columns = test.columns_of(row)
    gold = zip(data.labels.ids_at(columns), data.labels.names_at(columns), strict=True)
    return test.documents[row], dict(gold)
