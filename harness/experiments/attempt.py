"""One run of a suite, in a process of its own, which is stopped when it passes its limit."""

from __future__ import annotations

import math
import os
import pickle
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from harness.backbones import resolve_backbone
from harness.core.errors import HarnessError
from harness.experiments.suites import Planned
from harness.runs.plan import make_plan
from harness.runs.runner import run_plan
from harness.runs.tracking import mirror_to_mlflow
from harness.store.added_settings import PART, sections
from harness.store.non_results import exceeded_by
from harness.store.records import RunRecord
from harness.store.tracks import Track
from harness.system.files import remove
from harness.system.locations import WORK_CACHE_VARIABLE
from harness.system.memory import out_of_memory
from harness.system.progress import log
from harness.system.worker import MemoryLimitError, OutOfTimeError, Worker, log_as_owner

# A run that spent both this long and this share of its time compiling is timed again.
_COMPILING_SECONDS, _COMPILING_SHARE = 1, 0.05


class Facts(NamedTuple):
    """What only a run's plan knows. These are fields of a `NonResult`."""

    identity: str
    dataset: str
    data_fingerprint: str
    backbone: str | None
    track: Track


class Attempt:
    """After `make` has raised, `facts` and `seconds` say how far the run came."""

    def __init__(self, planned: Planned, results: Path, mlflow: bool) -> None:
        self._planned, self._results, self._mlflow = planned, results, mlflow
        self.facts: Facts | None = None
        self.seconds = 0.0

    def make(self) -> str:
        """The name of the finished run."""
        name, compiling = self._once()
        if compiling > max(_COMPILING_SECONDS, _COMPILING_SHARE * self.seconds):
            log.info("That run compiled code, which later runs are spared. It is timed again.")
            name, _ = self._once()
        return name

    def _once(self) -> tuple[str, float]:
        planned = self._planned
        # A stopped process cannot remove its temporary files.
        with tempfile.TemporaryDirectory(prefix="harness-", ignore_cleanup_errors=True) as scratch:
            telemetry = os.environ.get("HF_HUB_DISABLE_TELEMETRY", "1")
            worker = Worker("this run", {"TMPDIR": scratch, "HF_HUB_DISABLE_TELEMETRY": telemetry})
            try:
                worker.build(pickle.dumps(_Inside), log.getEffectiveLevel(), planned, scratch)
                self.facts = worker.call("plan", (self._results,), {})
                worker.call("fetch", (), {})
                if planned.tuning_minutes:
                    # The first trial always runs to its end, so it may take as long as a run.
                    self._limited(worker, "tune", 60 * planned.tuning_minutes)
                made = self._limited(worker, "run")
                if self._mlflow:
                    worker.call("mirror", (), {})
                return made
            except OSError as error:
                raise HarnessError(error) from None
            finally:
                worker.close()

    def _limited(self, worker: Worker, step: str, further_seconds: float = 0) -> Any:
        limit, started = self._planned.limit, time.monotonic()
        seconds, memory = (limit.seconds, limit.memory_bytes) if limit else (math.inf, math.inf)
        try:
            return worker.call(step, (), {}, seconds + further_seconds, memory)
        finally:
            self.seconds = time.monotonic() - started

    def discard_checkpoint(self) -> None:
        """A run under a limit never resumes from one."""
        if self.facts and self._planned.limit:
            for folder in self._results.glob(f".checkpoint-*-{self.facts.identity[:10]}"):
                remove(folder)


@contextmanager
def _reported() -> Iterator[None]:
    """A plugin can raise anything, and its author needs the traceback."""
    try:
        yield
    except (HarnessError, OSError):
        raise
    except Exception as error:
        if shortage := out_of_memory(error):
            raise shortage from None
        traceback.print_exc()
        raise HarnessError(f"{type(error).__name__}: {error}") from None


class _Inside:
    """The attempt's other half, in the worker. Only `tune` and `run` count against the limit."""

    def __init__(self, log_level: int, planned: Planned, scratch: str) -> None:
        log_as_owner(log_level)
        self._planned, self._scratch = planned, Path(scratch)
        self._has_budget = bool(planned.limit or planned.tuning_minutes)

    @_reported()
    def plan(self, results: Path) -> Facts:
        self._plan = plan = make_plan(self._planned.request, None, results)
        track = plan.track
        if self._planned.tuning_minutes:
            from harness.experiments.tuning.study import is_standard  # Optuna imports slowly.

            track = "tuned" if is_standard(plan, plan.data.headline) else "free"
        digest, data = plan.identity.identity_digest, plan.data
        return Facts(digest, data.name, data.fingerprint, plan.backbone_name, track)

    @_reported()
    def fetch(self) -> None:
        self._plan.install_environments()
        for part in sections(self._plan.identity.config):
            if self._has_budget and part.keys() >= PART and part.get("backbone"):
                with suppress(HarnessError):  # `auto` goes on without such a member, and says so.
                    resolve_backbone(part["backbone"])

    @_reported()
    def tune(self) -> None:
        from harness.experiments.tuning.study import tune, tuned_plan

        self._use_empty_cache("study")
        request, minutes = self._planned.request, self._planned.tuning_minutes
        options: dict[str, Any] = request.model_dump() | {"results": self._plan.results}
        tuned = tune(minutes=minutes, final_run=False, mlflow=False, **options)
        self._plan = tuned_plan(tuned, request, self._plan)

    @_reported()
    def run(self) -> tuple[str, float]:
        """The run's name, and with a budget the seconds that numba spent compiling."""
        if not self._has_budget:
            self._run = run_plan(self._plan, mlflow=False)
            return self._run.folder.name, 0
        from numba.core.event import TimingListener, install_listener

        self._use_empty_cache("run")
        with install_listener("numba:compile", timer := TimingListener()):
            # `force` also drops a checkpoint, with which a run would get its limit twice.
            self._run = run_plan(self._plan, force=True, mlflow=False)
        # A blend's time includes its members', and memory can peak between two measurements.
        record, limit = self._run.record, self._planned.limit
        if limit and isinstance(record, RunRecord) and (exceeded := exceeded_by(record, limit)):
            raise (OutOfTimeError if exceeded == "minutes" else MemoryLimitError)(record.run)
        return self._run.folder.name, timer.duration if timer.done else 0

    @_reported()
    def mirror(self) -> None:
        mirror_to_mlflow(self._run)

    def _use_empty_cache(self, name: str) -> None:
        os.environ[WORK_CACHE_VARIABLE] = str(self._scratch / name)
