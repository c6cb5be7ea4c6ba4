"""One run, from its plan to its folder."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from harness.core.errors import HarnessError
from harness.data.checks.misleading import require_labels, warn_of_misleading_data
from harness.data.loading import DataSource
from harness.data.names import DEFAULT_DATASET, SPLITS
from harness.evaluation.protocols import PROTOCOLS
from harness.runs.execution import execute_run, train_as_worker
from harness.runs.plan import is_current
from harness.runs.record import MODEL, RECORD, SCORES, STATISTICS, Run
from harness.runs.request import Job, Request, split_source
from harness.runs.tracking import mirror_to_mlflow
from harness.system import processes
from harness.system.files import remove
from harness.system.progress import log


def run(
    approach: str | type,
    *,
    backbone: str | Path | None = None,
    dataset: DataSource = DEFAULT_DATASET,
    task: str = "concepts",
    recipe: str | None = None,
    config: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    sample: str | int | None = None,
    seed: int = 0,
    device: str = "auto",
    results: str | Path = "results",
    force: bool = False,
    mlflow: bool = True,
) -> Run:
    """Train and score an approach, as `harness run` does. A complete run is not repeated.

    Parameters
    ----------
    approach : str or type
        A name from `harness list approaches`, "FILE.py:CLASS", or a subclass of `Approach`.
    backbone : str or Path, optional
        A name, a Hub id or a folder. By default, the recipe's.
    dataset : str, Path, Dataset, DataFrame, datasets.Dataset or DatasetDict
        A `Dataset`, or whatever `load_dataset` takes.
    task : {"concepts", "subdomains", "domains"}
    recipe : str, optional
        A shipped recipe. By default, the approach's default one.
    config : str or Path, optional
        A YAML recipe of your own, in place of `recipe`.
    overrides : mapping, optional
        Changed settings, with dots for nested keys.
    sample : str or int, optional
        "z95", "full" or a number of documents, for all three splits.
    seed : int
        Seeds the model. Samples never change.
    device : str
        "auto", "cpu", "cuda", "cuda:1" or "mps".
    results : str or Path
        The folder of runs.
    force : bool
        Repeat a complete run.
    mlflow : bool
        Mirror the run to MLflow.

    Returns
    -------
    Run

    Raises
    ------
    HarnessError
        If a setting, the data or the backbone is wrong.
    """
    name, data = split_source(dataset, task)
    job = Request.of(
        approach,
        backbone=backbone,
        dataset=name,
        task=task,
        recipe=recipe,
        config=config,
        overrides=overrides,
        sample=sample,
        seed=seed,
        device=device,
    ).prepare(data)
    for split in SPLITS[1:]:  # Also where such a run is already done.
        require_labels(job.data, split, job.identity.sample[split])
    results = Path(results)
    if processes.is_worker():
        return _run_as_worker(job, results, force)
    if job.data.synthetic:
        log.info(
            "The %s data is synthetic: its metrics say nothing about real text.", job.data.name
        )
    warn_of_misleading_data(job.data, job.plan.approach, job.plan.approach_type.reads_label_names)
    results.mkdir(parents=True, exist_ok=True)
    # By hash, since the same settings under another recipe's name are the same run.
    with FileLock(results / f".{job.identity.hash}.lock"):
        job = job.in_results(results)
        folder = results / job.name
        earlier = _earlier_run(folder)
        finished = earlier if earlier and _is_done(earlier, job) and not force else None
        if force:
            remove(_checkpoint_folder(folder))
        processes.broadcast_from_main(finished is None)
        if finished:
            log.info("%s is already done. --force runs it again.", folder.name)
            if finished.record.label_count is None:
                log.warning(
                    "Its record is from an earlier release, and lacks the metrics at 20 and 100 "
                    "and the train-labels/ ones. --force adds them."
                )
        else:
            finished = _make(job, folder, earlier, force)
        processes.wait_for_all()
        remove(_checkpoint_folder(folder))
        if mlflow:
            mirror_to_mlflow(finished)
    return finished


def _is_done(earlier: Run, job: Job) -> bool:
    """These two are in no hash, since they change no metric. They do change the tables."""
    record, data = earlier.record, job.data
    return earlier.complete and (record.headline, record.synthetic) == (
        data.headline,
        data.synthetic,
    )


def _make(job: Job, folder: Path, earlier: Run | None, force: bool) -> Run:
    if earlier and is_current(earlier.record):  # A repeat keeps the recipe that names its folder.
        recipe, overrides = earlier.record.recipe, earlier.record.overrides
        job = replace(job, plan=replace(job.plan, recipe=recipe, overrides=overrides))
    draft = folder.with_name(f".partial-{folder.name}")
    remove(draft)
    try:
        finished = Run(folder, execute_run(job, draft, _checkpoint_folder(folder), force))
        if earlier:
            log.warning("%s", _comparison(earlier, finished))
        _publish(draft, folder)
    finally:
        remove(draft)
    return finished


def _run_as_worker(job: Job, results: Path, force: bool) -> Run:
    must_train = processes.broadcast_from_main(False)
    folder = results / job.in_results(results).name
    if must_train:
        train_as_worker(job, results, _checkpoint_folder(folder), force)
    processes.wait_for_all()
    return Run.open(folder)


def _checkpoint_folder(folder: Path) -> Path:
    return folder.with_name(f".checkpoint-{folder.name}")


def _earlier_run(folder: Path) -> Run | None:
    if not (folder / RECORD).exists():
        return None
    try:
        return Run.open(folder)
    except HarnessError as error:
        raise HarnessError(f"{error} Move that folder away to make the run again.") from None


def _comparison(earlier: Run, again: Run) -> str:
    changes = {
        name: (old, new)
        for name, new in again.metrics.items()
        if new is not None and (old := earlier.metrics.get(name)) is not None and new != old
    }
    if not changes:
        return "Replacing the earlier record of this run. Every test metric is the same."
    largest = max(changes, key=lambda name: abs(changes[name][0] - changes[name][1]))
    headlines = [protocol.headline for protocol in PROTOCOLS.values()]
    shown = [name for name in dict.fromkeys([*headlines, largest]) if name in changes]
    moves = ", ".join(f"{n} {100 * changes[n][0]:.3f} -> {100 * changes[n][1]:.3f}" for n in shown)
    return (
        f"Replacing the earlier record of this run. {len(changes)} test metrics differ, "
        f"{largest} the most: {moves}."
    )


def _publish(draft: Path, folder: Path) -> None:
    """The folder always has one whole record, and counts as complete only when all is new."""
    if not folder.exists():
        draft.rename(folder)
        return
    for part in (MODEL, SCORES):
        if (folder / part).exists():
            (folder / part).rename(draft / f"old-{part}")
    for part in (SCORES, STATISTICS, RECORD, MODEL):
        (draft / part).replace(folder / part)
