"""Fifty kills at seeded random points, and runs that overlap."""

import hashlib
import json
import random
import shutil
import sys
from pathlib import Path

import optuna
import pytest

import harness
from harness.reports.tables.grouping import read_runs
from harness.store.folders import run_folders
from harness.system.files import remove

if sys.platform == "win32":
    pytest.skip("These need fork and signals", allow_module_level=True)

from tests.forks import exit_code
from tests.killing import count_steps, killed, start

pytestmark = pytest.mark.slow
SMALL = ["--dataset", "demo", "--sample", 12, "--no-mlflow"]
TRAIN = ["run", "--approach", "bilstm_aslcb", "--set", "epochs=3", "--set", "units=4", *SMALL]


def kills(count, arguments, watched, *, lost=("results",)):
    """Yields once after a whole run, and then after each kill."""
    steps, rng = count_steps(arguments, watched), random.Random(0)
    yield
    while count:
        for folder in lost:
            remove(Path(folder))
        if killed(arguments, watched, steps, rng):
            count -= 1
            yield


def figures():
    found = {}
    for folder in run_folders(Path("results")):
        run = harness.Run.open(folder)
        if run.complete:
            assert harness.load_model(run).threshold == run.record.evaluations[0].threshold
        found[run.record.run] = run.record.evaluations, run.record.history
    return found


def check_each_kill(cli, points, arguments, *, record_stays=False):
    next(points)
    expected = figures()
    assert len(expected) == 1
    for _ in points:
        assert figures() in ([expected] if record_stays else [expected, {}])
        assert cli(*arguments).code == 0
        assert figures() == expected
        assert all(run.complete for run in read_runs(Path("results")))


def test_a_killed_run_ends_as_an_unbroken_one(cli, tiny_bert):
    arguments = [*TRAIN, "--backbone", tiny_bert]
    check_each_kill(cli, kills(12, arguments, "results"), arguments)


def test_a_killed_repeat_never_loses_the_record(cli):
    arguments = ["run", "--approach", "knn", *SMALL]
    cli(*arguments)
    points = kills(8, [*arguments, "--force"], "results", lost=())
    check_each_kill(cli, points, arguments, record_stays=True)


def test_a_killed_cache_write_changes_no_figure(cli, tiny_bert):
    arguments = [*TRAIN, "--backbone", tiny_bert]
    check_each_kill(cli, kills(10, arguments, ".partial", lost=("results", "cache")), arguments)


def test_a_killed_download_is_never_taken_for_whole(cli, server, tiny_bert):
    item = server.folder / "download/legal_bert_fp"
    archive = Path(shutil.make_archive(item / "bert-base-500k", "zip", tiny_bert))
    listed = {"name": archive.name, "sha1": hashlib.sha1(archive.read_bytes()).hexdigest()}
    (server.folder / "metadata").mkdir()
    (server.folder / "metadata/legal_bert_fp").write_text(json.dumps({"files": [listed]}))
    arguments = [*TRAIN, "--backbone", "legal-bert-fp"]
    points = kills(10, arguments, "-downloads", lost=("results", "cache/backbones"))
    check_each_kill(cli, points, arguments)


def finished_trials():
    if not Path("results/studies/studies.db").exists():
        return {}
    storage = optuna.storages.RDBStorage("sqlite:///results/studies/studies.db")
    trials = [t for s in storage.get_all_studies() for t in storage.get_all_trials(s._study_id)]
    storage.engine.dispose()
    ended = [t for t in trials if t.state.is_finished() and "same_as" not in t.user_attrs]
    return {trial.number: trial.value for trial in ended}


def test_a_killed_study_keeps_its_trials_and_reaches_its_size():
    arguments = ["tune", "--approach", "knn", "--trials", 3, *SMALL]
    points = kills(10, arguments, "studies")
    next(points)
    for _ in points:
        before = finished_trials()
        assert exit_code(start(arguments)[0]) == 0
        after = finished_trials()
        assert len(after) == 3
        assert before.items() <= after.items()
        assert len(figures()) == 1


def test_runs_at_once_share_cache_and_results(cli, tiny_bert):
    commands = [[*TRAIN, "--backbone", tiny_bert, "--seed", seed] for seed in (0, 0, 1)]
    processes = [start(arguments)[0] for arguments in commands]
    assert [exit_code(process) for process in processes] == [0, 0, 0]
    together = figures()
    for folder in ("results", "cache"):
        remove(Path(folder))
    assert [cli(*arguments).code for arguments in commands[1:]] == [0, 0]
    assert figures() == together
