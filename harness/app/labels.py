"""The page that browses a data set's labels. The address holds the data set and the term."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import streamlit as st

from eurovoc import Term
from harness.app import resources
from harness.app.kept import keep, kept, kept_widget
from harness.app.label_search import LabelDirectory, term_key
from harness.app.markup import as_plain_markdown, term_html
from harness.core.errors import HarnessError
from harness.core.labels import LabelSpace
from harness.data.labels.eurovoc_source import load_eurovoc
from harness.data.registry import dataset_names
from harness.store.folders import Run, stored_labels
from harness.store.gold import gold_of

# On a phone the matches stand above the term, so few of them show at first.
_AT_ONCE, _MATCHES_AT_ONCE = 30, 8
_cached = st.cache_resource(max_entries=2, show_spinner="Reading the labels")


@_cached
def _of_run(folder: Path) -> LabelDirectory:
    run = Run.open(folder)
    counts = gold_of(run, resources.own_source(run.record)).training_counts
    return LabelDirectory(LabelSpace.from_json(stored_labels(run)), counts)


def _of_runs(runs: Sequence[Run]) -> LabelDirectory:
    """They all have the same labels, so any one that is whole will do."""
    for run in runs[:-1]:
        with suppress(HarnessError):
            return _of_run(run.folder)
    return _of_run(runs[-1].folder)


@_cached
def _of_dataset(source: str) -> LabelDirectory:
    data = resources.dataset(source, "concepts")
    return LabelDirectory(data.labels, data.splits["train"].label_counts)


@_cached
def _of_eurovoc() -> LabelDirectory:
    return LabelDirectory(LabelSpace([], load_eurovoc()), None)


def _sources() -> dict[str, Callable[[], LabelDirectory]]:
    """Those that are at hand come first. Any other is downloaded when it is chosen."""
    sources: dict[str, Callable[[], LabelDirectory]] = {
        name: partial(_of_runs, runs) for name, runs in resources.trained_runs().items()
    }
    if own := resources.own_dataset():
        sources[f"{Path(own).name} (--dataset)"] = partial(_of_dataset, own)
    sources["EuroVoc"] = _of_eurovoc
    return sources | {name: partial(_of_dataset, name) for name in dataset_names()}


def _from_address(name: str) -> str:
    """After a reload only the address knows the choice, and after another page only the session."""
    if kept(name) is None:
        keep(name, st.query_params.get(name, ""))
    return kept(name)


def labels_page() -> None:
    st.title("Labels")
    sources, (left, right) = _sources(), st.columns([1, 2], gap="large")
    with left:
        source = _from_address("source")
        source = source if source in sources else next(iter(sources))
        st.query_params["source"] = kept_widget(
            st.selectbox, "Data set", "source", source, options=list(sources)
        )
        directory = sources[source]()
        term = _search(directory)
    with right:
        if term is None:
            st.query_params.pop("term", None)
            _links("Top terms", directory.children(None), directory)
            return
        st.query_params["term"] = term_key(term)
        st.html(term_html(term, directory.path(term), _training_text(term, directory)))
        _links("Parents", directory.parents(term), directory)
        _links("Children", directory.children(term), directory)
        _links("Related", directory.related(term), directory)
        st.button("All top terms", on_click=keep, args=("term", ""))


def _search(directory: LabelDirectory) -> Term | None:
    """Show the search and its matches, and give the term to open."""
    label = "Part of a name or alternative name, or an id"
    query = kept_widget(st.text_input, label, "query", _from_address("query")).strip()
    opened, searched = _from_address("term"), kept("searched", query)
    st.query_params["query"] = query
    keep("searched", query)
    if query:
        matches = directory.search(query)
        if query != searched or (matches and opened and opened not in directory.terms):
            keep("term", opened := term_key(matches[0]) if matches else "")
        if not matches:
            st.text("No term matches.")
        _links("Matches", matches, directory)
    return directory.terms.get(opened)


def _training_text(term: Term, directory: LabelDirectory) -> str:
    if directory.counts is None:
        return ""
    if term not in directory.counts:
        return "It is no label of this data set."
    return f"{directory.counts[term]:,} training documents have this label."


def _links(title: str, terms: Sequence[Term], directory: LabelDirectory) -> None:
    if not terms:
        return
    # Another list starts short again.
    shown = kept(
        name := f"shown/{title}/{term_key(terms[0])}",
        _MATCHES_AT_ONCE if title == "Matches" else _AT_ONCE,
    )
    st.markdown(f"**{title}** ({len(terms):,})")
    with st.container(horizontal=True, key=f"links-{title.split()[0].lower()}"):
        for term in terms[:shown]:
            count = (directory.counts or {}).get(term)
            about = "" if count is None else f" ({count:,})"
            about = about if term.level == "concept" or about else f" ({term.level})"
            st.button(
                as_plain_markdown(term.name + about),
                key=f"{title}/{term_key(term)}",
                on_click=keep,
                args=("term", term_key(term)),
            )
        if len(terms) > shown:
            st.button("Show more", key=name, type="tertiary", on_click=keep, args=(name, 3 * shown))
    if (
        directory.counts
        and title in ("Matches", "Top terms")
        and any(t in directory.counts for t in terms)
    ):
        st.caption("The numbers count training documents.")
