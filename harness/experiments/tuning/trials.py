"""One trial of a study. It needs only the storage, so it can run on any machine."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import SQLAlchemyError

from harness.core.errors import HarnessError
from harness.core.strings import one_line
from harness.data.dataset import Dataset
from harness.data.loading import load_dataset
from harness.experiments.tuning.sampling import suggest_values
from harness.metrics.names import Metrics
from harness.metrics.registry import metric_named
from harness.runs.execution import validate_settings
from harness.runs.plan import Plan, make_plan
from harness.runs.request import Request
from harness.system.memory import out_of_memory

# Marks the trial of the unchanged recipe, which all others are measured against.
BASELINE = "baseline"
# Marks a trial whose settings were tried before. It is answered from that one, and not counted.
REPEAT = "same_as"
# Marks the entry for the time of a trial that was stopped at the end of the budget.
STOPPED = "stopped"
_REPEATS_BEFORE_STOPPING = 30
# Random numbers belong to the process, so a worker with several threads must take turns.
_ONE_AT_A_TIME = threading.Lock()
_STORAGE_ERRORS = (SQLAlchemyError, optuna.exceptions.StorageInternalError)


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except _STORAGE_ERRORS as error:
        raise HarnessError(
            f"The study's storage failed: {one_line(error.__cause__ or error)[:200]}. See that it "
            "has free space and can be written, and repeat the command."
        ) from None


@contextmanager
def _opening() -> Iterator[None]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    except (ImportError, *_STORAGE_ERRORS) as error:
        reason = one_line(error.__cause__ or error)[:200]
        raise HarnessError(f"Cannot open the study's storage: {reason}") from None


def stored_studies(url: str) -> list[str]:
    with _opening():
        return optuna.get_all_study_names(_storage(url))


@dataclass(frozen=True)
class StudyPlan:
    name: str
    storage: str
    request: Request
    data_fingerprint: str
    space: dict[str, BaseDistribution]
    metric: str
    results: Path
    trials: int | None
    minutes: float | None
    data: Dataset | None = None  # Where the request cannot load it by its name.

    def open(self) -> optuna.Study:
        with _opening():
            return optuna.create_study(
                storage=_storage(self.storage),
                study_name=self.name,
                direction="maximize" if metric_named(self.metric).higher_is_better else "minimize",
                pruner=optuna.pruners.MedianPruner(n_warmup_steps=2),
                load_if_exists=True,
            )

    def trials_left(self, study: optuna.Study) -> float:
        """A trial that was stopped half-way never ended, and does not count."""
        if self.seconds_left(study) <= 0:
            return 0
        latest = study.get_trials(deepcopy=False)[-_REPEATS_BEFORE_STOPPING:]
        if sum(REPEAT in trial.user_attrs for trial in latest) == _REPEATS_BEFORE_STOPPING:
            return 0  # The sampler finds nothing new.
        return self.trials - len(ended_trials(study)) if self.trials else math.inf

    def seconds_left(self, study: optuna.Study) -> float:
        """The budget is that of the whole study, so to resume it gains no time."""
        return 60 * self.minutes - spent_seconds(study) if self.minutes else math.inf

    def trials_in_time(self, study: optuna.Study) -> list[FrozenTrial]:
        """The unchanged recipe, and the trials that had ended when the budget was used up."""
        trials, budget = study.get_trials(deepcopy=False), 60 * (self.minutes or math.inf)
        ends = dict(zip((t.number for t in trials), accumulate(map(_seconds, trials)), strict=True))
        ended = ended_trials(study)
        return [t for t in ended if ends[t.number] <= budget or BASELINE in t.user_attrs]


@lru_cache(maxsize=1)
def _storage(url: str) -> optuna.storages.RDBStorage:
    waiting = {"connect_args": {"timeout": 120}} if url.startswith("sqlite") else {}
    return optuna.storages.RDBStorage(url, waiting)


@lru_cache(maxsize=1)
def _dataset(name: str, task: str, fingerprint: str) -> Dataset:
    """Kept between trials, and with it the parsed words of each text."""
    if (data := load_dataset(name, task)).fingerprint != fingerprint:
        raise HarnessError(f"{name} is not the same data here as where the study started.")
    return data


def ended_trials(study: optuna.Study) -> list[FrozenTrial]:
    states = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)
    ended = study.get_trials(deepcopy=False, states=states)
    return [trial for trial in ended if trial.user_attrs.keys().isdisjoint((REPEAT, STOPPED))]


def _seconds(trial: FrozenTrial) -> float:
    return trial.user_attrs.get("seconds", 0)


def spent_seconds(study: optuna.Study) -> float:
    return sum(map(_seconds, study.get_trials(deepcopy=False)))


def load_ahead(plan: StudyPlan) -> None:
    """Data, backbone and library must not use up the study's time, nor its trials if they fail."""
    _prepare(plan, {}).install_environments()


def run_baseline(plan: StudyPlan) -> None:
    """If the unchanged recipe fails, the set-up is wrong, and so the study stops."""
    with _ONE_AT_A_TIME:
        load_ahead(plan)
        study, started, curve = plan.open(), time.time(), dict[int, float]()
        metrics = _measure(plan, {}, curve.__setitem__)
        attributes = {BASELINE: True, "metrics": metrics, "seconds": time.time() - started}
        value = _value(plan, metrics)
        study.add_trial(
            optuna.trial.create_trial(value=value, intermediate_values=curve, user_attrs=attributes)
        )


def run_trial(plan: StudyPlan) -> None:
    with _ONE_AT_A_TIME:
        study = plan.open()
        if plan.trials_left(study) > 0:
            load_ahead(plan)
            try_next(plan, study)


def try_next(plan: StudyPlan, study: optuna.Study) -> None:
    started, trial = time.time(), study.ask()
    values = suggest_values(trial, plan.space, plan.request.seed)

    def report(epoch: int, value: float) -> None:
        trial.report(value, epoch)
        if trial.should_prune():
            raise optuna.TrialPruned

    state, value = TrialState.COMPLETE, None
    same = [earlier for earlier in ended_trials(study) if earlier.params == values]
    try:
        if same:
            trial.set_user_attr(REPEAT, same[0].number)
            state, value = same[0].state, same[0].value
        else:
            metrics = _measure(plan, values, report)
            trial.set_user_attr("metrics", metrics)
            value = _value(plan, metrics)
    except optuna.TrialPruned:
        state = TrialState.PRUNED
    except Exception as error:  # Some settings make a plugin raise, and it can raise anything.
        cause = out_of_memory(error) or error
        if isinstance(cause, (OSError, *_STORAGE_ERRORS)):
            raise  # No fault of these settings, so it uses up no trial.
        trial.set_user_attr("error", str(cause) if isinstance(cause, HarnessError) else repr(cause))
        state = TrialState.FAIL
    trial.set_user_attr("seconds", time.time() - started)
    study.tell(trial, value if state == TrialState.COMPLETE else None, state)


def _measure(
    plan: StudyPlan, values: dict[str, Any], report: Callable[[int, float], None]
) -> Metrics:
    def on_validation(epoch: int, metrics: Metrics) -> None:
        if (value := metrics.get(plan.metric)) is not None:
            report(epoch, value)

    return validate_settings(_prepare(plan, values), on_validation)


def _prepare(plan: StudyPlan, values: dict[str, Any]) -> Plan:
    request = plan.request.model_copy(update={"overrides": plan.request.overrides | values})
    data = plan.data or _dataset(request.dataset, request.task, plan.data_fingerprint)
    return make_plan(request, data, plan.results)


def _value(plan: StudyPlan, metrics: Metrics) -> float:
    if (value := metrics.get(plan.metric)) is None:
        raise HarnessError(f"{plan.metric} is n/a on this validation split. Choose another metric.")
    return value
