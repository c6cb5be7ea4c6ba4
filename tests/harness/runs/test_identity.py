"""Two runs have one hash exactly when the same code computes the same thing on the same data."""

import dataclasses
import importlib
import itertools
import shutil
import sys
from pathlib import Path

import pytest

import harness
from approaches.label_tree import LabelTree
from harness.plugins.registry import approach_names, built_in_version, load_approach
from harness.reports.leaderboard import leaderboard_tables
from harness.runs.settings import is_current
from harness.system.files import digest_files
from tests.support import TOY_PLUGINS, Names, NamesConfig, plan_of, run_demo

pytestmark = pytest.mark.usefixtures("toys")

PLUGIN = """
import harness
import numpy as np
from {helper} import weight

class Mine(harness.Approach):
    def fit(self, train, validation): pass
    def score(self, documents):
        return np.tile(weight() * np.arange(len(self.labels)), (len(documents), 1))
    def save(self, folder): pass
    def load(self, folder): pass
"""


def hash_of(approach, demo, **options):
    return plan_of(approach, demo, device="cpu", **options).identity.identity_digest


@pytest.mark.parametrize(
    ("task", "overrides", "rate"),
    [("concepts", {}, 5e-5), ("domains", {}, 1e-4), ("domains", {"learning_rate": 0.1}, 0.1)],
)
def test_a_recipe_can_differ_on_domains(task, overrides, rate, tiny_bert):
    options = {"dataset": "demo", "backbone": tiny_bert, "task": task, "overrides": overrides}
    assert plan_of("qa_multianswer", **options).settings.config.learning_rate == rate


def test_a_changed_default_makes_another_run_and_the_old_model_keeps_its_value(monkeypatch):
    class LaterConfig(NamesConfig):
        bonus: float = 3

    earlier = run_demo(sample=9)
    monkeypatch.setattr(Names, "config_type", LaterConfig)
    assert not is_current(earlier.record)
    assert harness.load_model(earlier).approach.config.bonus == 1
    assert run_demo(sample=9, overrides={"bonus": 1}) == earlier
    later = run_demo(sample=9)
    assert later.record.config == {"bonus": 3}
    recipes = {row[2] for row in leaderboard_tables(Path("results"))[0].rows}
    assert recipes == {f"default (the settings of {run.record.hash})" for run in (earlier, later)}


def test_a_run_is_found_in_a_folder_of_any_name():
    run = run_demo(sample=9)
    moved = run.folder.rename("results/kept")
    assert run_demo(sample=9) == harness.Run(moved, run.record)


def test_a_skipped_run_names_the_commit_that_made_it(caplog, monkeypatch):
    caplog.set_level("INFO", "harness")
    for module in ("execution", "runner"):
        monkeypatch.setattr(f"harness.runs.{module}.source_commit", lambda: "a" * 40)
    run_demo(sample=9), run_demo(sample=9)
    assert "already done, by commit aaaaaaa of release 0.1.0. --force" in caplog.text
    monkeypatch.setattr("harness.runs.runner.source_commit", lambda: "b" * 40 + "-dirty")
    run_demo(sample=9)
    assert "This is commit bbbbbbb-dirty, so the run may be out of date" in caplog.text


@pytest.mark.parametrize(
    ("opened", "declared"),
    [
        ('Path(__file__).with_name("weight.txt")', "()"),
        ('next(Path("work").glob("w*.txt"))', '("w*.txt",)'),
    ],
)
def test_a_changed_data_file_makes_another_run(opened, declared):
    source = PLUGIN.replace("from {helper} import weight", "from pathlib import Path")
    source += f"    info = harness.ApproachInfo(files={declared})\n"
    Path("work").mkdir()
    Path("work/cues.py").write_text(f"{source}def weight(): return int({opened}.read_text())")
    runs = []
    for weight in ("1", "1", "-1"):
        Path("work/weight.txt").write_text(weight)
        Path("work/notes.md").write_text(str(len(runs)))
        runs.append(run_demo("work/cues.py:Mine", sample=30))
    assert runs[0] == runs[1]
    assert runs[0].record.hash != runs[2].record.hash
    assert runs[0].metrics["RP@5"] != runs[2].metrics["RP@5"]


def test_a_declared_file_must_exist():
    Path("lone.py").write_text(
        PLUGIN.format(helper="os").replace("weight\n", "sep\n", 1)
        + '    info = harness.ApproachInfo(files=["x.txt"])'
    )
    with pytest.raises(
        harness.HarnessError, match=r"declares the files 'x\.txt', and there are none"
    ):
        run_demo("lone.py:Mine")


@pytest.mark.slow
def test_a_blend_is_made_anew_when_a_member_gives_other_results(monkeypatch):
    members = [run_demo(overrides={"bonus": bonus}, sample=30).record.run for bonus in (0, 1e-3)]
    blend = {"overrides": {"runs": members}, "sample": 30}
    first = run_demo("ensemble", **blend)
    run_demo(overrides={"bonus": 0}, sample=30, force=True)
    assert run_demo("ensemble", **blend) == first

    score = Names.score
    monkeypatch.setattr(
        Names, "score", lambda self, batch: score(self, batch) * 1e3 - 1e3 * self.prior
    )
    run_demo(overrides={"bonus": 1e-3}, sample=30, force=True)
    second = run_demo("ensemble", **blend)
    assert second.record.hash != first.record.hash
    assert second.metrics["RP@5"] > first.metrics["RP@5"] + 0.2
    assert {row["run"] for row in harness.leaderboard(approaches="ensemble")} == {second.record.run}


def test_a_run_that_opens_another_which_its_settings_do_not_name_is_never_skipped(monkeypatch):
    other, fit = run_demo("knn", sample=9), Names.fit

    def fit_on_other(self, train, validation):
        self.context.finished_run(other.record.run)
        fit(self, train, validation)

    monkeypatch.setattr(Names, "fit", fit_on_other)
    assert run_demo(sample=9).record.finished < run_demo(sample=9).record.finished


@pytest.mark.slow
def test_a_nested_approachs_version_counts(demo, monkeypatch, caplog):
    run = run_demo("rerank", recipe="fast", sample=40)
    assert is_current(run.record)
    monkeypatch.setattr(LabelTree, "info", LabelTree.info.model_copy(update={"version": "3"}))
    assert not is_current(run.record)
    assert hash_of("rerank", demo, recipe="fast", sample=40) != run.record.hash
    harness.load_model(run)
    assert "from version 2 of label_tree, which is now at 3" in caplog.text


def test_the_tables_know_the_version_of_each_built_in_approach():
    for name in approach_names():
        declared = None if name in TOY_PLUGINS else load_approach(name).info.version
        assert built_in_version(name) == declared


def test_the_same_settings_under_another_name_are_the_same_run():
    for name in ("tuned.yaml", "copy.yaml"):
        Path(name).write_text("bonus: 2")
    first = run_demo(overrides={"bonus": 2}, sample=9)
    assert run_demo(config="tuned.yaml", sample=9) == first
    again = run_demo(config="copy.yaml", sample=9, force=True)
    assert (again.folder, again.record.recipe) == (first.folder, "default")
    Path("suite.yaml").write_text(
        "runs: [{approach: names, dataset: demo, sample: 9, config: copy.yaml}]"
    )
    assert [outcome.status for outcome in harness.bench("suite.yaml")] == ["done"]
    shutil.copytree(first.folder, f"results/names-file_copy_yaml-demo-concepts-{first.record.hash}")
    assert harness.Run.open(first.record.hash).record == again.record
    assert [row["seeds"] for row in harness.leaderboard()] == [1, 1]


@pytest.mark.parametrize("installed", [False, True])
def test_an_edit_of_a_helper_module_makes_another_run(installed, install, monkeypatch):
    folder = install("mine", mine="my_plugin:Mine") if installed else Path("work")
    (folder / "my_helpers").mkdir(parents=True)
    (folder / "my_plugin.py").write_text(PLUGIN.format(helper="my_helpers.outer"))
    (folder / "my_helpers/outer.py").write_text(
        "def weight():\n    from . import inner\n    return inner.WEIGHT"
    )
    runs = []
    for number, weight in enumerate(("+1", "+1", "-1")):
        (folder / "my_helpers/inner.py").write_text(f"WEIGHT = {weight}")
        (folder / "unused.py").write_text(f"NUMBER = {number}")
        if installed:  # An installed plugin is imported once, so this stands for a new process.
            monkeypatch.setattr(sys, "dont_write_bytecode", True)
            for name in [name for name in sys.modules if name.startswith("my_")]:
                del sys.modules[name]
        name = "mine" if installed else "work/my_plugin.py:Mine"
        runs.append(run_demo(name, sample=30, seed=int(weight == "-1")))
    for name in [name for name in sys.modules if name.startswith("my_")]:
        del sys.modules[name]
    assert runs[0] == runs[1]
    assert runs[0].record.approach_version != runs[2].record.approach_version
    assert runs[0].metrics["RP@5"] != runs[2].metrics["RP@5"]
    rows = leaderboard_tables(Path("results"))[0].rows
    assert [row[2].count("(version 1+") for row in rows] == [1, 1]


def test_two_plugins_may_have_helpers_of_the_same_name():
    metrics = []
    for weight in (1, -1):
        (folder := Path(f"work{weight}")).mkdir()
        (folder / "plugin.py").write_text(PLUGIN.format(helper="same_name"))
        (folder / "same_name.py").write_text(f"def weight(): return {weight}")
        metrics.append(run_demo(f"{folder}/plugin.py:Mine", sample=30).metrics["RP@5"])
    assert metrics[0] != metrics[1]


def test_no_module_that_was_imported_before_an_edit_is_used(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    Path("one.py").write_text(PLUGIN.format(helper="middle_module"))
    Path("two.py").write_text(PLUGIN.format(helper="base_module"))
    Path("middle_module.py").write_text("from base_module import weight")
    Path("base_module.py").write_text("def weight(): return 1")
    importlib.import_module("middle_module")  # As a user of a notebook would.
    for weight, order in ((2, ["one"]), (3, ["two", "one"])):
        Path("base_module.py").write_text(f"def weight(): return {weight}")
        for name in order:
            assert load_approach(f"{name}.py:Mine").score.__globals__["weight"]() == weight


def test_a_plugin_without_helpers_keeps_its_released_version():
    Path("lone.py").write_text(PLUGIN.replace("from {helper} import weight", "weight = int"))
    version = plan_of("lone.py:Mine").code.version
    assert version == f"1+{digest_files([Path('lone.py')])[:6]}"


def test_a_changed_data_set_cannot_keep_the_fingerprint(demo):
    fewer = demo.splits | {"train": demo.split("train", 50)}
    changed = dataclasses.replace(demo, splits=fewer)
    assert changed.fingerprint != demo.fingerprint
    renamed = dataclasses.replace(demo, name="x", splits=dict(demo.splits))
    assert renamed.fingerprint == demo.fingerprint
    renamed.splits.update(fewer)
    assert hash_of("names", renamed) == hash_of("names", changed) != hash_of("names", demo)
    assert harness.Dataset("x", "concepts", demo.labels, fewer).fingerprint == changed.fingerprint


class Outer(harness.Approach[harness.Part]):
    """Scores as the approach inside it does."""

    @classmethod
    def uses_backbone(cls, config):
        return config.uses_backbone()

    def fit(self, train, validation):
        self.inner = self.config.create(self.context)
        self.inner.fit(train, validation)

    def score(self, documents):
        return self.inner.score(documents)

    def save(self, folder):
        self.inner.save(folder)

    def load(self, folder):
        raise NotImplementedError


@pytest.mark.slow
def test_a_nested_approach_keeps_its_best_epoch(install, tiny_bert, monkeypatch):
    install("outer", outer=f"{__name__}:Outer")
    falling = itertools.count(0, -1)  # Each validated epoch counts as worse than the one before.
    monkeypatch.setattr(
        "harness.neural.training._selection_metric",
        lambda metrics, *_: next(falling) if "RP@5" in metrics else None,
    )
    settings = {"epochs": 3, "units": 4, "warmup_share": 0, "keep": "best", "validate_every": 1}
    options = {"backbone": tiny_bert, "sample": 8}
    alone = run_demo("bilstm_aslcb", overrides=settings, **options)
    assert alone.record.approach_metrics["best_epoch"] == 1
    config = {"approach": "bilstm_aslcb", "config": alone.record.config}
    nested = run_demo("outer", overrides=config, **options)
    weights = [run.folder / "model/approach/network.safetensors" for run in (alone, nested)]
    assert weights[0].read_bytes() == weights[1].read_bytes()
    assert (nested.record.history, nested.record.approach_metrics) == ([], {})


def test_any_nested_approach_is_told_its_validation_metrics(install):
    install("outer", outer=f"{__name__}:Outer")
    nested = run_demo("outer", overrides={"approach": "epochs"})
    assert nested.record.approach_metrics["told"] == nested.record.metrics("validation")["RP@5"]


@pytest.mark.slow
def test_a_copy_of_a_backbone_does_not_take_over_the_originals_record(tiny_bert):
    shutil.copytree(tiny_bert, "copy")
    runs = [run_demo("embedding_similarity", backbone=b, sample=4) for b in (tiny_bert, "copy")]
    assert [run.record.backbone for run in runs] == ["folder:tiny-bert", "folder:copy"]
    assert len(leaderboard_tables(Path("results"))[0].rows) == 1


def test_other_code_finds_no_cached_value(demo):
    def cached(version, value):
        context = harness.Context(demo.labels, cache=Path("cache"), approach_version=version)
        return context.cached("x", 0, lambda: value, lambda v, p: p.write_text(v), Path.read_text)

    assert [cached("1+a", "old"), cached("1+a", "new"), cached("1+b", "new")] == [
        "old",
        "old",
        "new",
    ]
