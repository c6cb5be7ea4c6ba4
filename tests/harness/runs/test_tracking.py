import shutil
import socket

import pytest

from harness import Run
from harness.runs.mlflow_names import mlflow_names
from harness.runs.tracking import Mirror, mirror_to_mlflow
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
