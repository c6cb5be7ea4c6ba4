import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import harness
from tests import forks
from tests.support import Names, run_demo

IN_A_FILE = """from __future__ import annotations
import harness
from tests.support import Names

class MineConfig(harness.Config):
    bonus: float = {bonus}
    fields: tuple[harness.TextField, ...] = ()

class Mine(Names, harness.Approach[MineConfig]):
    pass
"""


@pytest.mark.slow
def test_a_scaffolded_plugin_installs_and_gets_a_row(cli, monkeypatch):
    assert cli("plugin", "new", "my-method").code == 0
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--target", "site", "./my-method"], check=True)
    monkeypatch.syspath_prepend(Path("site").resolve())
    assert "my-method" in cli("list", "approaches").out
    assert cli("plugin", "check", "my-method").out.count(" ok") == 6
    for verb in (["run"], ["tune", "--trials=3", "--no-run"]):
        assert cli(*verb, "--approach=my-method", "--dataset=demo", "--no-mlflow").code == 0
    assert json.loads(cli("leaderboard", "--format=json").out)[0]["approach"] == "my-method"
    with forks.module("pytest", "-q", "my-method") as own_tests:
        assert forks.exit_code(own_tests) == 0


@pytest.mark.parametrize(
    ("name", "cause"), [("../x", "a-z"), ("knn", "already"), ("taken", "exists")]
)
def test_a_bad_name_writes_nothing(cli, name, cause):
    Path("taken").mkdir()
    assert cause in cli("plugin", "new", name).err
    assert [path.name for path in Path().rglob("*")] == ["taken"]


@pytest.mark.slow
def test_an_approach_in_a_file_runs_anew_after_an_edit_and_is_never_loaded_unasked(cli):
    path, runs = Path("work/mine.py"), []
    path.parent.mkdir()
    for extra in ("", "    documents_per_batch = 7\n"):
        path.write_text(IN_A_FILE.format(bonus=2) + extra)
        runs.append(run_demo(f"{path.resolve()}:Mine"))
    assert runs[0].folder != runs[1].folder
    assert (runs[1].record.approach, runs[1].record.config["bonus"]) == ("mine.py:Mine", 2)
    command = ["predict", runs[1].folder, "--title", "On wine"]
    assert "Pass --approach PATH/mine.py:Mine" in cli(*command).err
    assert "wine" in cli(*command, "--approach", "work/mine.py:Mine").out
    for name, cause in {
        "work/mine.py": "Name the class",
        "work/mine.py:No": "no attribute 'No'",
    }.items():
        assert cause in cli("run", "--approach", name).err


SCORE, FIT = Names.score, Names.fit
SPARSE = ["knn", "label_match", "label_tree", "rerank"]


def unseeded_fit(self, train, validation):
    FIT(self, train, validation)
    self.prior = self.prior + np.random.default_rng().random(len(self.prior))


@pytest.mark.parametrize(
    ("method", "broken", "check", "cause"),
    [
        (
            "fit",
            lambda *_: 1 / 0,
            "Fits",
            "ZeroDivisionError('division by zero'), in test_plugins.py",
        ),
        ("score", lambda self, found: SCORE(self, found)[:, 1:], "Gives finite", "shape"),
        ("score", lambda self, found: SCORE(self, found) * np.nan, "Gives finite", "NaN"),
        ("score", lambda self, found: SCORE(self, found) / len(found), "Is independent", "others"),
        ("score", lambda self, f: SCORE(self, sorted(f, key=str)), "Is independent", "order"),
        ("fit", unseeded_fit, "Gives the same", "context.seed"),
        ("load", lambda self, _: setattr(self, "prior", 0), "Saves", "other scores"),
    ],
)
def test_each_breach_of_the_contract_is_named(toys, monkeypatch, method, broken, check, cause):
    monkeypatch.setattr(Names, method, broken)
    (failed,) = (found for found in harness.check_approach("names") if found.fault)
    assert failed.name.startswith(check)
    assert cause in failed.fault


@pytest.mark.slow
@pytest.mark.parametrize(
    "approach",
    [*SPARSE, "qa_multianswer", "bilstm_aslcb", "trans_aslcb", "sequence_classifier"],
)
def test_the_built_in_approaches_keep_the_contract(approach, tiny_bert):
    options = {"backbone": tiny_bert, "overrides": {"epochs": 1}} if approach not in SPARSE else {}
    if approach == "rerank":
        short = {f"candidates.encoder.config.{key}": 2 for key in ("epochs", "min_batches")}
        options = {"backbone": tiny_bert, "overrides": short | {"boosting.trees": 20, "folds": 2}}
    assert [found for found in harness.check_approach(approach, **options) if found.fault] == []


def test_a_check_gives_epochs_their_validation_figures(toys, monkeypatch):
    def fit(self, *splits):
        FIT(self, *splits)
        assert self.context.end_epoch(train_loss=1)["RP@5"] > 0.5

    monkeypatch.setattr(Names, "fit", fit)
    assert not any(found.fault for found in harness.check_approach("names"))
