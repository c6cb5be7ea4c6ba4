"""The leaderboard: a table for each set of comparable rows, or a dictionary for each run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.data.registry import info_of
from harness.evaluation.protocols import PROTOCOLS
from harness.metrics.registry import find_metric, units_of
from harness.reports.formats.html import table_html
from harness.reports.formats.latex import PREAMBLE, latex
from harness.reports.formats.markdown import markdown
from harness.reports.glossary import LEGEND
from harness.reports.tables.captions import copies_note, data_note, title_of
from harness.reports.tables.entries import Entry, Row
from harness.reports.tables.grouping import grouped_tables, ranked_tables
from harness.reports.tables.ranking import Layout, hardware_note, marks_note, ranking_table
from harness.reports.tables.selection import EVERYTHING, Names, Selection
from harness.reports.tables.standings import standings
from harness.reports.tables.table import NOTHING, AnyCell, Cell, Score, Table, caveats_note
from harness.store.records import RunRecord

if TYPE_CHECKING:
    import pandas

_FACTS = ("vs. best", "Training documents", "Time")
WIDE = Layout(("Approach", "Backbone", "Recipe"), (*_FACTS, "Hardware", "Run"))
TERMINAL = Layout(("Approach",), (*_FACTS, "Run"), most_metrics=3, is_narrow=True)
PAPER = Layout(("Method",), most_metrics=4, has_marks=True)


def leaderboard_tables(
    results: Path, selection: Selection = EVERYTHING, layout: Layout = WIDE
) -> list[Table]:
    ranked, tables = ranked_tables(results, selection), []
    for rows in ranked:
        metrics = selection.metrics_of(rows, layout.most_metrics)
        table = ranking_table(rows, metrics, layout, selection)
        note = data_note(rows, ranked) + caveats_note(table.cells)
        if layout.has_marks:
            note = marks_note(rows, table.cells)
            note += copies_note(rows, selection)
        elif layout.is_narrow:
            note = hardware_note(rows) + note
        tables.append(replace(table, title=title_of(rows, selection), note=note))
    return tables + published(ranked, selection)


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
            rows: list[list[AnyCell]] = []
            for result in own:
                values = {name: Cell(value, str(value)) for name, value in result.metrics.items()}
                cells = (values.get(metric, NOTHING) for metric in metrics)
                rows.append([result.method, *cells, result.source])
            title = f"Published by others, not run here: {name}, concepts, {protocol}"
            tables.append(Table(["Method", *metrics, "Source"], rows, title))
    return tables


def leaderboard_markdown(results: Path, selection: Selection = EVERYTHING) -> str:
    heading = f"# Leaderboard\n\nMade by `harness leaderboard --format markdown`. {LEGEND}\n"
    return "\n".join([heading, *map(markdown, leaderboard_tables(results, selection))])


def leaderboard_latex(results: Path, selection: Selection = EVERYTHING) -> str:
    return "\n".join([PREAMBLE, *map(latex, leaderboard_tables(results, selection, PAPER))])


def _as_json(
    entry: Entry, row: Row, selection: Selection, of_row: dict[str, Any]
) -> dict[str, Any]:
    record, evaluation = entry.record, entry.evaluation
    trained = record if isinstance(record, RunRecord) else None
    return {
        "run": record.run,
        "approach": record.approach,
        "backbone": row.backbone,
        "recipe": trained.recipe if trained else row.recipe_name,
        "overrides": trained.overrides if trained else {},
        "seed": record.seed,
        "dataset": record.dataset,
        "name": selection.approach_name(row),
        "imported": bool(record.imported),
        "approach_version": trained.approach_version if trained else row.recipe_name,
        "synthetic": record.synthetic,
        "task": record.task,
        "protocol": evaluation.protocol,
        "sample": evaluation.sample,
        "label_space": record.label_space,
        "picks_beyond_labels": evaluation.choices == "listed",
        "cut_at": evaluation.cut_at and list(evaluation.cut_at),
        "calibrated": not record.is_uncalibrated,
        "refit": bool(trained and trained.refit),
        "rule": record.rule and record.rule.model_dump(exclude_none=True),
        "headline": row.ranking_metric,
        "table": "-".join(value for _, value in entry.table_key if value),
        "train_documents": trained and trained.train_documents,
        "test_documents": evaluation.documents,
        "seconds": trained and trained.seconds,
        "test_documents_per_second": trained and trained.test_documents_per_second,
        "model_bytes": trained and trained.model_bytes,
        "warm_cache": bool(trained and trained.warm_cache),
        "hardware": trained and str(trained.hardware),
        "command": entry.command,
        **of_row,
        "metrics": {
            name: evaluation.metrics[name]
            for name in selection.metrics or evaluation.metrics
            if name in evaluation.metrics
        },
    }


def _json_rows(rows: Sequence[Row], selection: Selection) -> Iterator[dict[str, Any]]:
    headline, protocol = rows[0].ranking_metric, PROTOCOLS[rows[0].evaluation.protocol]
    tested = dict.fromkeys([headline, *protocol.tested_metrics(rows[0].record.headline)])
    for row, standing in zip(rows, standings(rows, headline), strict=True):
        intervals = {name: list(bounds) for name in tested if (bounds := row.interval(name))}
        # These three speak of the mean over the seeds.
        of_row = {"seeds": len(row.entries), "standing": standing, "intervals": intervals}
        yield from (_as_json(entry, row, selection, of_row) for entry in row.entries)


class LeaderboardRows(list[dict[str, Any]]):
    """A list of dictionaries that is also a table."""

    def flat(self) -> list[dict[str, Any]]:
        """With a key for each metric."""
        return [{k: v for k, v in row.items() if k != "metrics"} | row["metrics"] for row in self]

    def to_pandas(self) -> pandas.DataFrame:
        import pandas

        return pandas.DataFrame(self.flat())

    def _repr_html_(self) -> str:
        about = ["dataset", "protocol", "sample", "name", "backbone", "recipe", "seed"]
        about += [key for key in ("refit", "rule") if any(row[key] for row in self)]
        names = dict.fromkeys(name for row in self for name in row["metrics"])
        if len(names) > 8:
            usual = [*(row["headline"] for row in self), "nDCG@5", "P@1", "micro-F1"]
            names = dict.fromkeys(name for name in usual if name in names)
        metrics = list(filter(None, map(find_metric, names)))
        rows: list[list[AnyCell]] = [
            [
                *(NOTHING if row[key] is None else str(row[key]) for key in about),
                *(
                    Score(
                        metric,
                        row["metrics"].get(metric.full_name),
                        cut_at=row["cut_at"],
                        is_uncalibrated=not row["calibrated"],
                    )
                    for metric in metrics
                ),
            ]
            for row in self
        ]
        shown = [metric.full_name for metric in metrics]
        note = f"Metrics {units_of(shown)}. to_pandas() has more."
        note += caveats_note(cell for row in rows for cell in row)
        return table_html(Table([*about, *shown], rows, note=note))


def leaderboard(
    results: str | Path = "results",
    *,
    datasets: Names = None,
    approaches: Names = None,
    metrics: Names = None,
    names: Mapping[str, str] | None = None,
    task: str | None = None,
) -> LeaderboardRows:
    """List every run, as `harness leaderboard --format json` does.

    Parameters
    ----------
    results : str or Path
        The folder of runs.
    datasets, approaches, metrics : str or list of str, optional
        Keep only these. An approach can also be APPROACH/RECIPE, or the hash of a run.
    names : mapping of str to str, optional
        The "name" of an approach's rows.
    task : {"concepts", "subdomains", "domains"}, optional

    Returns
    -------
    list of dict
        One row for each run, protocol and test sample. Compare only rows with the same "table".
        The list has the method `to_pandas`.

    Raises
    ------
    HarnessError
        If the folder does not exist, or no run passes a filter.
    """
    selection = Selection.of(datasets, approaches, metrics, names, task)
    tables = grouped_tables(Path(results), selection)
    return LeaderboardRows(line for rows in tables for line in _json_rows(rows, selection))
