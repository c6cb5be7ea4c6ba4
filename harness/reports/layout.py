"""Format leaderboards for reading: titles, marks and published results."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from harness.data.registry import info_of
from harness.metrics.names import ZERO_SHOT
from harness.reports import latex
from harness.reports.cells import (
    columns_of,
    duration,
    format_row_metric,
    hardware_letters,
    marks_note,
    method_name,
    metric_cells,
    metrics_note,
)
from harness.reports.entries import Row
from harness.reports.leaderboard import ranked_tables
from harness.reports.selection import EVERYTHING, Selection
from harness.reports.standings import oriented, standings
from harness.reports.table_keys import key_differences
from harness.reports.tables import Table, markdown

LEGEND = (
    "Test metrics in percent. Brackets hold a 95% bootstrap interval over documents, and ± is the "
    'standard deviation over seeds. "vs. best" is a paired test of the first metric against the '
    "best row, corrected for all pairs of rows. Time covers fitting and all scoring of validation "
    "and test, after each epoch too; (warm) marks a time that leaves out cached work. The open "
    "protocol ranks all labels, and gold-subdomains picks only from the subdomains that hold a "
    "gold label. z95 is a fixed sample, sized for 95% confidence and a 5% margin. A few label has "
    "1 to 49 training documents, and a zero label has none. The label space is the labels that are "
    "observed in the splits, or all labels of a vocabulary. train-labels/ ranks only those with a "
    "training document. Where a tagger may pick every listed term, label or not, it has a table of "
    "its own. An outdated row comes from an earlier version of the code, so its command gives "
    "other figures today. An imported row holds another system's predictions, with no time or "
    "hardware of ours."
)
VERSUS_BEST = {
    "best": "best",
    "not separable": "not separable",
    "lower": "worse (p < 0.05)",
    None: "n/a",
}


def documents_of(row: Row) -> str:
    evaluation = row.evaluation
    if evaluation.sample == "full":
        return f"all {evaluation.documents:,} test documents"
    if evaluation.sample == ZERO_SHOT:
        return f"the {evaluation.documents:,} zero-shot test documents"
    kind = "z95 sample" if evaluation.sample == "z95" else "sample"
    return f"{kind} of {evaluation.documents:,} test documents"


def title_of(rows: Sequence[Row], selection: Selection = EVERYTHING) -> str:
    record, evaluation = rows[0].record, rows[0].evaluation
    name = selection.dataset_name(record)
    choices = f"{record.label_space} labels"
    if evaluation.choices == "listed":
        choices = "every listed term"
    return f"{name}, {record.task}, {evaluation.protocol}: {documents_of(rows[0])}, {choices}"


def naming_cells(row: Row, selection: Selection = EVERYTHING) -> list[str]:
    return [selection.approach_name(row), row.backbone or "-", row.recipe]


def metrics_of(rows: Sequence[Row], selection: Selection, most: int | None = None) -> list[str]:
    """The chosen metrics that these rows have, or else at `most` so many of the usual ones."""
    if selection.metrics:
        return [m for m in selection.metrics if any(m in row.evaluation.metrics for row in rows)]
    named = (name for row in rows for name in columns_of(row.record, row.evaluation))
    return list(dict.fromkeys(named))[:most]


def in_order(rows: Sequence[Row], metric: str) -> tuple[list[Row], list[str | None]]:
    """The rows from best to worst on a table's first metric, and their standings."""
    if metric == rows[0].ranking_metric:
        return list(rows), [row.standing for row in rows]
    ordered = sorted(rows, key=lambda row: -oriented(row, metric))
    return ordered, standings(ordered, metric)


def measured(
    rows: Sequence[Row], ranked: Sequence[Sequence[Row]] = (), selection: Selection = EVERYTHING
) -> Table:
    """The table of these rows. `ranked` holds all tables of the leaderboard."""
    metrics = metrics_of(rows, selection)
    about = ("vs. best", "Training documents", "Time", "Hardware", "Run")
    cells = [
        [
            *naming_cells(row, selection),
            *(format_row_metric(row, name) for name in metrics),
            *(VERSUS_BEST[standing], training_size(row), time_of(row)),
            *("; ".join(row.hardware) or "n/a", _hashes(row)),
        ]
        for row, standing in zip(*in_order(rows, metrics[0]), strict=True)
    ]
    header = ["Approach", "Backbone", "Recipe", *map(selection.metric_name, metrics), *about]
    return Table(header, cells, title_of(rows, selection), data_note(rows, ranked))


def narrow(rows: Sequence[Row], ranked: Sequence[Sequence[Row]], selection: Selection) -> Table:
    """For a terminal: one cell for a row's name, few metrics, and the hardware in the note."""
    metrics, letters = metrics_of(rows, selection, 3), hardware_letters(rows)
    cells = []
    for row, standing in zip(*in_order(rows, metrics[0]), strict=True):
        marks = "".join(f" [{letters[name]}]" for name in row.hardware if len(letters) > 1)
        cells.append(
            [
                " ".join(cell for cell in naming_cells(row, selection) if cell != "-"),
                *(format_row_metric(row, name) for name in metrics),
                VERSUS_BEST[standing].removesuffix(" (p < 0.05)"),
                *(training_size(row), time_of(row) + marks, _hashes(row)),
            ]
        )
    about = ("vs. best", "Training documents", "Time", "Run")
    machines = [f"[{letter}] " * (len(letters) > 1) + name for name, letter in letters.items()]
    note = f"Hardware: {'; '.join(machines)}. " * bool(machines) + data_note(rows, ranked)
    header = ["Approach", *map(selection.metric_name, metrics), *about]
    return Table(header, cells, title_of(rows, selection), note)


def for_paper(rows: Sequence[Row], selection: Selection) -> str:
    metrics = metrics_of(rows, selection, 4)
    ordered = sorted(rows, key=lambda row: -oriented(row, metrics[0]))
    columns = [
        latex.NumberColumn([selection.metric_name(m)], metric_cells(ordered, m)) for m in metrics
    ]
    marks = marks_note(cell for column in columns for cell in column.cells)
    caption = f"{title_of(rows, selection)}. {metrics_note(rows)} {marks}"
    return latex.numbers_table(caption, [method_name(row, selection) for row in ordered], columns)


def data_note(rows: Sequence[Row], ranked: Sequence[Sequence[Row]]) -> str:
    """Name the data, and what keeps these rows apart from another table with the same title."""
    thesauri = sorted({row.record.thesaurus_fingerprint or "none" for row in rows})
    note = f"Data {rows[0].record.data_fingerprint}, thesaurus {' and '.join(thesauri)}."
    if len(thesauri) > 1:
        note += " They differ only in what these metrics do not use, such as alternative names."
    differences = dict.fromkeys(
        name
        for other in ranked
        if title_of(other) == title_of(rows)
        for name in key_differences(rows[0].entries[0].table_key, other[0].entries[0].table_key)
    )
    if differences:
        note += f" Another table has this title, and differs in: {', '.join(differences)}."
    return note


def training_size(row: Row) -> str:
    count = row.train_documents
    return "n/a" if count is None else f"{count:,}{' (sample)' * row.is_sampled}"


def time_of(row: Row) -> str:
    return duration(row.seconds) + " (warm)" * any(record.warm_cache for record in row.trained)


def _hashes(row: Row) -> str:
    return " ".join(entry.record.hash for entry in row.entries)


def published(ranked: Sequence[Sequence[Row]], selection: Selection = EVERYTHING) -> list[Table]:
    """Published results, if any of the runs is on their task and no approach was chosen."""
    if selection.approaches:
        return []
    records = (rows[0].record for rows in ranked)
    tables = []
    for name in dict.fromkeys(record.dataset for record in records if record.task == "concepts"):
        results = info.published if (info := info_of(name)) else ()
        for protocol in dict.fromkeys(result.protocol for result in results):
            own = [result for result in results if result.protocol == protocol]
            metrics = list(dict.fromkeys(metric for result in own for metric in result.metrics))
            if not (metrics := [m for m in selection.metrics or metrics if m in metrics]):
                continue
            rows = [
                [r.method, *(str(r.metrics.get(metric, "-")) for metric in metrics), r.source]
                for r in own
            ]
            title = f"Published by others, not run here: {name}, concepts, {protocol}"
            tables.append(Table(["Method", *metrics, "Source"], rows, title))
    return tables


def leaderboard_tables(results: Path, selection: Selection = EVERYTHING) -> list[Table]:
    ranked = ranked_tables(results, selection)
    return [*(measured(rows, ranked, selection) for rows in ranked), *published(ranked, selection)]


def terminal_tables(results: Path, selection: Selection = EVERYTHING) -> list[Table]:
    ranked = ranked_tables(results, selection)
    return [*(narrow(rows, ranked, selection) for rows in ranked), *published(ranked, selection)]


def leaderboard_markdown(results: Path, selection: Selection = EVERYTHING) -> str:
    heading = f"# Leaderboard\n\nMade by `harness leaderboard --format markdown`. {LEGEND}\n"
    return "\n".join([heading, *map(markdown, leaderboard_tables(results, selection))])


def leaderboard_latex(results: Path, selection: Selection = EVERYTHING) -> str:
    ranked = ranked_tables(results, selection)
    others = map(latex.latex, published(ranked, selection))
    return "\n".join([latex.PREAMBLE, *(for_paper(rows, selection) for rows in ranked), *others])
