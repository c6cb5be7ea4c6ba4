"""Dask, PostgreSQL, an MLflow server and accelerate: the real parts, on loopback."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
from safetensors.torch import load_file

import harness
from tests import forks, services
from tests.services import wait_until
from tests.support import diary_of, run_demo

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("toys")]


@contextmanager
def dask_cluster():
    """A scheduler's address and its two worker processes."""
    from distributed import Client, LocalCluster

    with LocalCluster(
        n_workers=0, host="127.0.0.1", processes=True, dashboard_address=None
    ) as head:
        worker = ["dask", "worker", head.scheduler_address, "--host", "127.0.0.1"]
        worker += ["--nthreads", 1, "--no-nanny", "--no-dashboard"]
        with forks.module(*worker) as one, forks.module(*worker) as other:
            with Client(head, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
            yield head.scheduler_address, [one, other]


def figures(results):
    return {(row["run"], row["table"]): row["metrics"] for row in harness.leaderboard(results)}


@pytest.mark.usefixtures("environments")
def test_two_workers_of_which_one_is_killed_give_the_figures_of_one_process():
    runs = [{"approach": "gated", "set": {"diary": "diary"}}, {"approach": ["knn", "xr_linear"]}]
    Path("suite.yaml").write_text(json.dumps({"defaults": {"dataset": "demo"}, "runs": runs}))
    Path("diary.hold").touch()
    with ThreadPoolExecutor(1) as pool, dask_cluster() as (address, workers):
        spread = pool.submit(harness.bench, "suite.yaml", scheduler=address, mlflow=False)
        (fitting,) = wait_until(lambda: diary_of("diary"))
        (busy,) = (w for w in workers if w.pid == psutil.Process(int(fitting)).ppid())
        services.kill_family(busy)
        Path("diary.hold").unlink()
        assert "failed" not in [outcome.status for outcome in spread.result(300)]
    assert len(diary_of("diary")) == 2
    run_demo("gated", overrides={"diary": "diary"}, results="alone")
    run_demo("knn", results="alone"), run_demo("xr_linear", results="alone")
    assert figures("results") == figures("alone")


def test_a_study_on_two_workers_with_postgresql_and_an_mlflow_server(monkeypatch, caplog):
    from mlflow import MlflowClient

    port = services.free_port()
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    server = ["mlflow", "server", "--host", "127.0.0.1", "--port", port, "--workers", 1]
    with (
        forks.module(*server, "--backend-store-uri", "sqlite:///server.db"),
        services.postgres() as storage,
        dask_cluster() as (address, workers),
    ):
        wait_until(lambda: services.listens(port))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        options = {"dataset": "demo", "overrides": {"diary": "diary"}, "storage": storage}
        tuned = harness.tune("gated", trials=9, scheduler=address, **options)
        assert harness.tune("gated", trials=9, **options).trials == tuned.trials
        client = MlflowClient()
        logged = client.search_runs(
            [client.get_experiment_by_name("demo (synthetic) concepts").experiment_id]
        )
    assert "MLflow did not take" not in caplog.text
    assert set(diary_of("diary")[:9]) == {str(worker.pid) for worker in workers}
    assert not Path("results/studies/studies.db").exists()
    by_name = {run.info.run_name: run for run in logged}
    assert len(logged) == len(by_name) == 9 + 2
    for trial in tuned.trials:
        nested = by_name[f"trial {trial.number}"].data
        assert nested.tags["mlflow.parentRunId"] == by_name[tuned.name].info.run_id
        assert nested.metrics["validation/RP_at_5"] == trial.value
    assert by_name[tuned.run.record.run].data.metrics["test/RP_at_5"] == tuned.run.metrics["RP@5"]


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    import dask

    address = f"tcp://127.0.0.1:{services.free_port()}"
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}),
        pytest.raises(harness.HarnessError, match="Cannot reach a Dask scheduler"),
    ):
        harness.bench("demo", scheduler=address)


def test_two_training_processes_make_the_updates_of_one(tiny_bert):
    # The last update has one document, so one process has nothing to add to it.
    changes = {"epochs": 3, "dropout": 0, "units": 8, "batch_size": 10, "learning_rate": 0.01}
    alone = run_demo(
        "bilstm_aslcb", backbone=tiny_bert, sample=21, overrides=changes | {"weight_decay": 0}
    )
    arguments = ["run", "--approach=bilstm_aslcb", "--dataset=demo", "--sample=21", "--device=cpu"]
    arguments += [f"--set={key}={value}" for key, value in alone.record.overrides.items()]
    arguments += ["--backbone", tiny_bert, "--results=shared", "--no-mlflow"]
    launch = ["accelerate.commands.launch", "--multi_gpu", "--num_processes", 2]
    launch += ["--main_process_ip", "127.0.0.1", "--main_process_port", services.free_port()]
    with forks.module(*launch, "-m", "harness", *arguments, output="printed") as process:
        assert forks.exit_code(process) == 0
    assert Path("printed").read_text("utf-8").count("Saved in") == 1
    (folder,) = Path("shared").glob("bilstm*")
    together = harness.Run.open(folder)
    weights = (
        load_file(r.folder / "model/approach/network.safetensors") for r in (alone, together)
    )
    torch.testing.assert_close(*weights, atol=1e-4, rtol=1e-3)
    losses = ([entry["train_loss"] for entry in r.record.history] for r in (alone, together))
    assert next(losses) == pytest.approx(next(losses), rel=1e-4)
    assert str(together.record.hardware).startswith("2 processes")


def run_in_two_processes(*arguments):
    """With the variables that `accelerate launch` sets. Its own processes start slowly."""
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(services.free_port())}
    shared |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    first, second = (shared | {"RANK": rank, "LOCAL_RANK": rank} for rank in "01")
    with (
        forks.module("harness", *arguments, environment=first) as one,
        forks.module("harness", *arguments, environment=second) as other,
    ):
        return [forks.exit_code(one), forks.exit_code(other)]


@pytest.mark.parametrize("has_backbone", [True, False])
def test_two_training_processes_keep_one_embedding_table(has_backbone, tiny_bert):
    backbone = tiny_bert if has_backbone else None
    static = {"subwords": has_backbone, "term_norm": 1, "width": 8, "dropout": 0}
    changes = {"epochs": 2, "min_batches": 3, "static": static}
    alone = run_demo("dual_encoder", backbone=backbone, sample=21, overrides=changes)
    arguments = ["run", "--approach=dual_encoder", "--dataset=demo", "--sample=21", "--device=cpu"]
    arguments += [f"--set={key}={json.dumps(value)}" for key, value in changes.items()]
    if has_backbone:
        arguments.append(f"--backbone={backbone}")
    assert run_in_two_processes(*arguments, "--results=shared", "--no-mlflow") == [0, 0]
    (folder,) = Path("shared").glob("dual_encoder*")
    assert str(harness.Run.open(folder).record.hardware).startswith("2 processes")
    tables = (np.load(path / "model/approach/table.npy") for path in (alone.folder, folder))
    np.testing.assert_allclose(*tables, atol=1e-4)
