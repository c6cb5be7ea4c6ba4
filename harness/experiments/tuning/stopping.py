"""Run a study's trials in another process, which is stopped when the study's time is up."""

from __future__ import annotations

import pickle
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import optuna
from optuna.trial import TrialState

from harness.experiments.cluster import TaskRunner
from harness.experiments.tuning.trials import (
    STOPPED,
    StudyPlan,
    load_ahead,
    run_baseline,
    storage_errors,
    try_next,
)
from harness.system.progress import log
from harness.system.worker import OutOfTimeError, Worker, WorkerEndedError, log_as_owner


class _Inside:
    """In the worker. It lasts from trial to trial, and with it the parsed words of each text."""

    @storage_errors()
    def __init__(self, log_level: int, plan: StudyPlan) -> None:
        log_as_owner(log_level)
        load_ahead(plan)
        self._plan, self._study = plan, plan.open()

    @storage_errors()
    def baseline(self) -> None:
        run_baseline(self._plan)

    @storage_errors()
    def trial(self) -> None:
        try_next(self._plan, self._study)


class _Runner:
    """A `TaskRunner` for `run_baseline` and `run_trial` of one study."""

    def __init__(self, plan: StudyPlan, study: optuna.Study, scratch: str) -> None:
        self._plan, self._study, self._scratch = plan, study, scratch
        self._worker: Worker | None = None

    def __call__(
        self, work: Callable[[Any], Any], pieces: Sequence[Any]
    ) -> Iterator[tuple[int, Any]]:
        for position in range(len(pieces)):
            if work is run_baseline:
                self._started().call("baseline", (), {})
            elif self._plan.trials_left(self._study) > 0:
                self._trial(self._started())
            yield position, None

    def _started(self) -> Worker:
        if self._worker is None:
            self._worker = Worker("this study", {"TMPDIR": self._scratch})
            self._worker.build(pickle.dumps(_Inside), log.getEffectiveLevel(), self._plan)
        return self._worker

    def _trial(self, worker: Worker) -> None:
        left, started = self._plan.seconds_left(self._study), time.monotonic()
        try:
            worker.call("trial", (), {}, left)
        except OutOfTimeError:
            log.info("The study's time is up, so its last trial is stopped.")
            self._note_lost({STOPPED: True}, started)
        except WorkerEndedError as error:  # Such as by settings that need too much memory.
            self._note_lost({"error": str(error)}, started)

    def _note_lost(self, attributes: dict[str, Any], started: float) -> None:
        """Its time counts, also when the study is resumed."""
        self._worker = None
        attributes |= {"seconds": time.monotonic() - started}
        lost = optuna.trial.create_trial(state=TrialState.FAIL, user_attrs=attributes)
        self._study.add_trial(lost)

    def close(self) -> None:
        if self._worker:
            self._worker.close()


@contextmanager
def stoppable_runner(plan: StudyPlan, study: optuna.Study) -> Iterator[TaskRunner]:
    # A stopped process cannot remove its temporary files.
    with tempfile.TemporaryDirectory(prefix="harness-", ignore_cleanup_errors=True) as scratch:
        runner = _Runner(plan, study, scratch)
        try:
            yield runner
        finally:
            runner.close()
