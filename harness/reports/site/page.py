"""The leaderboard as one self-contained page: the summary, and a panel for each data set."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from harness.data.registry import info_of
from harness.metrics.names import GROUPS, ZERO_SHOT
from harness.metrics.registry import metric_named, units_of
from harness.reports import glossary
from harness.reports.figures.charts import KINDS
from harness.reports.figures.styles import SeriesStyles
from harness.reports.formats.html import render
from harness.reports.leaderboard import published
from harness.reports.site.charts import ChartLayout, ChartLayouts
from harness.reports.summary import Summary
from harness.reports.tables.captions import data_note, documents_of
from harness.reports.tables.entries import Row
from harness.reports.tables.grouping import grouped_tables, ranked_tables
from harness.reports.tables.ranking import Layout, hardware_note, marks_legend, ranking_table
from harness.reports.tables.selection import EVERYTHING, Selection
from harness.reports.tables.standings import in_order
from harness.reports.tables.table import Table, caveats_note
from harness.store.records import Record

_LAYOUT = Layout(
    (), ("vs. best", "Time", "Training documents", "Hardware"), most_metrics=5, is_narrow=True
)


class Column(NamedTuple):
    name: str
    meaning: str
    is_shown: bool = True
    # The order of the first click: 1 for the lowest value first, and -1 for the highest.
    direction: int = -1
    is_text: bool = False


@dataclass(frozen=True)
class View:
    """One table of comparable rows."""

    title: str
    explanation: str
    columns: list[Column]
    rows: list[Row]
    table: Table  # The cells of those rows and columns.
    note: str
    charts: list[ChartLayout]


@dataclass
class Panel:
    dataset: str
    name: str
    description: str
    views: list[View]
    published: list[Table]


def _direction_of(metric: str) -> int:
    """The best value comes first."""
    return -1 if metric_named(metric).higher_is_better else 1


def _metric_columns(rows: Sequence[Row], selection: Selection) -> dict[str, Column]:
    usual = selection.metrics_of(rows)
    further = [f"{g}/{name}" for g in GROUPS for name in ("RP@5", "nDCG@5", "P@1", "micro-F1")]
    if selection.metrics or rows[0].evaluation.sample != "full":
        further = []
    known = [name for name in further if any(row.mean(name) is not None for row in rows)]
    shown = selection.metrics_of(rows, _LAYOUT.most_metrics)
    return {
        name: Column(
            selection.metric_name(name),
            glossary.describe_metric(name),
            name in shown,
            _direction_of(name),
        )
        for name in dict.fromkeys([*usual, *known])
    }


def _view_title(rows: Sequence[Row]) -> tuple[str, str]:
    record, evaluation = rows[0].record, rows[0].evaluation
    title, explanation = glossary.PROTOCOLS[evaluation.protocol]
    choices = glossary.LABEL_SPACES[record.label_space]
    if evaluation.choices == "listed":
        title, choices = f"{title} (every listed term)", glossary.LISTED
    task = "" if record.task == "concepts" else f"{record.task.capitalize()}: "
    sentences = [explanation, choices, glossary.SAMPLES.get(str(evaluation.sample), "")]
    return f"{task}{title}, {documents_of(rows[0])}", " ".join(filter(None, sentences))


def _view(
    rows: Sequence[Row], ranked: Sequence[Sequence[Row]], selection: Selection, charts: ChartLayouts
) -> View:
    metrics = _metric_columns(rows, selection)
    terms, is_sampled = glossary.TERMS, any(row.is_sampled for row in rows)
    columns = [
        *metrics.values(),
        Column("vs. best", terms["vs. best"], direction=1),
        Column("Time", terms["Time"], direction=1),
        Column("Training documents", terms["Training documents"], is_sampled),
        Column("Hardware", terms["Hardware"], is_shown=False, direction=1, is_text=True),
    ]
    drawn = [
        (kind.title, kind.chart(rows, None))
        for name, kind in KINDS.items()
        if name != "calibration"
    ]
    # A single point is no curve, and no comparison.
    drawn = [(title, chart) for title, chart in drawn if sum(len(s.x) for s in chart.series) > 1]
    is_plotted = rows[0].evaluation.sample != ZERO_SHOT
    layouts = [charts.of(title, chart) for title, chart in drawn if is_plotted]
    ordered = in_order(rows, next(iter(metrics)))
    table = ranking_table(rows, list(metrics), _LAYOUT, selection)
    note = (
        f"Test metrics {units_of(metrics)}. Brackets hold a 95% bootstrap interval over documents, "
        "and n/a means that a run does not give the metric. "
        f"{hardware_note(rows)}{data_note(rows, ranked)}{caveats_note(table.cells)}"
    )
    return View(*_view_title(rows), columns, ordered, table, note, layouts)


def _description(record: Record) -> str:
    info, sizes = info_of(record.dataset), record.split_sizes
    facts = [f"{info.description}."] if info else []
    facts.append(
        f"{sizes['train']:,} training, {sizes['validation']:,} validation and {sizes['test']:,} "
        "test documents."
    )
    if info and info.citation != "None":
        facts.append(f"From {info.citation}.")
    return " ".join(facts)


def leaderboard_html(results: Path, selection: Selection = EVERYTHING) -> str:
    ranked, by_dataset = ranked_tables(results, selection), defaultdict(list)
    for rows in ranked:
        by_dataset[rows[0].record.dataset].append(rows)
    charts, panels = ChartLayouts(SeriesStyles(grouped_tables(results)), selection), []
    for dataset, tables in by_dataset.items():
        record = tables[0][0].record
        about = dataset, selection.dataset_name(record, short=True), _description(record)
        views = [_view(rows, ranked, selection, charts) for rows in tables]
        panels.append(Panel(*about, views, published(tables, selection)))
    return render(
        "leaderboard.html",
        summary=Summary(ranked, selection),
        panels=panels,
        markers=charts.markers,
        terms=glossary.TERMS,
        describe_metric=glossary.describe_metric,
        selection=selection,
        units_of=units_of,
        marks_legend=marks_legend,
        direction_of=_direction_of,
    )
