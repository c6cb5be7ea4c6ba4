"""The page that labels one document with several runs."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

import streamlit as st

from harness.app.answers import Answer, answer_of, run_name, voted
from harness.app.document_input import choose_document
from harness.app.kept import keep, kept, kept_choice, kept_widget
from harness.app.markup import answers_html, heat_map_html, notice
from harness.app.resources import results_folder, trained_runs
from harness.core.documents import Document
from harness.core.errors import HarnessError
from harness.core.explaining import Explainer
from harness.data.names import DEMO_DATASET
from harness.plugins.registry import ESTIMATOR_PREFIX, file_approach
from harness.store.folders import Run

_METHODS = {
    "attention": "It shows where the label's query looks among the final token states.",
    "rollout": "It follows the label's attention down through all layers to the words.",
    "saliency": "It shows how strongly the label's score reacts to a small change of each word.",
    "lists": "It shows the category lists that the tagger was asked, and its probability for the "
    "label and for each other category that it tagged.",
}


def classify_page() -> None:
    st.title("Classify")
    groups = _usable_runs()
    if not groups:
        _show_first_steps(results_folder())
        return
    left, right = st.columns([1, 2], gap="large")
    with left:
        group = kept_choice("Trained on", "data", {name: name for name in groups})
        document, gold = choose_document(groups[group])
    with right:
        # This box shrinks as it loses the focus, so a click on a control right below would miss.
        chosen = _choose_runs(group, groups[group])
        answers = [answer_of(run, document) for run in chosen]
        if not (chosen and document.text.strip()):
            st.text("Choose runs, and enter a document or pick a test one.")
            # With no document yet, only a model that did not load has a problem to show.
            st.html(answers_html([(a.table(None), "" if a.shared else a.problem) for a in answers]))
            return
        answered = [answer for answer in answers if not answer.problem]
        shown = [*answers, voted(answered)] if len(answered) > 1 else answers
        if gold is not None:
            st.text(f"Gold labels: {'; '.join(gold.values()) or 'none'}")
        st.html(answers_html([(answer.table(gold), answer.problem) for answer in shown]))
        st.caption(
            "A probability says how often such a label was right on the run's validation "
            "documents. Each run picks labels by its own threshold. Scores do not compare."
        )
        _show_heat_map(answered, document, gold)


def _usable_runs() -> dict[str, list[Run]]:
    groups = trained_runs()
    hints = {run.folder: use_elsewhere(run) for runs in groups.values() for run in runs}
    if left_out := sorted(set(filter(None, hints.values()))):
        st.text("\n".join(["This page opens only installed approaches. It leaves out:", *left_out]))
    usable = {name: [run for run in runs if not hints[run.folder]] for name, runs in groups.items()}
    return {name: runs for name, runs in usable.items() if runs}


def use_elsewhere(run: Run) -> str | None:
    """How to use a run that the app does not open. It never loads code that a run names."""
    record = run.require_model()
    name = record.approach
    if name.startswith(ESTIMATOR_PREFIX):
        return "Runs of scikit-learn estimators. Use: harness predict RUN"
    if file_approach(name):
        return f"Runs of {name}. Use: harness predict RUN --approach PATH/{name}"
    if record.approach_in_memory:
        return f"Runs of {name}. Use: harness predict RUN --approach FILE.py:{name}"
    return None


def _show_first_steps(results: Path) -> None:
    st.text(f"There is no run to show in {results}. Make one, and reload this page:")
    commands = (
        shlex.join(["harness", "run", "--approach", "label_tree", *data, "--results", str(results)])
        for data in (["--dataset", DEMO_DATASET], [])
    )
    st.code("\n".join(commands), None, wrap_lines=True)


def _choose_runs(group: str, runs: Sequence[Run]) -> list[Run]:
    by_folder, name = {run.folder.name: run for run in runs}, f"runs/{group}"
    value = [folder for folder in kept(name, list(by_folder)[:2]) if folder in by_folder]
    texts = {folder: run_name(run) for folder, run in by_folder.items()}
    picked = kept_widget(
        st.multiselect, "Runs", name, value, options=list(texts), format_func=texts.get, wrap=True
    )
    return [by_folder[folder] for folder in picked]


def _show_heat_map(
    answers: Sequence[Answer], document: Document, gold: Mapping[str, str] | None
) -> None:
    ways = {
        f"{answer.name}: {method}": (answer, answer.shared, method)
        for answer in answers
        if answer.labels and answer.shared and isinstance(answer.shared.model.approach, Explainer)
        for method in answer.shared.model.approach.explanation_methods
    }
    if not ways:
        st.text(
            "For a heat map, add a run of trans_aslcb or qa_multianswer that reads this document."
        )
        return
    left, right = st.columns(2)
    with left:
        answer, (model, lock), method = ways[
            kept_choice("Heat map", "way", {way: way for way in ways})
        ]
    names = {label.id: label.name or label.id for label in answer.shown(gold).values()}
    names |= gold or {}
    # The label stays when the method or the run changes, and not when the document does.
    name = f"label/{kept('data')}/{hash(document)}"
    if (earlier := kept(name)) and earlier not in names:
        names[earlier] = model.approach.labels.path(earlier)[-1]
    with right:
        keep(name, label := kept_choice("For the label", name, names))
    st.text(
        "The darker a word, the more it counted for this label. Point at one for its weight. "
        f"{_METHODS.get(method, '')} Text that the run does not read has no colour."
    )
    try:
        with lock:
            (explanation,) = model.explain(document, [label], method)
    except HarnessError as error:
        st.html(notice(f"Error: {error}"))
        return
    st.html(heat_map_html(explanation) or notice("This run has no text to show for that label."))
