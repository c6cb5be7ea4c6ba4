"""A full disk, a read-only folder, damaged files and Ctrl-C."""

import errno
import json
import os
import signal
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.evaluation.score_store import ScoreStore
from harness.store.versions import sealed
from tests.support import Names, run_demo

pytestmark = pytest.mark.usefixtures("toys")
SMALL = ("--dataset", "demo", "--sample", 20, "--no-mlflow")


@contextmanager
def files_stop_at(size):
    """Writes then fail half-way as on a full disk, in native libraries too."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.slow
@pytest.mark.parametrize("size", [100, 9000])
@pytest.mark.parametrize(
    "command",
    [
        "run --approach label_tree",
        "run --approach bilstm_aslcb --set epochs=1 --set units=8 --backbone BERT",
        "tune --approach knn --trials 2",
    ],
)
def test_a_full_disk_is_named_and_the_same_command_then_completes(cli, tiny_bert, command, size):
    arguments = [*(tiny_bert if word == "BERT" else word for word in command.split()), *SMALL]
    with files_stop_at(size):
        failed = cli(*arguments)
    assert (failed.code, "space" in failed.err.splitlines()[-1]) == (1, True), failed.err
    assert harness.leaderboard() == []
    assert cli(*arguments).code == 0


def test_a_read_only_folder_is_named(cli, monkeypatch):
    def refuse(path, *_):  # Permissions would not stop root.
        raise OSError(errno.EROFS, os.strerror(errno.EROFS), str(path))

    monkeypatch.setattr(os, "mkdir", refuse)
    failed = cli("run", "--approach", "names", *SMALL)
    assert "Read-only file system (results)" in failed.err
    assert "--results" in failed.err


def test_ctrl_c_ends_in_a_message_and_keeps_the_earlier_run(cli, monkeypatch, request):
    # Tests that a shell started in the background inherit an ignored SIGINT.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    earlier = run_demo(sample=20)
    monkeypatch.setattr(Names, "save", lambda *_: signal.raise_signal(signal.SIGINT))
    stopped = cli("run", "--approach", "names", "--force", *SMALL)
    assert (stopped.code, stopped.err.splitlines()[-1][:12]) == (130, "Interrupted.")
    assert harness.Run.open(earlier.folder) == earlier
    assert not list(Path("results").glob(".partial*"))


def without_metrics(record):
    return record | {"evaluations": [found | {"metrics": {}} for found in record["evaluations"]]}


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:200],
        lambda text: "[" * 100_000,
        lambda text: json.dumps(json.loads(text) | {"seconds": "long"}),
        lambda text: json.dumps(json.loads(text) | {"sample": {}}),
        lambda text: json.dumps(without_metrics(json.loads(text))),
    ],
)
def test_one_bad_record_is_left_out_of_the_leaderboard(cli, damage):
    good, bad = (run_demo(sample=20, overrides={"bonus": bonus}) for bonus in (1, 2))
    path = bad.folder / "result.json"
    path.write_text(damage(path.read_text()))
    shown = cli("leaderboard", "--format", "json")
    assert {row["run"] for row in json.loads(shown.out)} == {good.record.run}
    assert f"{path} is damaged" in shown.err


def test_a_changed_byte_in_a_model_is_noticed():
    run = run_demo(sample=20)
    path = run.folder / "model/approach/prior.npy"
    np.save(path, np.load(path) + 1)
    with pytest.raises(harness.HarnessError, match=r"prior\.npy is missing or has changed"):
        harness.load_model(run)


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_lost_batch_of_scores_never_shifts_the_others(damage):
    store = ScoreStore.write(Path("scores"), ["a", "b"], [np.ones((1, 2)), np.zeros((1, 2))])
    damage(Path("scores/000000.npy"))
    with pytest.raises(harness.HarnessError, match="in scores are damaged"):
        list(store.batches_with_ids())


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_loading_a_run_executes_nothing_in_it():
    run = run_demo(sample=20)
    np.save(run.folder / "model/approach/prior.npy", np.array([Trap()]), allow_pickle=True)
    path = run.folder / "model/model.json"
    saved = json.loads(path.read_text()) | {"files": {}}
    Path("trap.py").write_text("open('ran', 'w')")
    for approach, cause in (("names", "pickle"), ("trap.py:Trap", "Pass --approach")):
        path.write_text(json.dumps(sealed(saved | {"approach": approach})))
        with pytest.raises(harness.HarnessError, match=cause):
            harness.load_model(run)
    assert not Path("ran").exists()


@pytest.mark.slow
def test_the_cache_is_sized_and_cleared_and_other_files_stay(cli, tiny_bert):
    run_demo("embedding_similarity", backbone=tiny_bert, sample=20)
    context = harness.Context(harness.LabelSpace("a"), cache=Path("cache"))
    context.cached("folds", 1, lambda: bytes(2_000_000), lambda v, path: path.write_bytes(v), len)
    theirs = [Path("cache/notes.txt"), Path("cache/states/ohio.csv")]
    for path in theirs:
        path.write_text("mine")
    assert ["folds", "2.0", "MB"] in [line.split() for line in cli("cache").out.splitlines()]
    assert "Did you mean 'folds'" in cli("cache", "clear", "fold").err
    assert cli("cache", "clear", "folds").out == "Freed 2.0 MB.\n"
    assert list(Path("cache").rglob("*.safetensors"))
    assert cli("cache", "clear").code == 0
    assert sorted(path for path in Path("cache").rglob("*") if path.is_file()) == theirs
