"""Sort run records into tables whose rows can fairly be compared."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import Any

from harness.errors import HarnessError
from harness.metrics.names import headline
from harness.progress import log
from harness.reports.entries import Entry, Row, entries_of
from harness.runs.record import Record, Run, run_folders
from harness.significance.resampling import bootstrap, interval, separable_from_best


def read_runs(results: Path) -> list[Run]:
    """Every run whose record can be read. A damaged one is left out, with a warning."""
    if not results.is_dir():
        raise HarnessError(f"There is no results folder {results}. `harness run` makes one.")
    runs = []
    for folder in run_folders(results):
        try:
            runs.append(Run.open(folder))
        except HarnessError as error:
            log.warning("Left out: %s", error)
    return runs


def ranked_tables(results: Path) -> list[list[Row]]:
    """Real data before synthetic, whole test splits before samples, and the best row first."""
    grouped: dict[Any, dict[Any, dict[int, Entry]]] = defaultdict(lambda: defaultdict(dict))
    runs = read_runs(results)
    for run in runs:
        record = run.record
        # The same settings under another recipe's name are not another seed.
        setting = (_seedless(record, runs), record.recipe)
        for entry in entries_of(run):
            grouped[entry.comparable][setting].setdefault(record.seed, entry)
    tables = [
        [Row([by_seed[seed] for seed in sorted(by_seed)]) for by_seed in table.values()]
        for table in grouped.values()
    ]
    for rows in tables:
        _rank(rows)
    return sorted(tables, key=_place)


def _seedless(record: Record, runs: list[Run]) -> str:
    """Equal for runs that differ in their seed, and for blends whose members do."""
    config = dict(record.config)
    if isinstance(members := config.get("runs"), list):
        known = {name: run.record for run in runs for name in (run.record.run, run.record.hash)}
        config["runs"] = [
            known[name].model_copy(update={"seed": 0}).hash if name in known else name
            for name in map(str, members)
        ]
    return record.model_copy(update={"seed": 0, "config": config}).hash


def _rank(rows: list[Row]) -> None:
    metric = headline(rows[0].evaluation.protocol, rows[0].evaluation.sample)
    rows.sort(key=lambda row: -(row.mean(metric) or 0))
    cells = [(row, name) for row in rows for name in row.tallies]
    if not cells:
        return
    resamples = bootstrap([row.tallies[name] for row, name in cells])
    for (row, name), values in zip(cells, resamples.T, strict=True):
        row.intervals[name] = interval(values)
    best, others = rows[0], [row for row in rows[1:] if row.tallies]
    best.standing = "best"
    if best.tallies and others:
        verdicts = separable_from_best(
            best.tallies[metric], [row.tallies[metric] for row in others]
        )
        for row, separable in zip(others, verdicts, strict=True):
            row.standing = "lower" if separable else "not separable"


def _place(table: list[Row]) -> tuple[Any, ...]:
    record, evaluation = table[0].record, table[0].evaluation
    data = (record.synthetic, record.dataset, record.data_fingerprint, record.task)
    return (*data, -evaluation.documents, evaluation.protocol != "open")


def _as_json(entry: Entry, row: Row) -> dict[str, Any]:
    record, evaluation = entry.record, entry.evaluation
    named = ("run", "approach", "backbone", "recipe", "overrides", "seed", "dataset")
    return {name: getattr(record, name) for name in named} | {
        "approach_version": record.approach_version,
        "synthetic": record.synthetic,
        "task": record.task,
        "protocol": evaluation.protocol,
        "sample": evaluation.sample,
        "table": "-".join(filter(None, entry.comparable)),
        "train_documents": record.train_documents,
        "test_documents": evaluation.documents,
        "seconds": record.seconds,
        "warm_cache": record.warm_cache,
        "hardware": str(record.hardware),
        "command": entry.command,
        # These three speak of the mean over the seeds.
        "seeds": len(row.entries),
        "standing": row.standing,
        "intervals": {name: list(bounds) for name, bounds in row.intervals.items()},
        "metrics": evaluation.metrics,
    }


def leaderboard(results: str | Path = "results") -> list[dict[str, Any]]:
    """Every measured run. Compare only rows with the same `table`."""
    rows = (row for table in ranked_tables(Path(results)) for row in table)
    return [_as_json(entry, row) for row in rows for entry in row.entries]
