"""Mirror records to MLflow. The results folder stays the record, whatever happens here."""

from __future__ import annotations

import json
import logging
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock

from harness.core.errors import HarnessError
from harness.core.strings import one_line, without_passwords
from harness.data.names import SPLITS
from harness.plugins.registry import ESTIMATOR_PREFIX, approach_names
from harness.runs.mlflow_names import mlflow_names
from harness.runs.sharing import shareable, without_local_paths
from harness.store.folders import RECORD, Run
from harness.store.records import RunRecord, write_record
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
# The time of these stages was spent by other runs.
_EARLIER_STAGES = ("cached_states", "reused_runs")
_CONTEXTS = {"train": "training", "validation": "validation", "test": "testing"}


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
        parent: str | None = None,
        status: str = "FINISHED",
        started: datetime | None = None,
        ended: datetime | None = None,
        tags: Mapping[str, str] | None = None,
        inputs: Sequence[Any] = (),
        artifact: Path | None = None,
    ) -> str:
        """Without `started` and `ended`, the run has the time at which it is logged."""
        from mlflow.entities import Param

        self._delete_unfinished(stamp)
        tags = {**(tags or {}), "record": stamp}
        tags |= {"mlflow.parentRunId": parent} if parent else {}
        run_id = self._client.create_run(
            self._experiment, _milliseconds(started), tags, run_name=name
        ).info.run_id
        try:
            parameters = without_local_paths(dict(parameters))
            names = mlflow_names(parameters)
            texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in parameters.items()}
            self._client.log_batch(run_id, params=[Param(names[k], v) for k, v in texts.items()])
            self.log(run_id, points, ended)
            if inputs:
                self._client.log_inputs(run_id, inputs)
            if artifact:
                self._client.log_artifact(run_id, str(artifact))
            self._client.set_terminated(run_id, status, _milliseconds(ended))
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

    def log(self, run_id: str, points: Sequence[Point], when: datetime | None = None) -> None:
        from mlflow.entities import Metric

        now, names = _milliseconds(when), mlflow_names(name for name, _, _ in points)
        metrics = [Metric(names[k], v, now, step) for k, v, step in points if v is not None]
        self._client.log_batch(run_id, metrics=metrics)

    def add_model(self, run_id: str, name: str, pack: Path, options: str) -> str:
        """The URI of the run's model with these `options`. It is logged only once."""
        from mlflow.entities import LoggedModelOutput

        from harness.runs.mlflow_model import save_pyfunc

        client, outputs = self._client, self._client.get_run(run_id).outputs
        for output in outputs.model_outputs if outputs else ():
            with suppress(Exception):  # The user may have deleted it.
                if client.get_logged_model(output.model_id).tags.get("options") == options:
                    return f"models:/{output.model_id}"
        model_id = client.create_logged_model(
            self._experiment, name, run_id, {"options": options}
        ).model_id
        try:
            save_pyfunc(pack, folder := pack.with_name("pyfunc"), run_id, model_id)
            client.log_model_artifacts(model_id, str(folder))
            client.finalize_logged_model(model_id, "READY")
            client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])
        except BaseException:
            with suppress(Exception):
                client.delete_logged_model(model_id)
            raise
        return f"models:/{model_id}"


def _milliseconds(moment: datetime | None) -> int:
    return round((moment or datetime.now(UTC)).timestamp() * 1000)


@contextmanager
def _experiment(results: Path, dataset: str, synthetic: bool, task: str) -> Iterator[Mirror]:
    for variable, value in _DEFAULTS.items():
        os.environ.setdefault(variable, value)
    try:
        # Two runs that create one SQLite database at once would break its migration.
        with FileLock(results / ".mlflow.lock"):
            yield Mirror(results, f"{dataset}{' (synthetic)' if synthetic else ''} {task}")
    except Exception as error:  # Servers, databases and artifact stores each fail their own way.
        cause = without_passwords(one_line(error))[:200]
        raise HarnessError(f"MLflow did not take the run ({cause}).") from error


def mirror(
    write: Callable[[Mirror], object], results: Path, dataset: str, synthetic: bool, task: str
) -> None:
    """Hand `write` the data set's experiment. A failure costs a warning."""
    try:
        with _experiment(results, dataset, synthetic, task) as mlflow:
            write(mlflow)
    except HarnessError as error:
        log.warning(
            "%s The result is kept in %s. Once that cause is gone, the same command logs it "
            "without training again.",
            *(error, results),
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


def _parameters(record: RunRecord) -> dict[str, Any]:
    named = {"approach", "backbone", "recipe", "dataset", "task", "seed", "sample", "commit"}
    parameters = record.model_dump(include=named | {"data_fingerprint", "train_documents"})
    parameters |= {f"config.{key}": value for key, value in record.config.items()}
    return parameters | {f"chosen.{key}": value for key, value in record.choices.items()}


def _tags(record: RunRecord) -> dict[str, str]:
    tags = {
        "mlflow.source.name": "harness run",
        "mlflow.source.type": "LOCAL",
        "track": record.track,
    }
    if record.commit:
        commit, _, changed = record.commit.partition("-")
        tags["mlflow.source.git.commit"] = commit
        tags["mlflow.source.git.dirty"] = str(bool(changed)).lower()
    return tags


def _inputs(record: RunRecord) -> list[Any]:
    """Each split that the run used, by name, fingerprint and size. No document is logged."""
    from mlflow.entities import Dataset, DatasetInput, InputTag

    inputs = []
    for split in SPLITS:
        evaluated = (own.documents for own in record.own_evaluations(split))
        documents, sample = next(evaluated, record.train_documents), record.sample[split]
        # MLflow keeps one data set for each name and digest, so the name says which part it is.
        name = f"{record.dataset} {split}" + ("" if sample == "full" else f" (sample {sample})")
        if split == "train" and record.refit:
            name += " and validation"
        source = json.dumps({"tags": {"dataset": record.dataset, "task": record.task}})
        profile = json.dumps({"num_rows": documents, "labels": record.label_count})
        dataset = Dataset(name, record.data_fingerprint, "code", source, profile=profile)
        if documents:
            inputs.append(
                DatasetInput(dataset, [InputTag("mlflow.data.context", _CONTEXTS[split])])
            )
    return inputs


def _start(record: RunRecord) -> datetime:
    """An earlier record has only its end and the time of each stage."""
    if record.started and not record.rule:  # A rule is applied long after its run.
        return datetime.fromisoformat(record.started)
    own = sum(s for stage, s in record.stage_seconds.items() if stage not in _EARLIER_STAGES)
    return datetime.fromisoformat(record.finished) - timedelta(seconds=own)


def _log_run(mlflow: Mirror, record: RunRecord) -> str:
    """The id of its MLflow run, which may be there already."""
    if found := mlflow.find(stamp := f"{record.hash} {record.finished}"):
        return found
    with tempfile.TemporaryDirectory() as scratch:
        write_record(artifact := Path(scratch, RECORD), shareable(record))
        return mlflow.add(
            stamp,
            record.run,
            _parameters(record),
            _points(record),
            started=_start(record),
            ended=datetime.fromisoformat(record.finished),
            tags=_tags(record),
            inputs=_inputs(record),
            artifact=artifact,
        )


def mirror_to_mlflow(run: Run) -> None:
    """Log the run, unless MLflow has it already."""
    record, results = run.record, run.folder.parent.resolve()
    assert isinstance(record, RunRecord)
    about = record.dataset, record.synthetic, record.task
    mirror(lambda mlflow: _log_run(mlflow, record), results, *about)


def log_to_mlflow(
    run: str | Path | Run,
    *,
    model: bool = False,
    with_backbone: bool = False,
    with_training_data: bool = False,
    results: str | Path = "results",
) -> str:
    """Log a finished run to MLflow, as `harness mlflow` does. Nothing is logged twice.

    Parameters
    ----------
    run : str, Path or Run
        A run, or its folder, name or hash.
    model : bool
        Log its model too, as a `pyfunc` that holds its pack.
    with_backbone, with_training_data : bool
        For the model, as in `pack`.
    results : str or Path
        The folder of runs.

    Returns
    -------
    str
        The URI of the model, "models:/ID", or else that of the run, "runs:/ID".

    Raises
    ------
    HarnessError
        If the run is an import, its model cannot be packed or served, or MLflow fails.
    """
    from harness.runs.packing import pack

    opened = run if isinstance(run, Run) else Run.open(run, results)
    if not isinstance(record := opened.record, RunRecord):
        raise HarnessError(f"{record.run} holds imported predictions. MLflow takes only runs.")
    if (with_backbone or with_training_data) and not model:
        raise HarnessError("--with-backbone and --with-training-data are for --model. Add that.")
    is_estimator = record.approach.startswith(ESTIMATOR_PREFIX)
    if model and not (is_estimator or record.approach in approach_names()):
        raise HarnessError(
            f"A logged model holds no code, and {record.approach} is not installed. Make it a "
            "package with `harness plugin new`, install that, and run it by its name."
        )
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "model.zip")
        if model:  # First, so that a refusal leaves nothing in MLflow.
            pack(opened, file, with_backbone=with_backbone, with_training_data=with_training_data)
        about = record.dataset, record.synthetic, record.task
        with _experiment(opened.folder.parent.resolve(), *about) as mlflow:
            run_id = _log_run(mlflow, record)
            if not model:
                return f"runs:/{run_id}"
            options = "with backbone" if with_backbone and record.backbone else "plain"
            return mlflow.add_model(run_id, record.run, file, options)
