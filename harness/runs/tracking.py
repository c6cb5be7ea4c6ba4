"""Mirror records to MLflow. The results folder stays the record, whatever happens here."""

from __future__ import annotations

import json
import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock

from harness.core.strings import one_line, without_passwords
from harness.runs.mlflow_names import mlflow_names
from harness.store.folders import RECORD, Run
from harness.store.records import RunRecord
from harness.system.databases import sqlite_url
from harness.system.progress import log

_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    # MLflow's own defaults wait minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
# A metric's name, value and step.
Point = tuple[str, float | None, int]


class Mirror:
    """One experiment. Each of its runs has a stamp, so that nothing is logged twice."""

    def __init__(self, results: Path, title: str) -> None:
        from mlflow import MlflowClient

        logging.getLogger("mlflow").setLevel(logging.ERROR)
        server = os.environ.get("MLFLOW_TRACKING_URI")
        self._client = MlflowClient(server or sqlite_url(results / "mlflow.db", MlflowClient))
        artifacts = None if server else (results / ".mlflow-artifacts").as_uri()
        self._experiment = self._active_experiment(title, artifacts)

    def _active_experiment(self, title: str, artifacts: str | None) -> str:
        """A deleted experiment keeps its name and takes no runs, so the next one is numbered."""
        name, numbers = title, count(2)
        while existing := self._client.get_experiment_by_name(name):
            if existing.lifecycle_stage == "active":
                return existing.experiment_id
            name = f"{title} ({next(numbers)})"
        if name != title:
            log.info("The MLflow experiment %r was deleted, so runs go to %r.", title, name)
        return self._client.create_experiment(name, artifacts)

    def find(self, stamp: str) -> str | None:
        query = f"tags.record = '{stamp}' and status != 'RUNNING'"
        matching = self._client.search_runs([self._experiment], query)
        return matching[0].info.run_id if matching else None

    def add(
        self,
        stamp: str,
        name: str,
        parameters: Mapping[str, Any],
        points: Sequence[Point] = (),
        *,
        artifact: Path | None = None,
        parent: str | None = None,
        status: str = "FINISHED",
    ) -> str:
        from mlflow.entities import Param

        self._delete_unfinished(stamp)
        tags = {"record": stamp} | ({"mlflow.parentRunId": parent} if parent else {})
        run_id = self._client.create_run(self._experiment, tags=tags, run_name=name).info.run_id
        try:
            names = mlflow_names(parameters)
            texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in parameters.items()}
            self._client.log_batch(run_id, params=[Param(names[k], v) for k, v in texts.items()])
            self.log(run_id, points)
            if artifact:
                self._client.log_artifact(run_id, str(artifact))
            self._client.set_terminated(run_id, status)
        except BaseException:
            with suppress(Exception):  # If the server is gone, the next attempt does this.
                self._delete_unfinished(stamp)
            raise
        return run_id

    def _delete_unfinished(self, stamp: str) -> None:
        query = f"tags.record = '{stamp}' and status = 'RUNNING'"
        for run in self._client.search_runs([self._experiment], query):
            self._client.set_terminated(run.info.run_id, "KILLED")
            self._client.delete_run(run.info.run_id)

    def log(self, run_id: str, points: Sequence[Point]) -> None:
        from mlflow.entities import Metric

        now, names = int(time.time() * 1000), mlflow_names(name for name, _, _ in points)
        metrics = [Metric(names[k], v, now, step) for k, v, step in points if v is not None]
        self._client.log_batch(run_id, metrics=metrics)


def mirror(
    write: Callable[[Mirror], None], results: Path, dataset: str, synthetic: bool, task: str
) -> None:
    """Hand `write` the data set's experiment. A failure costs a warning."""
    for variable, value in _DEFAULTS.items():
        os.environ.setdefault(variable, value)
    try:
        # Two runs that create one SQLite database at once would break its migration.
        with FileLock(results / ".mlflow.lock"):
            write(Mirror(results, f"{dataset}{' (synthetic)' if synthetic else ''} {task}"))
    except Exception as error:  # Servers, databases and artifact stores each fail their own way.
        log.warning(
            "MLflow did not take the run (%s). The result is kept in %s. Once that cause is gone, "
            "the same command logs it without training again.",
            without_passwords(one_line(error))[:200],
            results,
        )


def _points(record: RunRecord) -> list[Point]:
    points: list[Point] = [
        ("seconds", record.seconds, 0),
        ("peak_memory_bytes", record.peak_memory_bytes, 0),
        ("test_documents_per_second", record.test_documents_per_second, 0),
        ("model_bytes", record.model_bytes, 0),
        *((f"approach/{name}", value, 0) for name, value in record.approach_metrics.items()),
    ]
    for evaluation in record.evaluations:
        own = evaluation in record.own_evaluations(evaluation.split)
        prefix = evaluation.split if own else f"{evaluation.split}-{evaluation.sample}"
        prefix += "-labels-only" if evaluation.choices == "labels-only" else ""
        points += [(f"{prefix}/{name}", value, 0) for name, value in evaluation.metrics.items()]
    for epoch, metrics in enumerate(record.history, 1):
        points += [(f"epoch/{k}", value, epoch) for k, value in metrics.items() if k != "epoch"]
    return points


def mirror_to_mlflow(run: Run) -> None:
    """Log the run, unless MLflow has it already."""
    record = run.record
    assert isinstance(record, RunRecord)
    named = {"approach", "backbone", "recipe", "dataset", "task", "seed", "sample", "commit"}
    parameters = record.model_dump(include=named | {"data_fingerprint", "train_documents"})
    parameters |= {f"config.{key}": value for key, value in record.config.items()}
    parameters |= {f"chosen.{key}": value for key, value in record.choices.items()}

    def write(mlflow: Mirror) -> None:
        if not mlflow.find(stamp := f"{record.hash} {record.finished}"):
            mlflow.add(stamp, record.run, parameters, _points(record), artifact=run.folder / RECORD)

    mirror(write, run.folder.parent.resolve(), record.dataset, record.synthetic, record.task)
