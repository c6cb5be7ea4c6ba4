"""A corpus's analysis, as tables and as a page with pictures."""

from __future__ import annotations

import textwrap

import numpy as np
from matplotlib.axes import Axes

from harness.core.strings import one_line
from harness.data.analysis import Analysis
from harness.data.names import SplitName
from harness.reports.figures.plots import svg
from harness.reports.formats.html import page
from harness.reports.tables.label_names import listed_names, short_name
from harness.reports.tables.table import AnyCell, Table, number

_SHOWN = 10
_PAIRS_OF_SPLITS: list[tuple[SplitName, SplitName]] = [
    ("validation", "train"),
    ("test", "train"),
    ("test", "validation"),
]


def corpus_title(analysis: Analysis) -> str:
    data = analysis.data
    name = f"{data.name}{' (synthetic)' if data.synthetic else ''}"
    return f"{name}: {len(data.labels):,} labels ({data.label_space})"


def _splits(analysis: Analysis) -> Table:
    rows: list[list[AnyCell]] = []
    for name, split in analysis.data.splits.items():
        if not len(split):
            continue
        each, used = analysis.labels_per_document(name), (split.label_counts > 0).sum()
        per_document = number(each.mean(), 2), each.max(), (each == 0).sum()
        rows.append([name, len(split), split.gold.nnz, used, *per_document])
    header = [
        "Split",
        "Documents",
        "Label assignments",
        "Labels",
        "Mean labels",
        "Most",
        "With none",
    ]
    return Table(header, rows, "Splits")


def _sections(analysis: Analysis) -> Table:
    rows: list[list[AnyCell]] = [
        [field, number(words.mean(), 2), *map(number, np.percentile(words, [50, 95, 100]))]
        for field, words in analysis.section_words.items()
    ]
    return Table(
        ["Section", "Mean", "Median", "95th percentile", "Most"], rows, "Words in training"
    )


def _groups(analysis: Analysis) -> Table:
    counts, tested = analysis.frequency.counts, analysis.data.splits["test"].label_counts
    sizes = {"frequent": "50 or more", "few": "1 to 49", "zero": "0"}
    rows: list[list[AnyCell]] = [
        [name, sizes[name], len(c), counts[c].sum(), (tested[c] > 0).sum()]
        for name, c in analysis.frequency.groups.items()
    ]
    header = ["Group", "Training documents", "Labels", "Assignments in training", "Labels in test"]
    return Table(header, rows, "The long tail")


def corpus_tables(analysis: Analysis) -> list[Table]:
    if not analysis.frequency.documents:  # All other tables describe the training split.
        return [_splits(analysis)]
    labels, order, pairs = analysis.data.labels, analysis.by_frequency, analysis.together

    def name_of(column: int) -> str:
        return short_name(labels.names[column])

    most_frequent = [
        [short_name(labels.ids[c]), name_of(c), analysis.frequency.counts[c]]
        for c in order[:_SHOWN]
    ]
    together = [
        [name_of(order[pairs.row[n]]), name_of(order[pairs.col[n]]), pairs.data[n]]
        for n in np.argsort(-pairs.data, kind="stable")[:_SHOWN]
    ]
    communities: list[list[AnyCell]] = [
        [len(columns), listed_names(labels.names_at(columns[:4]))]
        for columns in analysis.communities[:_SHOWN]
    ]
    duplicates: list[list[AnyCell]] = [
        [*names, *(analysis.duplicates(*names, titles) for titles in (False, True))]
        for names in _PAIRS_OF_SPLITS
    ]
    return [
        _splits(analysis),
        *([_sections(analysis)] if analysis.section_words else []),
        _groups(analysis),
        Table(["Label", "Name", "Documents"], most_frequent, "Most frequent in training"),
        Table(["Label", "With", "Documents"], together, "Most often together in training"),
        Table(
            ["Labels", "Its most frequent"],
            communities,
            "Largest Louvain communities",
            f"There are {len(analysis.communities)}, among the labels that share a document.",
        ),
        Table(
            ["Split", "Also in", "Same text", "Same title and text"],
            duplicates,
            "Duplicates across splits",
        ),
    ]


def _pictures(analysis: Analysis) -> dict[str, str]:
    def name_of(column: int) -> str:
        return textwrap.fill(short_name(one_line(analysis.data.labels.names[column])), 45)

    def lengths(axes: Axes) -> None:
        for field, words in analysis.section_words.items():
            sizes, counts = np.unique(words, return_counts=True)
            axes.step(
                np.maximum(sizes, 1),
                100 * counts.cumsum() / len(words),
                where="post",
                label=one_line(field),
            )
        axes.set(xscale="log", xlabel="Words", ylabel="Documents with no more (%)")

    def labels_each(axes: Axes) -> None:
        axes.bar(*np.unique(analysis.labels_per_document(), return_counts=True))
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        axes.set(xlabel="Labels", ylabel="Documents")

    def tail(axes: Axes) -> None:
        axes.plot(
            1 + np.arange(len(analysis.by_frequency)),
            analysis.frequency.counts[analysis.by_frequency],
        )
        axes.set(yscale="log", xlabel="Labels, by rank", ylabel="Documents")

    def together(axes: Axes) -> None:
        names = [name_of(column) for column in analysis.by_frequency[:15]]
        pairs = analysis.together.tocsr()[: len(names), : len(names)].toarray()
        axes.figure.colorbar(axes.imshow(pairs + pairs.T, cmap="Blues"), label="Shared documents")
        axes.set_xticks(range(len(names)), names, rotation=50, ha="right", fontsize=8)
        axes.set_yticks(range(len(names)), names, fontsize=8)
        axes.grid(False)

    def communities(axes: Axes) -> None:
        largest = analysis.communities[:_SHOWN][::-1]
        names = [name_of(columns[0]) for columns in largest]
        axes.barh(range(len(names)), list(map(len, largest)))
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="Labels")

    return ({"Section lengths": svg(lengths)} if analysis.section_words else {}) | {
        "Labels per document": svg(labels_each),
        "The long tail": svg(tail),
        "Communities, each by its most frequent label": svg(communities),
        "Co-occurrence of the most frequent labels": svg(together, (8, 7)),
    }


def corpus_html(analysis: Analysis) -> str:
    pictures = _pictures(analysis) if analysis.frequency.documents else {}
    introduction = f"Data {analysis.data.fingerprint}."
    return page(corpus_title(analysis), introduction, corpus_tables(analysis), pictures)
