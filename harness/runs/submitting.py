"""`harness submit`: hand runs over as one file, which `harness verify` checks."""

from __future__ import annotations

import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from harness.core.errors import HarnessError
from harness.evaluation.score_store import ScoreStore
from harness.runs.sharing import shareable
from harness.store.bundles import MOST_RUNS, Submission, write_bundle
from harness.store.folders import SCORES, STATISTICS, Run
from harness.store.records import RunRecord


def submit(
    runs: str | Path | Run | Iterable[str | Path | Run],
    file: str | Path,
    *,
    results: str | Path = "results",
    force: bool = False,
) -> Path:
    """Bundle runs for another's leaderboard, as `harness submit` does.

    The bundle has their records, statistics, rankings, recipes and package versions. It has no
    model, no text of the corpus and no local path.

    Parameters
    ----------
    runs : str, Path, Run, or several of those
        Runs or imports, or their folders, names or hashes.
    file : str or Path
        Its name ends in .zip.
    results : str or Path
        The folder of runs.
    force : bool
        Replace the file if it exists.

    Returns
    -------
    Path

    Raises
    ------
    HarnessError
        If a run lacks its scores, is damaged or was made by a rule, or the file exists.
    """
    if (file := Path(file)).suffix.lower() != ".zip":
        raise HarnessError(f"The name of a bundle must end in .zip, and {file.name} does not.")
    if file.exists() and not (force and file.is_file()):
        raise HarnessError(f"{file} exists already. Choose another name, or pass --force.")
    given = [runs] if isinstance(runs, str | Path | Run) else runs
    opened = (Run.open(run.folder if isinstance(run, Run) else run, results) for run in given)
    by_name = {run.record.run: run for run in opened}
    if not 0 < len(by_name) <= MOST_RUNS:
        raise HarnessError(f"A bundle holds 1 to {MOST_RUNS:,} runs, not {len(by_name):,}.")
    for run in by_name.values():
        if run.record.rule:
            raise HarnessError(
                f"{run.record.run} was made by a rule from another run's scores. Submit that run, "
                f"{run.record.rule_applied_to}."
            )
        run.require_scores()
        run.check(STATISTICS)
    write_bundle(file, map(_submission, by_name.values()))
    return file


def _submission(run: Run) -> Submission:
    # Those hashes are of the run's own files, which a bundle holds in another form.
    record = shareable(run.record).model_copy(update={"files": {}})
    stores = {own.split: ScoreStore(run.folder / SCORES / own.split) for own in record.evaluations}
    notes = {"requirements.txt": _requirements(record.packages)}
    if isinstance(record, RunRecord):
        notes["recipe.yaml"] = _recipe(record)
    rankings = {split: (store.ids, store) for split, store in stores.items()}
    return Submission(record, run.statistics(), rankings, notes)


def _requirements(packages: Mapping[str, str]) -> str:
    lines = (f"{'# ' if name == 'python' else ''}{name}=={v}\n" for name, v in packages.items())
    return "".join(lines)


def _recipe(record: RunRecord) -> str:
    """For --config. It has every setting, so no default has a say in the repeat."""
    values: dict[str, Any] = {
        "backbone": record.backbone,
        "sample": {split: size for split, size in record.sample.items() if size != "full"},
        "thresholds": record.fixed_thresholds,
        "test_each_epoch": record.test_each_epoch,
        "refit": record.refit,
        "measure": record.measure,
    }
    changed = {key: value for key, value in values.items() if value}
    # An empty `written_for` keeps the fields that the settings name.
    YAML().dump(record.config | changed | {"written_for": {}}, text := io.StringIO())
    return text.getvalue()
