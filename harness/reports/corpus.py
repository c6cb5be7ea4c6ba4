"""A corpus's analysis, as tables and as a page with pictures."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING

import numpy as np

from harness.core.strings import one_line
from harness.data.analysis import MOST_LABELS_IN_GRAPH, MOST_LABELS_OF_A_DOCUMENT, Analysis
from harness.data.names import SplitName
from harness.reports.formats.html import page
from harness.reports.tables.label_names import listed_names, short_name
from harness.reports.tables.table import AnyCell, Table, number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN, _MOST_BARS = 10, 200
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


def _most_frequent(analysis: Analysis) -> Table:
    labels, counts = analysis.data.labels, analysis.frequency.counts
    rows = [
        [short_name(labels.ids[c]), short_name(labels.names[c]), counts[c]]
        for c in analysis.by_frequency[:_SHOWN]
    ]
    return Table(["Label", "Name", "Documents"], rows, "Most frequent in training")


def _together(analysis: Analysis) -> Table:
    pairs, labels = analysis.most_together(_SHOWN), analysis.data.labels
    first, second = (
        map(short_name, labels.names_at(analysis.by_frequency[places]))
        for places in (pairs.first, pairs.second)
    )
    rows = list(zip(first, second, pairs.documents, strict=True))
    note = ""
    if pairs.labels_paired:
        note = (
            f"Only the {pairs.labels_paired:,} most frequent labels were paired. The count of a "
            f"pair with another label is at most {pairs.others_at_most:,}."
        )
    return Table(["Label", "With", "Documents"], rows, "Most often together in training", note)


def _communities(analysis: Analysis) -> Table:
    found = analysis.communities
    rows: list[list[AnyCell]] = [
        [len(columns), listed_names(analysis.data.labels.names_at(columns[:4]))]
        for columns in found.members[:_SHOWN]
    ]
    note = f"There are {len(found.members):,}, among the labels that share a document."
    if len(analysis.by_frequency) > MOST_LABELS_IN_GRAPH:
        note += f" Only the {MOST_LABELS_IN_GRAPH:,} most frequent labels take part."
    if found.too_long:
        note += (
            f" Documents with over {MOST_LABELS_OF_A_DOCUMENT:,} labels are left out "
            f"({found.too_long:,})."
        )
    if found.sample is not None:
        note += f" They come from a random sample of {found.sample:,} training documents."
    return Table(["Labels", "Its most frequent"], rows, "Largest Louvain communities", note)


def corpus_tables(analysis: Analysis) -> list[Table]:
    if not analysis.frequency.documents:  # All other tables describe the training split.
        return [_splits(analysis)]
    duplicates: list[list[AnyCell]] = [
        [*names, *(analysis.duplicates(*names, titles) for titles in (False, True))]
        for names in _PAIRS_OF_SPLITS
    ]
    return [
        _splits(analysis),
        *([_sections(analysis)] if analysis.section_words else []),
        _groups(analysis),
        _most_frequent(analysis),
        _together(analysis),
        _communities(analysis),
        Table(
            ["Split", "Also in", "Same text", "Same title and text"],
            duplicates,
            "Duplicates across splits",
        ),
    ]


def _pictures(analysis: Analysis) -> dict[str, str]:
    from harness.reports.figures.plots import svg  # Only the page needs matplotlib.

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
        sizes, counts = np.unique(analysis.labels_per_document(), return_counts=True)
        if sizes[-1] > _MOST_BARS:  # One long row would make all bars too thin to see.
            axes.plot(sizes[sizes > 0], counts[sizes > 0], ".")
            axes.set(xscale="log")
        else:
            axes.bar(sizes, counts)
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
        picture = axes.imshow(analysis.together(len(names)), cmap="Blues")
        axes.figure.colorbar(picture, label="Shared documents")
        axes.set_xticks(range(len(names)), names, rotation=50, ha="right", fontsize=8)
        axes.set_yticks(range(len(names)), names, fontsize=8)
        axes.grid(False)

    def communities(axes: Axes) -> None:
        largest = analysis.communities.members[:_SHOWN][::-1]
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
