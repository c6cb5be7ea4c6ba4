"""Mirror a run's record to MLflow. The folder stays the record, whatever happens here."""

from __future__ import annotations

import json
import logging
import os
import time
from pathlib import Path

from filelock import FileLock

from harness.progress import log
from harness.runs.record import RECORD, Record, Run

_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    # MLflow's own defaults wait minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


def mlflow_name(metric: str) -> str:
    """MLflow refuses `@`, so `RP@5` becomes `RP_at_5`."""
    return metric.replace("@", "_at_")


def _points(record: Record) -> list[tuple[str, float | None, int]]:
    points: list[tuple[str, float | None, int]] = [
        ("seconds", record.seconds, 0),
        ("peak_memory_bytes", record.peak_memory_bytes, 0),
        *((f"approach/{name}", value, 0) for name, value in record.approach_metrics.items()),
    ]
    for found in record.evaluations:
        own = found in record.own_evaluations(found.split)
        prefix = found.split if own else f"{found.split}-{found.sample}"
        points += [(f"{prefix}/{name}", value, 0) for name, value in found.metrics.items()]
    for epoch, figures in enumerate(record.history, 1):
        points += [(f"epoch/{k}", value, epoch) for k, value in figures.items() if k != "epoch"]
    return points


def mirror_to_mlflow(run: Run) -> None:
    """Log the run, unless MLflow has it already."""
    results = run.folder.parent.resolve()
    for variable, value in _DEFAULTS.items():
        os.environ.setdefault(variable, value)
    try:
        # Two runs that create one SQLite database at once would break its migration.
        with FileLock(results / ".mlflow.lock"):
            _log(run, os.environ.get("MLFLOW_TRACKING_URI"), results)
    except Exception as error:  # Servers, databases and artifact stores each fail their own way.
        log.warning(
            "MLflow did not take the run (%s). The result is kept in %s, and the same command "
            "logs it later without training again.",
            " ".join(str(error).split())[:200],
            run.folder,
        )


def _log(run: Run, server: str | None, results: Path) -> None:
    from mlflow import MlflowClient
    from mlflow.entities import Metric, Param

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    client = MlflowClient(server or f"sqlite:///{(results / 'mlflow.db').as_posix()}")
    record = run.record
    title = f"{record.dataset}{' (synthetic)' if record.synthetic else ''} {record.task}"
    if existing := client.get_experiment_by_name(title):
        experiment = existing.experiment_id
    else:
        artifacts = None if server else (results / ".mlflow-artifacts").as_uri()
        experiment = client.create_experiment(title, artifacts)
    stamp = f"{record.hash} {record.finished}"
    if client.search_runs([experiment], f"tags.record = '{stamp}' and status = 'FINISHED'"):
        return
    run_id = client.create_run(experiment, tags={"record": stamp}, run_name=record.run).info.run_id
    named = {"approach", "backbone", "recipe", "dataset", "task", "seed", "sample", "commit"}
    parameters = record.model_dump(include=named | {"data_fingerprint", "train_documents"})
    parameters |= {f"config.{key}": value for key, value in record.config.items()}
    now = int(time.time() * 1000)
    client.log_batch(
        run_id,
        metrics=[Metric(mlflow_name(k), v, now, s) for k, v, s in _points(record) if v is not None],
        params=[
            Param(k, v if isinstance(v, str) else json.dumps(v)) for k, v in parameters.items()
        ],
    )
    client.log_artifact(run_id, str(run.folder / RECORD))
    client.set_terminated(run_id)
