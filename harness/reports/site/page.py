"""The leaderboard as one self-contained page: the summary, and a panel for each data set."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from harness.data.registry import info_of
from harness.metrics.names import GROUPS, ZERO_SHOT
from harness.metrics.registry import metric_named, units_of
from harness.reports import glossary
from harness.reports.figures.charts import KINDS
from harness.reports.figures.styles import SeriesStyles
from harness.reports.formats.html import render
from harness.reports.leaderboard import absence_table
from harness.reports.site.charts import ChartLayout, ChartLayouts
from harness.reports.summary import PUBLISHED, Summary
from harness.reports.tables.additions import Line, additions_to, homeless
from harness.reports.tables.captions import data_note, documents_of
from harness.reports.tables.entries import Row
from harness.reports.tables.grouping import Board, grouped_tables, read_board
from harness.reports.tables.ranking import Layout, hardware_note, marks_legend, ranking_table
from harness.reports.tables.selection import ALL_TRACKS, EVERYTHING, Selection
from harness.reports.tables.standings import in_order
from harness.reports.tables.table import Table, caveats_note
from harness.reports.tables.tracks import tracks_in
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
    unranked: list[Line]
    table: Table  # The cells of those rows, and then of those lines.
    note: str
    charts: list[ChartLayout]


@dataclass
class Panel:
    dataset: str
    name: str
    description: str
    views: list[View]
    without_results: list[Table]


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


def _view(rows: Sequence[Row], board: Board, selection: Selection, charts: ChartLayouts) -> View:
    metrics, ranked = _metric_columns(rows, selection), board.tables
    added = additions_to(rows, ranked, board.absences, list(metrics), selection)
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
    table = ranking_table(rows, list(metrics), _LAYOUT, selection, added.lines)
    note = (
        f"Test metrics {units_of(metrics)}. Brackets hold a 95% bootstrap interval over documents, "
        "and n/a means that a run does not give the metric. "
        f"{hardware_note(rows)}{data_note(rows, ranked)}{caveats_note(table.cells)}{added.note}"
    )
    return View(*_view_title(rows), columns, ordered, added.lines, table, note, layouts)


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


def _summaries(board: Board, selection: Selection) -> dict[str, Summary]:
    """One for each track, by its title."""
    if selection.track == ALL_TRACKS:
        found = {"All tracks": Summary(board, selection)}
    else:
        found = {
            f"Track: {track}": Summary(board, replace(selection, track=track))
            for track in tracks_in(board)
        }
    return {title: summary for title, summary in found.items() if summary.columns}


def leaderboard_html(results: Path, selection: Selection = EVERYTHING) -> str:
    board, by_dataset = read_board(results, selection), defaultdict(list)
    board = Board(board.ranked, board.absences)
    for rows in board.tables:
        by_dataset[rows[0].record.dataset].append(rows)
    charts, panels = ChartLayouts(SeriesStyles(grouped_tables(results)), selection), {}
    for dataset, tables in by_dataset.items():
        record = tables[0][0].record
        about = dataset, selection.dataset_name(record, short=True), _description(record)
        views = [_view(rows, board, selection, charts) for rows in tables]
        panels[dataset] = Panel(*about, views, [])
    for absences in homeless(board.absences, board.tables):
        first = absences[0].first
        empty = Panel(first.dataset, selection.dataset_name(first, short=True), "", [], [])
        panel = panels.setdefault(first.dataset, empty)
        panel.without_results.append(absence_table(absences, selection))
    return render(
        "leaderboard.html",
        summaries=_summaries(board, selection),
        published_name=PUBLISHED,
        panels=list(panels.values()),
        markers=charts.markers,
        terms=glossary.TERMS,
        describe_metric=glossary.describe_metric,
        selection=selection,
        units_of=units_of,
        marks_legend=marks_legend,
        direction_of=_direction_of,
    )
