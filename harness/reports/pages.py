"""One self-contained HTML page of tables and pictures."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from harness.metrics.names import GROUPS, ZERO_SHOT
from harness.reports import plots
from harness.reports.cells import format_row_metric
from harness.reports.entries import Row
from harness.reports.layout import LEGEND, measured, naming_cells, published, title_of
from harness.reports.leaderboard import ranked_tables
from harness.reports.tables import Table


@dataclass
class Section:
    title: str
    tables: list[Table] = field(default_factory=list)
    pictures: dict[str, str] = field(default_factory=dict)  # SVG by caption.
    folded: list[Table] = field(default_factory=list)  # Shown on a click.


def page(title: str, introduction: str, sections: Sequence[Section]) -> str:
    loader = jinja2.PackageLoader("harness.reports")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
    # As an image, a picture can run no script and shares no ids with another.
    environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
    template = environment.get_template("page.html")
    return template.render(title=title, introduction=introduction, sections=sections)


def _section(rows: Sequence[Row], ranked: Sequence[Sequence[Row]]) -> Section:
    table, evaluation = measured(rows, ranked), rows[0].evaluation
    section = Section(title_of(rows), [Table(table.header, table.rows, note=table.note)])
    naming = list(table.header[:3])
    if evaluation.sample != ZERO_SHOT:
        section.pictures["Quality against compute time"] = plots.quality_against_time(rows)
    if evaluation.sample == "full" and f"{GROUPS[0]}/micro-F1" in evaluation.metrics:
        section.pictures["F1 against label frequency"] = plots.f1_against_frequency(rows)
        for group in GROUPS:
            names = [f"{group}/{name}" for name in ("RP@5", "nDCG@5", "P@1", "micro-F1")]
            cells = [
                [*naming_cells(r), *(format_row_metric(r, name) for name in names)] for r in rows
            ]
            section.folded.append(Table([*naming, *names], cells, f"Label group: {group}"))
    if evaluation.sample != ZERO_SHOT and (curves := plots.learning_curves(rows)):
        section.pictures["Learning curves"] = curves
    commands = [
        [entry.record.hash, entry.command, (entry.record.commit or "unknown")[:10]]
        for row in rows
        for entry in row.entries
    ]
    section.folded.append(Table(["Run", "Command", "At commit"], commands, "Reproduce these rows"))
    return section


def leaderboard_html(results: Path) -> str:
    ranked = ranked_tables(results)
    others = [Section(t.title, [Table(t.header, t.rows)]) for t in published(ranked)]
    return page("Leaderboard", LEGEND, [*(_section(rows, ranked) for rows in ranked), *others])
