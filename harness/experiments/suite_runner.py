"""Run a suite: skip what is done, and go on past what fails."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from harness.backbones import known_backbones
from harness.core.errors import HarnessError
from harness.data.dataset import Dataset
from harness.data.loading import load_dataset
from harness.data.registry import dataset_names
from harness.experiments.attempt import Attempt
from harness.experiments.cluster import task_runner
from harness.experiments.no_result import Reason, describe, explain
from harness.experiments.suites import Planned, read_suite
from harness.plugins.registry import load_approach, recorded_name
from harness.runs.plan import Plan, check_settings, make_plan
from harness.runs.request import Request
from harness.store.folders import Run, folder_name, readable_runs
from harness.store.non_results import (
    NonResult,
    NonResultStatus,
    delete_non_result,
    forget_non_results,
    keeps_to,
    read_non_results,
    write_non_result,
)
from harness.store.publishing import make_results_folder
from harness.store.records import RunRecord
from harness.system import processes
from harness.system.files import digest
from harness.system.progress import log

Status = Literal["done", "ran", "to do", "over budget", "not applicable", "failed"]
# `auto` may pass its `minutes` by a fifth, so it is given this share of a limit.
_AUTO_SHARE = 0.8
_BLOCKS: dict[NonResultStatus, str] = {
    "failed": "A run that it blends failed.",
    "not applicable": "A run that it blends is not applicable.",
    "over budget": "A run that it blends is over budget.",
}


class Outcome(NamedTuple):
    request: Request
    status: Status  # "done" before this command, or "ran" in it.
    detail: str  # The run's name, or why it gave no result.


def bench(
    suite: str | Path,
    *,
    approaches: Collection[str] = (),
    datasets: Collection[str] = (),
    entries: Collection[str] = (),
    results: str | Path = "results",
    dry_run: bool = False,
    retry: bool = False,
    skip_recorded: bool = False,
    scheduler: str | None = None,
    device: str = "auto",
    mlflow: bool = True,
) -> list[Outcome]:
    """Make each run of a suite that is not finished yet, as `harness bench` does.

    Parameters
    ----------
    suite : str or Path
        A shipped suite, or a YAML file.
    approaches, datasets, entries : list of str
        Only the runs of these approaches, on these data sets, in the entries with these names.
    results : str or Path
        The folder of runs.
    dry_run : bool
        Only check the settings, and say what is done.
    retry : bool
        Also repeat the runs that have gone over the same budget before.
    skip_recorded : bool
        Count a run as done if it has a record but no model, as on a fresh clone.
    scheduler : str, optional
        The address of a Dask scheduler.
    device, mlflow
        As for `run`.

    Returns
    -------
    list of Outcome
        Each has a `request`, a `status` and a `detail`. A run without a result raises nothing.

    Raises
    ------
    HarnessError
        If the suite cannot be read, or the scheduler cannot be reached.
    """
    lists = {"approaches": approaches, "datasets": datasets, "entries": entries}
    part = {key: [names] if isinstance(names, str) else names for key, names in lists.items()}
    session = Session(Path(results).resolve(), dry_run, retry, skip_recorded, mlflow)
    return run_suite(read_suite(suite, device, **part), session, scheduler)


class _Task(NamedTuple):
    planned: Planned
    members: list[Outcome]  # Of the runs that it blends.
    stand_ins: list[str]  # A name for each of them, which it has even without a result.
    is_member: bool
    # What the results folder held at the start that may be this run. Only its plan can tell.
    runs: list[Run]
    non_results: list[NonResult]


@dataclass(frozen=True)
class Session:
    """The options of one command, and its work on each run."""

    results: Path
    dry_run: bool
    retry: bool
    skip_recorded: bool
    mlflow: bool
    _loaded: dict[tuple[str, str], Dataset] = field(default_factory=dict)

    def __call__(self, task: _Task) -> Outcome:
        if task.members and (blocked := self._blocked_outcome(task)):
            return blocked
        planned = _completed(task.planned, [member.detail for member in task.members])
        if known := self._known_outcome(task._replace(planned=planned)):
            return known
        if self.dry_run:
            return Outcome(planned.request, "to do", "")
        attempt = Attempt(planned, self.results, self.mlflow)
        try:
            return Outcome(planned.request, "ran", attempt.make())
        except HarnessError as error:
            attempt.discard_checkpoint()
            reason = explain(error, planned.limit)
            self._keep(
                describe(planned, reason, self.results, attempt.facts, attempt.seconds), task
            )
            return Outcome(planned.request, reason.status, reason.cause)

    def _keep(self, non_result: NonResult, task: _Task) -> None:
        if not any(_says_the_same(non_result, earlier) for earlier in task.non_results):
            make_results_folder(self.results)
            write_non_result(self.results, non_result)

    def _blocked_outcome(self, task: _Task) -> Outcome | None:
        """That of a blend which lacks a member."""
        request, statuses = task.planned.request, {member.status for member in task.members}
        reason = next((Reason(*own) for own in _BLOCKS.items() if own[0] in statuses), None)
        if not self.dry_run:
            with suppress(HarnessError):  # A mistake in its settings leaves no file.
                planned = _completed(task.planned, task.stand_ins)
                cell = describe(planned, reason or Reason("failed", ""), self.results)
                if reason:
                    self._keep(cell, task)
                else:
                    delete_non_result(self.results, cell)
        if reason:
            return Outcome(request, reason.status, reason.cause)
        return Outcome(request, "to do", "") if "to do" in statuses else None

    def _known_outcome(self, task: _Task) -> Outcome | None:
        planned, request = task.planned, task.planned.request
        needs_model = task.is_member or not self.skip_recorded
        runs = [run for run in task.runs if run.complete or not needs_model]
        stopped = [own for own in task.non_results if not self.retry and _is_no_use(planned, own)]
        # Working out a run's hash fetches its backbone and data, so only with a similar run.
        if (runs or stopped) and (plan := self._plan(request)):
            for run in runs:
                if _is_its_run(planned, plan, run) and _is_whole(plan, run, needs_model):
                    if task.non_results and not self.dry_run:
                        forget_non_results(self.results, run.record)
                    return Outcome(request, "done", run.folder.name)
            for own in stopped:
                if (own.identity, own.dataset) == (plan.identity.identity_digest, plan.data.name):
                    return Outcome(request, own.status, own.cause)
        # To find this out again takes seconds, so only a dry run takes it on trust.
        for own in task.non_results if self.dry_run else ():
            if own.status == "not applicable" and own.recipe == check_settings(request)[0]:
                return Outcome(request, own.status, own.cause)
        return None

    def _plan(self, request: Request) -> Plan | None:
        with suppress(Exception):  # A plugin can raise anything. The attempt will record it.
            if (key := (request.dataset, request.task)) not in self._loaded:
                self._loaded.clear()
                self._loaded[key] = load_dataset(*key)
            return make_plan(request, self._loaded[key], self.results)
        return None


def run_suite(planned: list[Planned], session: Session, scheduler: str | None) -> list[Outcome]:
    processes.require_one("bench")
    outcomes, blended = dict[int, Outcome](), {n for own in planned for n in own.members}
    runs, non_results = defaultdict(list), defaultdict(list)
    for run in readable_runs(session.results):
        if isinstance(record := run.record, RunRecord):
            runs[record.approach, record.task, record.seed].append((run, record))
    for stopped in read_non_results(session.results):
        non_results[stopped.approach, stopped.task, stopped.seed].append(stopped)

    def task(number: int) -> _Task:
        own = planned[number]
        key = (recorded_name(own.request.approach), own.request.task, own.request.seed)
        return _Task(
            own,
            [outcomes[member] for member in own.members],
            [_stand_in(planned[member]) for member in own.members],
            number in blended,
            [run for run, record in runs[key] if _may_match(own, record)],
            [
                n
                for n in non_results[key]
                if _may_match(own, n) and n.tuning_minutes == own.tuning_minutes
            ],
        )

    with task_runner(scheduler) as run_tasks:
        while waiting := [n for n in range(len(planned)) if n not in outcomes]:
            ready = [n for n in waiting if all(member in outcomes for member in planned[n].members)]
            for position, result in run_tasks(session, list(map(task, ready))):
                number = ready[position]
                if isinstance(result, HarnessError):
                    result = Outcome(planned[number].request, "failed", str(result))
                outcomes[number] = result
                if not session.dry_run:
                    counts = len(outcomes), len(planned)
                    log.info("[%d of %d] %s: %s", *counts, result.status, result.detail)
    return [outcomes[number] for number in range(len(planned))]


def _stand_in(member: Planned) -> str:
    return folder_name(recorded_name(member.request.approach), digest(member.command)[:6])


def _completed(planned: Planned, members: list[str]) -> Planned:
    """With the names of its members, and with a time for `auto` that fits the limit."""

    def changed(request: Request, key: str, value: object) -> Request:
        return request.model_copy(update={"overrides": request.overrides | {key: value}})

    request, limit = planned.request, planned.limit
    if members:
        request = changed(request, load_approach(request.approach).info.runs_setting, members)
    _, settings = check_settings(request)
    if request.approach == "auto" and limit and limit.minutes:
        most = round(_AUTO_SHARE * limit.minutes, 6)
        if settings.config.model_dump()["minutes"] > most:
            request = changed(request, "minutes", int(most) if most.is_integer() else most)
    return planned._replace(request=request)


def _may_match(planned: Planned, earlier: RunRecord | NonResult) -> bool:
    request = planned.request
    has_data = request.dataset == earlier.dataset or request.dataset not in dataset_names()
    return has_data and (
        request.backbone == earlier.backbone or request.backbone not in known_backbones()
    )


def _is_its_run(planned: Planned, plan: Plan, run: Run) -> bool:
    record = run.record
    assert isinstance(record, RunRecord)
    if (record.backbone, record.dataset) != (plan.backbone_name, plan.data.name) or record.rule:
        return False
    if not keeps_to(record, planned.limit):
        return False
    if planned.tuning_minutes is None:
        # Settings that have since become the default leave their earlier record in `free`.
        return (record.identity_digest, record.track) == (plan.identity.identity_digest, plan.track)
    from harness.experiments.tuning.study import starts_from  # Optuna imports slowly.

    tuning = record.tuning
    return bool(
        tuning and tuning.budget_minutes == planned.tuning_minutes and starts_from(tuning, plan)
    )


def _is_whole(plan: Plan, run: Run, needs_model: bool) -> bool:
    if needs_model:
        return plan.is_done_by(run)
    with suppress(HarnessError):
        return getattr(Run.open(run.folder).record, "identity_is_complete", False)
    return False


def _is_no_use(planned: Planned, earlier: NonResult) -> bool:
    """Whether it went over a limit that is no smaller than the one that it has now."""
    if not (earlier.exceeded and earlier.limit and planned.limit):
        return False
    if earlier.exceeded == "minutes":
        return planned.limit.seconds <= earlier.limit.seconds
    return planned.limit.memory_bytes <= earlier.limit.memory_bytes


def _says_the_same(one: NonResult, other: NonResult) -> bool:
    """Then the file stays as it is, and a resumed suite changes nothing under version control."""
    occasion = {"seconds", "hardware", "commit", "finished"}
    is_same = one.model_dump(exclude=occasion) == other.model_dump(exclude=occasion)
    return is_same and one.status != "failed" and not one.exceeded
