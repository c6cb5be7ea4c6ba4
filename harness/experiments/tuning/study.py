"""A study from its first trial to the recipe of its best."""

from __future__ import annotations

import math
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock
from optuna.distributions import BaseDistribution, distribution_to_json
from optuna.trial import FrozenTrial, TrialState
from ruamel.yaml import YAML

from harness.core.errors import HarnessError, unknown
from harness.data.checks.misleading import require_labels
from harness.evaluation.evaluator import metric_names
from harness.experiments.cluster import TaskRunner, task_runner
from harness.experiments.tuning.space import search_space
from harness.experiments.tuning.stopping import stoppable_runner
from harness.experiments.tuning.tracking import mirror_study
from harness.experiments.tuning.trials import (
    BASELINE,
    StudyPlan,
    ended_trials,
    run_baseline,
    run_trial,
    spent_seconds,
    storage_errors,
    stored_studies,
)
from harness.metrics.names import cutoff_of
from harness.metrics.registry import metric_named
from harness.plugins.recipes import apply_overrides
from harness.plugins.registry import ESTIMATOR_PREFIX, is_given_class
from harness.runs.plan import Plan, make_plan
from harness.runs.request import Request, split_source
from harness.runs.runner import run_plan
from harness.runs.settings import CorpusFacts
from harness.runs.tracks import default_settings
from harness.store.folders import Run
from harness.store.publishing import make_results_folder
from harness.store.studies import study_name
from harness.store.tracks import TUNED_RECIPE, Tuning
from harness.system import processes
from harness.system.databases import sqlite_url
from harness.system.files import atomic
from harness.system.progress import log

_TRIALS_HANDED_OUT = 256


@dataclass(frozen=True)
class Tuned:
    """A study's outcome. Both values are from validation."""

    name: str
    metric: str
    trials: list[FrozenTrial]
    baseline: float
    best: float
    settings: dict[str, Any]
    recipe: Path
    run: Run | None
    tuning: Tuning  # What the final run's record says of the study.


@storage_errors()
def tune(
    approach: Any,
    *,
    trials: int | None = None,
    minutes: float | None = None,
    metric: str | None = None,
    storage: str | None = None,
    scheduler: str | None = None,
    results: str | Path = "results",
    final_run: bool = True,
    mlflow: bool = True,
    **options: Any,
) -> Tuned:
    """Search an approach's settings on validation, as `harness tune` does.

    Parameters
    ----------
    approach : str, Path, type or estimator
        As in `run`.
    trials : int, optional
        The size of the whole study, so the same call resumes where an earlier one stopped.
    minutes : float, optional
        The time of all the study's trials, its earlier ones too. A trial that would pass it is
        stopped. Only the first, the unchanged recipe, always runs to its end.
    metric : str, optional
        The validation metric to improve, at any K. By default, the data set's headline.
    storage : str, optional
        An Optuna database URL. By default, SQLite in the results folder.
    scheduler : str, optional
        The address of a Dask scheduler.
    results : str or Path
        The folder of runs.
    final_run : bool
        Run the best settings once, on the test split too.
    mlflow : bool
        Mirror the study to MLflow.
    **options
        Those of `run`.

    Returns
    -------
    Tuned
        With the best `settings`, their `recipe` file and the final `run`.

    Raises
    ------
    HarnessError
        If neither `trials` nor `minutes` is given, or the unchanged recipe fails.
    """
    processes.require_one("tune")
    if not (trials or minutes):
        raise HarnessError("Give the study a budget: --trials, --minutes or both.")
    if minutes is not None and not 0 <= minutes < math.inf:
        raise HarnessError(f"--minutes must be a positive number, not {minutes}.")
    source = options.pop("dataset", None)
    task = options.get("task") or "concepts"
    dataset, data = (None, None) if source is None else split_source(source, task)
    request = Request.of(approach, dataset=dataset, **options).anchored(Path())
    if scheduler and request.approach.startswith(ESTIMATOR_PREFIX):
        raise HarnessError(
            "An estimator exists only in this process, so Dask workers cannot run it. Leave out "
            "the scheduler, or wrap it in a harness.Approach and name that as FILE.py:CLASS."
        )
    if scheduler and is_given_class(request.approach):
        raise HarnessError("Workers cannot find a class in memory. Name it as FILE.py:CLASS.")
    results = Path(results).resolve()
    unchanged = make_plan(request, data, results)
    metric = metric or unchanged.data.headline
    measure = unchanged.settings.run.measure
    if (k := cutoff_of(metric)) and k not in measure.cutoffs:
        overrides = request.overrides | {"measure.k": [*measure.k, k]}
        request = request.model_copy(update={"overrides": overrides})
        unchanged = make_plan(request, unchanged.data, results)
    if metric not in (
        known := metric_names(unchanged.data.labels, unchanged.settings.run.measure.cutoffs)
    ):
        raise unknown("metric", metric, known)
    if final_run:
        require_labels(unchanged.data, "test", unchanged.identity.sample["test"])
    space = search_space(unchanged)
    unchanged.install_environments()
    title, folder = unchanged.name.rpartition("-")[0], results / "studies"
    make_results_folder(results)
    folder.mkdir(exist_ok=True)
    with FileLock(folder / ".storage.lock"):  # Two that make its tables at once would clash.
        url = storage or sqlite_url(folder / "studies.db", optuna.storages.RDBStorage)
        name = study_name(title, unchanged.identity, metric, _searched(space), stored_studies(url))
        plan = StudyPlan(
            name,
            url,
            request,
            unchanged.data.fingerprint,
            space,
            metric,
            results,
            trials,
            minutes,
            data,
        )
        study = plan.open()
    log.info("Study %s has %d trials so far.", name, len(ended_trials(study)))
    with _runner(plan, study, scheduler) as run_tasks:
        with FileLock(folder / f".{name}.lock"):
            if not _baseline(study):
                ((_, error),) = run_tasks(run_baseline, [plan])
                if error:
                    raise error
        _search(plan, study, run_tasks, unchanged, mlflow)
    baseline, ended, recipe = _baseline(study), plan.trials_in_time(study), folder / f"{name}.yaml"
    best, written = _best(ended, metric), metric_named(metric).format
    assert baseline and baseline.value is not None and best.value is not None
    summary = (
        f"The best of {len(ended)} trials, with validation {metric} {written(best.value)} "
        f"against {written(baseline.value)} for {unchanged.recipe}"
    )
    _write_recipe(recipe, unchanged, best.params, summary)
    most = max(60 * minutes, baseline.user_attrs.get("seconds", 0)) if minutes else math.inf
    tuning = Tuning(
        study=name,
        start=unchanged.identity.identity_digest,
        metric=metric,
        settings=best.params,
        trials=len(ended),
        minutes=round(min(spent_seconds(study), most) / 60, 2),
        budget_minutes=minutes or None,
        is_standard=is_standard(unchanged, metric),
    )
    tuned = Tuned(
        name, metric, ended, baseline.value, best.value, best.params, recipe, None, tuning
    )
    if not final_run:
        return tuned
    return replace(tuned, run=run_plan(tuned_plan(tuned, request, unchanged), mlflow=mlflow))


def _best(trials: list[FrozenTrial], metric: str) -> FrozenTrial:
    """The earliest of equals, so the unchanged recipe stays unless another beats it."""
    sign = 1 if metric_named(metric).higher_is_better else -1
    complete = (trial for trial in trials if trial.state == TrialState.COMPLETE)
    return max(complete, key=lambda trial: sign * (trial.value or 0))


def tuned_plan(tuned: Tuned, request: Request, unchanged: Plan) -> Plan:
    """The plan of a study's final run."""
    kept = request.model_dump(include={"approach", "dataset", "task", "seed", "device"})
    plan = make_plan(Request(**kept, config=str(tuned.recipe)), unchanged.data, unchanged.results)
    if tuned.tuning.is_standard:
        plan = replace(plan, recipe=TUNED_RECIPE)
    elif plan.track == "defaults":  # The default won, and its own run must stay in its track.
        return plan
    return replace(plan, settings=plan.settings._replace(tuning=tuned.tuning))


def is_standard(unchanged: Plan, metric: str) -> bool:
    """Whether a study from this plan is one that every approach could be given alike."""
    if unchanged.track != "defaults" or metric != unchanged.data.headline:
        return False
    data, settings = unchanged.data, unchanged.settings
    default = default_settings(
        unchanged.source, CorpusFacts.of(data), bool(len(data.splits["train"])), {}
    )
    is_narrowed = settings.overrides.keys() & unchanged.code.kind.info.search_space.keys()
    return bool(default and default.run.search == settings.run.search and not is_narrowed)


def starts_from(tuning: Tuning, unchanged: Plan) -> bool:
    """Whether `tune` would open this study today, for the headline metric."""
    metric, identity = unchanged.data.headline, unchanged.identity
    name = study_name("", identity, metric, _searched(search_space(unchanged)), [tuning.study])
    return (tuning.study, tuning.is_standard) == (name, is_standard(unchanged, metric))


def _searched(space: dict[str, BaseDistribution]) -> dict[str, str]:
    return {key: distribution_to_json(distribution) for key, distribution in space.items()}


def _runner(
    plan: StudyPlan, study: optuna.Study, scheduler: str | None
) -> AbstractContextManager[TaskRunner]:
    """Where a trial cannot be stopped, it runs to its end, and a late one does not count."""
    if plan.minutes and not scheduler and not is_given_class(plan.request.approach):
        return stoppable_runner(plan, study)
    return task_runner(scheduler)


def _baseline(study: optuna.Study) -> FrozenTrial | None:
    return next((trial for trial in ended_trials(study) if BASELINE in trial.user_attrs), None)


def _search(
    plan: StudyPlan, study: optuna.Study, run_tasks: TaskRunner, unchanged: Plan, mlflow: bool
) -> None:
    shown: set[int] = set()

    def catch_up() -> None:
        if new := [trial for trial in ended_trials(study) if trial.number not in shown]:
            shown.update(trial.number for trial in new)
            for trial in new:
                log.info("%s", _described(trial, plan.metric))
            if mlflow:
                mirror_study(plan, unchanged.data, new, study.best_trial)

    catch_up()
    while (left := plan.trials_left(study)) > 0:
        before, errors = len(shown), []
        for _, error in run_tasks(run_trial, [plan] * int(min(left, _TRIALS_HANDED_OUT))):
            if error:
                errors.append(error)
                log.warning("A trial was lost: %s", error)
            catch_up()
            if plan.seconds_left(study) <= 0:
                break
        if errors and len(shown) == before:
            raise errors[0]
    catch_up()


def _described(trial: FrozenTrial, metric: str) -> str:
    outcome = f"{trial.state.name.lower()} {trial.user_attrs.get('error', '')}".strip()
    if trial.state.name == "COMPLETE" and trial.value is not None:
        outcome = f"{metric} {100 * trial.value:.2f}"
    values = (
        f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in trial.params.items()
    )
    return f"Trial {trial.number} ({' '.join(values) or 'the unchanged recipe'}): {outcome}"


def _write_recipe(path: Path, unchanged: Plan, best: dict[str, Any], description: str) -> None:
    values = apply_overrides(unchanged.settings.values, best)
    values["sample"] = unchanged.settings.run.sample.model_dump(exclude_defaults=True)
    values["backbone"] = unchanged.backbone and unchanged.backbone.source
    kept = {
        key: value
        for key, value in values.items()
        if key not in ("description", "default", "search")
        and (value or key not in ("sample", "backbone"))
    }
    writer = YAML(pure=True)
    writer.width = 200
    with atomic(path) as draft:
        writer.dump({"description": description, **kept}, draft)
