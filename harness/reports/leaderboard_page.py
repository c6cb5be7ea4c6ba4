"""The leaderboard as one self-contained page: the summary, and a panel for each data set."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from harness.data.registry import info_of
from harness.metrics.names import GROUPS, ZERO_SHOT
from harness.reports import glossary, layout
from harness.reports.cells import format_row_metric, hardware_letters
from harness.reports.charts import KINDS
from harness.reports.entries import Row
from harness.reports.html_charts import ChartLayout, ChartLayouts
from harness.reports.leaderboard import grouped_tables, ranked_tables
from harness.reports.pages import render
from harness.reports.selection import EVERYTHING, Selection
from harness.reports.series_styles import SeriesStyles
from harness.reports.standings import oriented
from harness.reports.summary import Summary
from harness.reports.tables import Table, percent

_SHOWN_METRICS = 5


class Column(NamedTuple):
    name: str
    meaning: str
    is_shown: bool = True
    # The order of the first click: 1 for the lowest value first, and -1 for the highest.
    direction: int = -1
    is_text: bool = False


class Cell(NamedTuple):
    text: str
    key: float | str | None  # To sort by. None is always last.
    below: str = ""
    is_best: bool = False


class PageRow(NamedTuple):
    row: Row
    name: str
    cells: list[Cell]


@dataclass(frozen=True)
class View:
    """One table of comparable rows."""

    title: str
    explanation: str
    columns: list[Column]
    rows: list[PageRow]
    note: str
    charts: list[ChartLayout]


@dataclass
class Panel:
    dataset: str
    name: str
    description: str
    views: list[View] = field(default_factory=list)
    published: list[Table] = field(default_factory=list)


def _metric_columns(rows: Sequence[Row], selection: Selection) -> dict[str, Column]:
    usual = layout.metrics_of(rows, selection)
    further = [f"{g}/{name}" for g in GROUPS for name in ("RP@5", "nDCG@5", "P@1", "micro-F1")]
    if selection.metrics or rows[0].evaluation.sample != "full":
        further = []
    known = [name for name in further if any(row.mean(name) is not None for row in rows)]
    shown = usual if selection.metrics else usual[:_SHOWN_METRICS]
    return {
        metric: Column(
            selection.metric_name(metric), glossary.describe_metric(metric), metric in shown
        )
        for metric in dict.fromkeys([*usual, *known])
    }


def _metric_cell(row: Row, metric: str, best: float) -> Cell:
    number, _, rest = format_row_metric(row, metric).partition(" ")
    mean = row.mean(metric)
    return Cell(number, mean, rest, mean is not None and oriented(row, metric) == best)


def _view_title(rows: Sequence[Row]) -> tuple[str, str]:
    record, evaluation = rows[0].record, rows[0].evaluation
    title, explanation = glossary.PROTOCOLS[evaluation.protocol]
    choices = glossary.LABEL_SPACES[record.label_space]
    if evaluation.choices == "listed":
        title, choices = f"{title} (every listed term)", glossary.LISTED
    task = f"{record.task.capitalize()}: " * (record.task != "concepts")
    sentences = [explanation, choices, glossary.SAMPLES.get(str(evaluation.sample), "")]
    return f"{task}{title}, {layout.documents_of(rows[0])}", " ".join(filter(None, sentences))


def _view(
    rows: Sequence[Row], ranked: Sequence[Sequence[Row]], selection: Selection, charts: ChartLayouts
) -> View:
    metrics, letters = _metric_columns(rows, selection), hardware_letters(rows)
    best = {metric: max(oriented(row, metric) for row in rows) for metric in metrics}
    page_rows = []
    for row, standing in zip(*layout.in_order(rows, next(iter(metrics))), strict=True):
        machines = "; ".join(row.hardware)
        marks = " ".join(f"machine {letters[name]}" for name in row.hardware if len(letters) > 1)
        cells = [_metric_cell(row, metric, best[metric]) for metric in metrics] + [
            Cell(
                layout.VERSUS_BEST[standing].removesuffix(" (p < 0.05)"),
                standing and list(layout.VERSUS_BEST).index(standing),
            ),
            Cell(layout.time_of(row), row.seconds, marks),
            Cell(layout.training_size(row), row.train_documents),
            Cell(machines or "n/a", machines or None),
        ]
        page_rows.append(PageRow(row, selection.approach_name(row), cells))
    terms, is_sampled = glossary.TERMS, any(row.is_sampled for row in rows)
    columns = [
        *metrics.values(),
        Column("vs. best", terms["vs. best"], direction=1),
        Column("Time", terms["Time"], direction=1),
        Column("Training documents", terms["Training documents"], is_sampled),
        Column("Hardware", terms["Hardware"], is_shown=False, direction=1, is_text=True),
    ]
    drawn = [(kind.title, kind.chart(rows, None)) for kind in KINDS.values()]
    # A single point is no curve, and no comparison.
    drawn = [(title, chart) for title, chart in drawn if sum(len(s.x) for s in chart.series) > 1]
    is_plotted = rows[0].evaluation.sample != ZERO_SHOT
    layouts = [charts.of(title, chart) for title, chart in drawn if is_plotted]
    machine_note = "".join(f"Machine {letter}: {name}. " for name, letter in letters.items())
    if len(letters) == 1:
        machine_note = f"Measured on {next(iter(letters))}. "
    note = machine_note + layout.data_note(rows, ranked)
    return View(*_view_title(rows), columns, page_rows, note, layouts)


def _panel(rows: Sequence[Row], selection: Selection) -> Panel:
    record, info = rows[0].record, info_of(rows[0].record.dataset)
    sizes = record.split_sizes
    facts = [f"{info.description}."] if info else []
    facts.append(
        f"{sizes['train']:,} training, {sizes['validation']:,} validation and {sizes['test']:,} "
        "test documents."
    )
    if info and info.citation != "None":
        facts.append(f"From {info.citation}.")
    return Panel(record.dataset, selection.dataset_name(record, short=True), " ".join(facts))


def leaderboard_html(results: Path, selection: Selection = EVERYTHING) -> str:
    ranked, by_dataset = ranked_tables(results, selection), defaultdict(list)
    for rows in ranked:
        by_dataset[rows[0].record.dataset].append(rows)
    charts, panels = ChartLayouts(SeriesStyles(grouped_tables(results)), selection), []
    for tables in by_dataset.values():
        panels.append(panel := _panel(tables[0], selection))
        panel.views = [_view(rows, ranked, selection, charts) for rows in tables]
        panel.published = layout.published(tables, selection)
    return render(
        "leaderboard.html",
        summary=Summary(ranked, selection),
        panels=panels,
        markers=charts.markers,
        terms=glossary.TERMS,
        describe_metric=glossary.describe_metric,
        percent=percent,
    )
