"""Lay leaderboards out for people: titles, marks and published figures."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from harness.config import read_yaml
from harness.locations import CONFIGS
from harness.metrics.names import ZERO_SHOT
from harness.reports.cells import columns_of, duration, row_figure
from harness.reports.entries import Row
from harness.reports.leaderboard import ranked_tables
from harness.reports.tables import Table, latex, markdown

LEGEND = (
    "Test figures in percent. Brackets hold a 95% bootstrap interval over documents, and ± is the "
    "standard deviation over seeds. Standing is from paired tests of the first metric against the "
    "best row, corrected for all pairs of rows. Time covers fitting and all scoring of validation "
    "and test, after each epoch too; (warm) marks a time that leaves out cached work."
)


def title_of(rows: Sequence[Row]) -> str:
    record, evaluation = rows[0].record, rows[0].evaluation
    documents = f"all {record.split_sizes['test']:,}"
    if evaluation.sample == ZERO_SHOT:
        documents = f"the {evaluation.documents:,} zero-shot"
    elif evaluation.sample != "full":
        kind = "z95 sample" if evaluation.sample == "z95" else "sample"
        documents = f"{kind} of {evaluation.documents:,}"
    name = f"{record.dataset} (synthetic)" if record.synthetic else record.dataset
    return f"{name}, {record.task}, {evaluation.protocol}: {documents} test documents"


def naming_cells(row: Row) -> list[str]:
    return [row.record.approach, row.record.backbone or "-", row.recipe]


def measured(rows: Sequence[Row], most_metrics: int | None = None) -> Table:
    record = rows[0].record
    named = (name for row in rows for name in columns_of(row.record, row.evaluation))
    columns = list(dict.fromkeys(named))[:most_metrics]
    about = ("Standing", "Trained on", "Time", "Hardware", "Run")
    return Table(
        ["Approach", "Backbone", "Recipe", *columns, *about],
        [[*naming_cells(r), *(row_figure(r, name) for name in columns), *_about(r)] for r in rows],
        title_of(rows),
        f"Data {record.data_fingerprint}, thesaurus {record.thesaurus_fingerprint or 'none'}.",
    )


def _about(row: Row) -> list[str]:
    records = [entry.record for entry in row.entries]
    sampled = 0 < row.record.train_documents < row.record.split_sizes["train"]
    return [
        row.standing or "n/a",
        f"{row.record.train_documents:,}{' (sample)' if sampled else ''}",
        duration(row.seconds) + (" (warm)" if any(r.warm_cache for r in records) else ""),
        "; ".join(dict.fromkeys(str(record.hardware) for record in records)),
        " ".join(record.hash for record in records),
    ]


def published(ranked: Sequence[Sequence[Row]]) -> list[Table]:
    """Others' figures, if any of the runs is on their task."""
    if not any(
        (t[0].record.dataset, t[0].record.task) == ("eurlex57k", "concepts") for t in ranked
    ):
        return []
    tables = []
    for protocol, entries in read_yaml(CONFIGS / "published.yaml").items():
        names = list(dict.fromkeys(name for entry in entries for name in entry["metrics"]))
        rows = [
            [entry["method"], *(str(entry["metrics"].get(n, "-")) for n in names), entry["source"]]
            for entry in entries
        ]
        title = f"Published by others, not run here: eurlex57k, concepts, {protocol}"
        tables.append(Table(["Method", *names, "Source"], rows, title))
    return tables


def leaderboard_tables(results: Path, most_metrics: int | None = None) -> list[Table]:
    ranked = ranked_tables(results)
    return [*(measured(rows, most_metrics) for rows in ranked), *published(ranked)]


def leaderboard_markdown(results: Path) -> str:
    heading = f"# Leaderboard\n\nMade by `harness leaderboard --format markdown`. {LEGEND}\n"
    return "\n".join([heading, *map(markdown, leaderboard_tables(results))])


def leaderboard_latex(results: Path) -> str:
    heading = "% Needs \\usepackage{booktabs,adjustbox} and \\usepackage[T1]{fontenc}.\n"
    return "\n".join([f"{heading}% {LEGEND}\n", *map(latex, leaderboard_tables(results))])
