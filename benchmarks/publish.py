"""Write the committed pages, and the README's table and picture, from the run records.

Usage: python benchmarks/publish.py
"""

import re
from collections import Counter
from pathlib import Path

from harness.data.formats.registry import all_formats
from harness.data.names import DEFAULT_DATASET
from harness.metrics.registry import metric_named
from harness.reports.figures.plots import chart_svg
from harness.reports.figures.styles import SeriesStyles
from harness.reports.formats.markdown import markdown
from harness.reports.glossary import metrics_table
from harness.reports.leaderboard import leaderboard_markdown
from harness.reports.papers import report_markdown
from harness.reports.site.page import leaderboard_html
from harness.reports.tables.choice import best_on_validation
from harness.reports.tables.entries import Row
from harness.reports.tables.grouping import ranked_tables
from harness.reports.tables.ranking import Layout, ranking_table
from harness.reports.tables.selection import EVERYTHING
from harness.reports.tables.table import NOTHING, AnyCell, Score, Table, caveats_note

REPOSITORY = Path(__file__).parents[1]
_README_LAYOUT = Layout(("Approach", "Recipe"), ("Time",))
_README_TABLE = re.compile(r"(?<=<!-- results -->\n).*?(?=<!-- /results -->)", re.DOTALL)
_README_CORPORA = re.compile(r"(?<=<!-- corpora -->\n).*?(?=<!-- /corpora -->)", re.DOTALL)
_METRICS = re.compile(r"(?<=<!-- metrics -->\n).*?(?=<!-- /metrics -->)", re.DOTALL)
_FORMATS = re.compile(r"(?<=<!-- formats -->\n).*?(?=<!-- /formats -->)", re.DOTALL)


def _best_of_each(rows: list[Row]) -> dict[str, Row]:
    """In the order of the table. A refit or a rule never stands for its approach here."""
    rows = [row for row in rows if row.is_plain]
    chosen = [
        best_on_validation([row for row in rows if row.record.approach == approach])
        for approach in {row.record.approach for row in rows}
    ]
    return {row.record.approach: row for row in rows if any(row is best for best in chosen)}


def corpora_table(ranked: list[list[Row]]) -> Table:
    """The headline of each approach that has run on more than one data set."""
    first_tables: dict[str, list[Row]] = {}
    for rows in ranked:
        first_tables.setdefault(rows[0].record.dataset, rows)
    by_dataset = {name: _best_of_each(rows) for name, rows in first_tables.items()}
    uses = Counter(approach for best in by_dataset.values() for approach in best)
    approaches = [approach for approach, count in uses.items() if count > 1]
    # A variant of the default data set stands right below it.
    names = sorted(by_dataset, key=lambda name: not name.startswith(DEFAULT_DATASET))
    cells: list[list[AnyCell]] = []
    for name in names:
        best, metric = by_dataset[name], first_tables[name][0].ranking_metric
        values = [_score(best[a], metric) if a in best else NOTHING for a in approaches]
        cells.append([name, metric, *values])
    note = caveats_note(cell for row in cells for cell in row).strip()
    return Table(["Data set", "Metric", *approaches], cells, note=note)


def _score(row: Row, metric: str) -> Score:
    return Score(
        metric_named(metric),
        row.mean(metric),
        cut_at=row.cut_at,
        is_uncalibrated=row.is_uncalibrated,
    )


def formats_table() -> str:
    """The built-in file formats, whose layouts are Markdown already."""
    formats, rows = all_formats(), ["| Format | Suffixes | Layout |", "| --- | --- | --- |"]
    for name in sorted(formats, key=lambda name: name != "table"):
        suffixes = ", ".join(f"`{suffix}`" for suffix in formats[name].suffixes)
        if name != "table" and formats[name].suffixes == formats["table"].suffixes:
            suffixes = "Those of `table`"
        if type(formats[name]).__module__.startswith("harness."):
            rows.append(f"| `{name}` | {suffixes} | {formats[name].layout} |")
    return "\n".join(rows) + "\n"


def texts(results: Path) -> dict[str, str]:
    """By path in the repository, the text of each page that is checked against the records."""
    ranked = ranked_tables(results)
    rows = list(_best_of_each(ranked[0]).values())
    shown = [rows[0].ranking_metric, "micro-F1"]
    table = markdown(ranking_table(rows, shown, _README_LAYOUT, EVERYTHING))
    readme = (REPOSITORY / "README.md").read_text("utf-8")
    readme = _README_CORPORA.sub(lambda _: markdown(corpora_table(ranked)), readme)
    readme = _README_TABLE.sub(lambda _: table, readme)
    metrics = (REPOSITORY / "docs/metrics.md").read_text("utf-8")
    own_data = (REPOSITORY / "docs/own-data.md").read_text("utf-8")
    reports = ("aslcb-report", "multi-answer-paper")
    return {
        "README.md": readme,
        "docs/metrics.md": _METRICS.sub(lambda _: markdown(metrics_table()), metrics),
        "docs/own-data.md": _FORMATS.sub(lambda _: formats_table(), own_data),
        "results/LEADERBOARD.md": leaderboard_markdown(results),
        "results/leaderboard.html": leaderboard_html(results),
        **{f"results/{name}.md": report_markdown(name, results) for name in reports},
    }


def main() -> None:
    results = REPOSITORY / "results"
    ranked = ranked_tables(results)
    picture = chart_svg(
        "quality-time", list(_best_of_each(ranked[0]).values()), SeriesStyles(ranked)
    )
    for path, text in (texts(results) | {"results/quality-time.svg": picture or ""}).items():
        (REPOSITORY / path).write_text(text, "utf-8")


if __name__ == "__main__":
    main()
