"""A row's command names the same run."""

import shlex
from pathlib import Path

import pytest

import harness
from harness.data.export import export_splits
from harness.runs.origin import Origin
from harness.runs.request import Request
from tests.support import run_demo

pytestmark = pytest.mark.usefixtures("toys")


def check_commands(cli, results="results"):
    """Each run is found to be done, so there is no new one."""
    commands = {row["run"]: row["command"] for row in harness.leaderboard(results)}
    for run, command in commands.items():
        if results == "results" or "--results" in command:
            again = cli(*shlex.split(command)[1:], "--no-mlflow")
            assert (again.code, run in again.out) == (0, True), (command, again.err)
        assert str(Path.cwd()) not in Path(results, run, "result.json").read_text()
    return commands


@pytest.mark.slow
def test_a_tuned_rows_command_runs_also_when_its_recipe_is_gone(cli):
    tuned = harness.tune("gated", dataset="demo", sample=20, trials=2, mlflow=False)
    assert "--config results/studies/" in check_commands(cli)[tuned.run.record.run]
    tuned.recipe.unlink()
    assert "--set bonus=" in check_commands(cli)[tuned.run.record.run]


@pytest.mark.slow
def test_files_in_other_folders_are_found_and_an_edited_recipe_is_not_trusted(cli, demo):
    export_splits(demo, 20, data := Path("my data/demo").resolve())
    Path("work").mkdir()
    Path("work/mine.py").write_text("from tests.support import Names\nclass Mine(Names): ...\n")
    recipe = Path("work/recipe.yaml").resolve()
    for text in ("cost: 2\nthresholds: {open: 0.3}\nmeasure: {k: [7]}", "cost: 3"):
        recipe.write_text(text)
        run_demo("label_tree", dataset=data, config=recipe)
    run_demo("work/mine.py:Mine", dataset=data)
    assert len(check_commands(cli)) == 3


def test_a_blend_finds_its_members_in_another_results_folder(cli):
    options = {"sample": 20, "results": "other"}
    runs = [run_demo(name, **options).record.run for name in ("names", "epochs")]
    blend = run_demo("ensemble", overrides={"runs": runs}, **options)
    assert check_commands(cli, "other")[blend.record.run].endswith("--results other")


def test_a_path_that_would_be_spelled_out_from_the_root_is_not_recorded():
    Path("data").mkdir()
    request = Request(approach="knn", dataset=str(Path("data").resolve()))
    assert Origin.of(request, Path(Path.cwd().anchor, "elsewhere")).paths == {"dataset": "data"}
