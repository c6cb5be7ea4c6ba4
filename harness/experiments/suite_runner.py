"""Run a suite: skip what is done, and go on past what fails."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from harness.backbones import known_backbones
from harness.core.errors import HarnessError
from harness.data.dataset import Dataset
from harness.data.loading import load_dataset
from harness.experiments.cluster import task_runner
from harness.experiments.suites import Planned, read_suite
from harness.plugins.registry import load_approach, recorded_name
from harness.runs.plan import check_settings, make_plan
from harness.runs.request import Request
from harness.store.folders import Run, readable_runs
from harness.store.records import RunRecord
from harness.system import processes
from harness.system.orphans import PARENT_VARIABLE
from harness.system.progress import log

Status = Literal["done", "ran", "to do", "failed"]


class Outcome(NamedTuple):
    request: Request
    status: Status  # "done" before this command, or "ran" in it.
    detail: str  # The run's name, or why it failed.


def bench(
    suite: str | Path,
    *,
    results: str | Path = "results",
    dry_run: bool = False,
    scheduler: str | None = None,
    device: str = "auto",
    mlflow: bool = True,
) -> list[Outcome]:
    """Make each run of a suite that is not finished yet, as `harness bench` does.

    Parameters
    ----------
    suite : str or Path
        A shipped suite, or a YAML file.
    results : str or Path
        The folder of runs.
    dry_run : bool
        Only check the settings, and say what is done.
    scheduler : str, optional
        The address of a Dask scheduler.
    device, mlflow
        As for `run`.

    Returns
    -------
    list of Outcome
        Each has a `request`, a `status` and a `detail`. A failed run raises nothing.

    Raises
    ------
    HarnessError
        If the suite cannot be read, or the scheduler cannot be reached.
    """
    processes.require_one("bench")
    planned, outcomes = read_suite(suite, device), dict[int, Outcome]()
    work = partial(
        _run_unless_done, results=Path(results).resolve(), dry_run=dry_run, mlflow=mlflow, loaded={}
    )
    with task_runner(scheduler) as run_tasks:
        while waiting := [n for n in range(len(planned)) if n not in outcomes]:
            ready = [n for n in waiting if all(member in outcomes for member in planned[n].members)]
            outcomes |= {
                n: blocked for n in ready if (blocked := _blocked_outcome(planned[n], outcomes))
            }
            numbers = [n for n in ready if n not in outcomes]
            tasks = [
                (planned[n].request, [outcomes[member].detail for member in planned[n].members])
                for n in numbers
            ]
            for position, result in run_tasks(work, tasks):
                number = numbers[position]
                if isinstance(result, HarnessError):
                    result = Outcome(planned[number].request, "failed", str(result))
                outcomes[number] = result
                if not dry_run:
                    counts = len(outcomes), len(planned)
                    log.info("[%d of %d] %s: %s", *counts, result.status, result.detail)
    return [outcomes[number] for number in range(len(planned))]


def _blocked_outcome(planned: Planned, outcomes: dict[int, Outcome]) -> Outcome | None:
    statuses = {outcomes[member].status for member in planned.members}
    if "failed" in statuses:
        return Outcome(planned.request, "failed", "A run that it blends failed.")
    return Outcome(planned.request, "to do", "") if "to do" in statuses else None


def _with_members(request: Request, runs: list[str]) -> Request:
    if not runs:
        return request
    setting = load_approach(request.approach).info.runs_setting
    return request.model_copy(update={"overrides": request.overrides | {setting: runs}})


def _run_unless_done(
    task: tuple[Request, list[str]],
    results: Path,
    dry_run: bool,
    mlflow: bool,
    loaded: dict[tuple[str, str], Dataset],
) -> Outcome:
    """`task` is a request, and the names of the runs that it blends."""
    request = _with_members(*task)

    def finished(*, just_made: bool = False) -> str | None:
        if (key := (request.dataset, request.task)) not in loaded:
            loaded.clear()
            loaded[key] = load_dataset(*key)
        plan = make_plan(request, loaded[key], results)
        run = plan.earlier_run()
        return run.folder.name if run and (just_made or plan.is_done_by(run)) else None

    check_settings(request)
    # Working out a run's hash fetches its backbone and data, so first look for a similar run.
    is_possible = any(_may_match(request, run) for run in readable_runs(results))
    if is_possible and (name := finished()):
        return Outcome(request, "done", name)
    if dry_run:
        return Outcome(request, "to do", "")
    _run_in_subprocess(
        [*request.arguments(), "--results", str(results), "--mlflow" if mlflow else "--no-mlflow"]
    )
    if not (name := finished(just_made=True)):
        raise HarnessError("It ended, but its settings or data have changed meanwhile.")
    return Outcome(request, "ran", name)


def _may_match(request: Request, run: Run) -> bool:
    record, known = run.record, known_backbones()
    if not isinstance(record, RunRecord):
        return False
    same = (record.approach, record.task, record.seed) == (
        recorded_name(request.approach),
        request.task,
        request.seed,
    )
    other_backbone = request.backbone in known and request.backbone != record.backbone
    return same and run.complete and not other_backbone


def _run_in_subprocess(arguments: Sequence[str]) -> None:
    """In a process of its own, so that a crash ends one run and its peak memory is its own."""
    last_line = "It ended with no message."
    with subprocess.Popen(
        [sys.executable, "-m", "harness", *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        env=os.environ
        | {
            "PYTHONPATH": os.pathsep.join(sys.path),
            "PYTHONIOENCODING": "utf-8",
            PARENT_VARIABLE: str(os.getpid()),
        },
    ) as process:
        for line in filter(str.strip, process.stderr or ()):
            print(line, end="", file=sys.stderr, flush=True)
            last_line = line.strip().removeprefix("Error: ")
    if process.returncode < 0:
        raise HarnessError(f"Signal {-process.returncode} ended it. Was memory short?")
    if process.returncode:
        raise HarnessError(last_line)
