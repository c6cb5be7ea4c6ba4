"""Find the runs that a user means: one run, a list of seeds, or an approach's row."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from harness.core.errors import HarnessError
from harness.data.loading import DataSource, as_dataset
from harness.data.names import TASKS
from harness.metrics.names import ZERO_SHOT
from harness.plugins.registry import name_of, version_of
from harness.reports.tables.choice import best_on_validation
from harness.reports.tables.grouping import grouped_tables, hash_without_seed, read_runs
from harness.reports.tables.selection import Selection, dataset_keys, row_keys
from harness.store.folders import Run
from harness.system.progress import log

RunsName: TypeAlias = str | Path | Run | type | Sequence[str | Path | Run]
# By corpus and task.
_Choices = dict[tuple[str, str], list[Run]]


def _are_runs(name: RunsName, results: Path) -> bool:
    """False for the name or the class of an approach."""
    if not isinstance(name, str):
        return not isinstance(name, type)
    first = re.split(r"[,\s]+", name.strip())[0]
    return any(Run.find(each, results) for each in (name, first))


def _choices(name: RunsName, results: Path, metrics: Sequence[str]) -> _Choices:
    if isinstance(name, type):
        choices = _rows_of_approach(approach := name_of(name), results, metrics)
        version = version_of(approach)
        if not (
            own := {
                k: v
                for k, v in choices.items()
                if getattr(v[0].record, "approach_version", None) == version
            }
        ):
            raise HarnessError(f"{results} has no run of {approach} with its present code.")
        return own
    if isinstance(name, str) and not Run.find(name, results):
        if not _are_runs(name, results) and (rows := _rows_of_approach(name, results, metrics)):
            return rows
        name = re.split(r"[,\s]+", name.strip())  # As the leaderboard lists a row's runs.
    given = [name] if isinstance(name, str | Path | Run) else name
    runs = [run if isinstance(run, Run) else Run.open(run, results) for run in given]
    _check_seeds(runs, results)
    record = runs[0].record
    return {(record.data_fingerprint, record.task): sorted(runs, key=lambda run: run.record.seed)}


def _check_seeds(runs: Sequence[Run], results: Path) -> None:
    if len(runs) == 1:
        return
    known = read_runs(results) if results.is_dir() else []
    records = {name: run.record for run in known for name in (run.record.run, run.record.hash)}
    settings = {hash_without_seed(run.record, records) for run in runs}
    if len(settings) != 1 or len({run.record.seed for run in runs}) < len(runs):
        raise HarnessError("Each side needs one run, or runs that differ in their seed alone.")


def _rows_of_approach(name: str, results: Path, metrics: Sequence[str]) -> _Choices:
    choices: _Choices = {}
    for table in grouped_tables(results) if results.is_dir() else ():
        rows = [
            row for row in table if name in row_keys(row) and row.evaluation.sample != ZERO_SHOT
        ]
        if len({bool(row.record.imported) for row in rows}) > 1:
            raise HarnessError(f"{name} is also an import. Name {name}/imported or {name}/RECIPE.")
        if rows:
            row = best_on_validation(rows, metrics)
            runs = [entry.run for entry in row.entries]
            choices.setdefault((row.record.data_fingerprint, row.record.task), runs)
    return choices


def runs_to_compare(
    first: RunsName,
    second: RunsName,
    results: Path,
    dataset: DataSource | None,
    metrics: Sequence[str],
) -> tuple[list[Run], list[Run]]:
    ones, others = _choices(first, results, metrics), _choices(second, results, metrics)
    if _are_runs(first, results) and _are_runs(second, results):
        # If they share no table, the caller says why.
        _mention_seeds([*ones.values(), *others.values()], results)
        return next(iter(ones.values())), next(iter(others.values()))
    common = [key for key in ones if key in others]
    if isinstance(dataset, str | Path):
        wanted = Selection.of(str(dataset)).datasets
        common = [key for key in common if {*wanted} & {*dataset_keys(ones[key][0].record)}]
    elif dataset is not None:
        data = as_dataset(dataset, TASKS[0])
        common = [key for key in common if key == (data.fingerprint, data.task)]
    if not common:
        raise HarnessError("These two have no runs on one data set, or not on the chosen one.")
    task = min((task for _, task in common), key=TASKS.index)
    if len(common := [key for key in common if key[1] == task]) > 1:
        names = ", ".join(ones[key][0].record.dataset for key in common)
        raise HarnessError(f"Both have runs on {names}. Choose one with --dataset.")
    return ones[common[0]], others[common[0]]


def _mention_seeds(sides: Sequence[Sequence[Run]], results: Path) -> None:
    named = {run.record.run for runs in sides for run in runs}
    siblings = [run.record for run in read_runs(results)] if results.is_dir() else []
    for record in (runs[0].record for runs in sides if len(runs) == 1):
        own = hash_without_seed(record, {})
        row = [other for other in siblings if hash_without_seed(other, {}) == own]
        if {other.run for other in row} - named:
            hashes = ",".join(other.hash for other in row)
            log.info("%s has further seeds. To cover them, name all: %s", record.hash, hashes)
