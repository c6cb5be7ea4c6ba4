import json
import os
import shutil
import socket
import sys
import zipfile
from datetime import datetime
from pathlib import Path

import pandas
import pytest
import requests

import harness
from harness import Run
from harness.runs.mlflow_names import mlflow_names
from harness.runs.sharing import without_local_paths
from harness.runs.tracking import Mirror, mirror_to_mlflow
from tests.services import free_port, listens, python, wait_until
from tests.support import REPOSITORY, Names, run_demo


@pytest.mark.slow
def test_a_server_that_is_down_costs_a_warning_and_the_run_is_logged_later(
    toys, monkeypatch, caplog, tmp_path
):
    with socket.socket() as closed, monkeypatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        patch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{closed.getsockname()[1]}")
        run = run_demo("epochs", mlflow=True)
    assert run.complete
    assert "MLflow did not take the run" in caplog.text

    for _ in range(2):
        assert run_demo("epochs", mlflow=True).record == run.record
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{(tmp_path / 'results/mlflow.db').as_posix()}")
    experiment = client.get_experiment_by_name("demo (synthetic) concepts")
    (logged,) = client.search_runs([experiment.experiment_id])
    assert logged.data.metrics["test/RP_at_5"] == run.metrics["RP@5"]
    assert logged.data.params["config.bonus"] == "1.0"
    curve = client.get_metric_history(logged.info.run_id, "epoch/train_loss")
    assert sorted((point.step, point.value) for point in curve) == [(1, 0.5), (2, 0.25)]
    assert [path.name for path in tmp_path.glob("ml*")] == []


@pytest.fixture
def file_store(tmp_path, monkeypatch):
    """A client of the store that a plain `mlflow server` may use."""
    from mlflow import MlflowClient

    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "store").as_uri())
    return MlflowClient()


def runs_in(client, experiment):
    return client.search_runs([client.get_experiment_by_name(experiment).experiment_id])


def test_a_metric_that_is_also_a_prefix_reaches_the_file_store(file_store, tmp_path):
    (folder,) = (REPOSITORY / "results").glob("label_match-default-eurlex57k-concepts-*")
    shutil.copytree(folder, tmp_path / "results" / folder.name)
    mirror_to_mlflow(run := Run.open(folder.name))
    (logged,) = runs_in(file_store, "eurlex57k concepts")
    assert logged.info.status == "FINISHED"
    assert logged.data.metrics["test/zero/RP_at_5_high"] == run.metrics["zero/RP@5/high"]


def test_any_name_becomes_a_valid_and_distinct_one():
    from mlflow.utils.validation import _validate_metric_name

    names = [
        "a",
        "A",
        "a/b",
        "a/b/c",
        "a_b",
        "x (mean)",
        "x _mean_",
        "../y",
        "/",
        "",
        "\u00e9" * 300,
    ]
    chosen = mlflow_names(names)
    for name in chosen.values():
        _validate_metric_name(name)
    assert len({name.casefold() for name in chosen.values()}) == len(names)
    assert (chosen["a_b"], chosen["x _mean_"]) == ("a_b", "x _mean_")


@pytest.mark.slow
def test_neither_a_failure_nor_a_deleted_experiment_blocks_logging(toys, file_store, monkeypatch):
    fit, title = Names.fit, "demo (synthetic) concepts"

    def fit_and_log(self, *splits):
        fit(self, *splits)
        self.context.log_metrics(**{"loss (mean)": 1.0})

    monkeypatch.setattr(Names, "fit", fit_and_log)
    with monkeypatch.context() as patch:
        patch.setattr(Mirror, "log", lambda *_: 1 / 0)
        run_demo(mlflow=True)
    assert runs_in(file_store, title) == []
    run_demo(mlflow=True)
    (logged,) = runs_in(file_store, title)
    assert (logged.info.status, logged.data.metrics["approach/loss _mean_"]) == ("FINISHED", 1)
    file_store.delete_experiment(logged.info.experiment_id)
    for _ in range(2):
        run_demo(mlflow=True)
    assert len(runs_in(file_store, f"{title} (2)")) == 1


@pytest.mark.slow
def test_a_run_has_its_data_its_commit_and_its_own_times(toys, file_store):
    run = run_demo(overrides={"sample.train": 50})
    times = {"finished": "2026-01-01T00:01:00.000+00:00", "commit": "a" * 40 + "-dirty"}
    stages = {"fit": 7.0, "score": 3.0, "reused_runs": 500.0}
    earlier = run.record.model_copy(update=times | {"started": None, "stage_seconds": stages})
    uri = harness.log_to_mlflow(Run(run.folder, earlier))
    logged = file_store.get_run(uri.removeprefix("runs:/"))
    midnight = datetime.fromisoformat("2026-01-01T00:00Z").timestamp() * 1000
    assert (logged.info.start_time - midnight, logged.info.end_time - midnight) == (50_000, 60_000)
    assert logged.data.tags["mlflow.source.git.commit"] == "a" * 40
    assert logged.data.tags["mlflow.source.git.dirty"] == "true"
    inputs = {
        own.tags[0].value: (own.dataset.name, json.loads(own.dataset.profile)["num_rows"])
        for own in logged.inputs.dataset_inputs
        if own.dataset.digest == run.record.data_fingerprint
    }
    assert inputs == {
        "training": ("demo train (sample 50)", 50),
        "validation": ("demo validation", 150),
        "testing": ("demo test", 150),
    }
    info = file_store.get_run(harness.log_to_mlflow(run).removeprefix("runs:/")).info
    assert info.start_time == round(datetime.fromisoformat(run.record.started).timestamp() * 1000)
    assert info.start_time < info.end_time


def test_only_local_paths_and_passwords_are_hidden(tmp_path):
    kept = ["/", "/v1/chat/completions", "a/b", "/\0/x", 3, None]
    assert without_local_paths(kept) == kept
    one, other = without_local_paths([str(tmp_path / name / "w.txt") for name in "ab"])
    assert one != other
    assert one.endswith(">/w.txt")
    assert str(tmp_path) not in one
    assert without_local_paths({"a": ["http://me:secret@host"]}) == {"a": ["http://me:***@host"]}


@pytest.mark.slow
def test_no_local_path_reaches_mlflow(toys, file_store, tmp_path):
    run = run_demo("gated", overrides={"diary": str(tmp_path / "diary-of-ann")}, mlflow=True)
    assert run.record.paths
    (logged,) = runs_in(file_store, "demo (synthetic) concepts")
    assert logged.data.params["config.diary"].endswith(">/diary-of-ann")
    folder = Path(file_store.download_artifacts(logged.info.run_id, "result.json")).parent
    assert str(tmp_path) not in (folder / "result.json").read_text() + str(logged.data)
    assert Run.open(folder).record.paths == {}


@pytest.mark.slow
def test_a_model_that_must_not_or_cannot_be_served_is_refused(file_store, cli):
    assert "--with-training-data" in cli("mlflow", run_demo("knn").folder, "--model").err
    assert "is not installed" in cli("mlflow", run_demo(Names).folder, "--model").err
    assert "are for --model" in cli("mlflow", run_demo("knn").folder, "--with-backbone").err
    assert file_store.get_experiment_by_name("demo (synthetic) concepts") is None


def as_json(predictions):
    return [json.loads(prediction.to_line()) for prediction in predictions]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="It writes a shell script")
def test_a_served_model_answers_with_the_labels_of_predict(cli, demo, tmp_path):
    for name in ("pyproject.toml", "uv.lock"):  # MLflow would copy these into the model.
        Path(name).write_text(f"# {tmp_path}")
    run = run_demo("label_tree", overrides={"cost": 1})
    uri = cli("mlflow", run.record.hash, "--model").out.strip()
    assert harness.log_to_mlflow(run, model=True) == uri

    (folder,) = (path.parent for path in Path("results/.mlflow-artifacts").rglob("MLmodel"))
    with zipfile.ZipFile(folder / "data/model.zip") as pack:
        files = {name: pack.read(name) for name in pack.namelist()}
    files |= {path.name: path.read_bytes() for path in folder.glob("*") if path.is_file()}
    suffixes = {Path(name).suffix for name in files}
    assert suffixes <= {"", ".json", ".npy", ".npz", ".txt", ".yaml"}
    for secret in (str(tmp_path), demo.splits["train"].documents[0].title):
        assert [name for name, content in files.items() if secret.encode() in content] == []

    # MLflow starts the first uvicorn on the PATH, which must be this Python's.
    Path("uvicorn").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m uvicorn "$@"\n')
    Path("uvicorn").chmod(0o755)
    port, model = free_port(), harness.load_model(run)
    serve = ("models", "serve", "-m", uri, "--env-manager=local", "-h", "127.0.0.1", "-p", port)

    def ask(**request):
        return requests.post(f"http://127.0.0.1:{port}/invocations", json=request, timeout=60)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
        patch.setenv("MLFLOW_TRACKING_URI", "sqlite:///results/mlflow.db")
        with python("-m", "mlflow", *serve) as server:
            wait_until(lambda: listens(port) or server.poll() is not None)
            texts = ["Decision on wine", "Regulation on white sugar"]
            answers = ask(inputs=texts).json()["predictions"]
            assert answers == as_json(model.predict(texts))
            assert answers[0]["labels"][0]["name"] == "wine"

            rows = [{"id": "007", "title": texts[0]}, {"id": "b", "title": None, "text": texts[1]}]
            expected = as_json(model.predict(pandas.DataFrame(rows), top=2))
            columns = {"id": ["007", "b"], "title": [texts[0], ""], "text": ["", texts[1]]}
            for form in ({"dataframe_records": rows}, {"inputs": columns}):
                assert ask(**form, params={"top_k": 2}).json()["predictions"] == expected
            one = ask(inputs=rows[:1], params={"top_k": 2})
            assert one.json()["predictions"] == expected[:1]

            refusal = ask(dataframe_records=[{"id": "a", "heading": "Wine"}])
            assert refusal.status_code == 400
            assert "'title'" in refusal.json()["message"]
            assert "Traceback" not in refusal.text
