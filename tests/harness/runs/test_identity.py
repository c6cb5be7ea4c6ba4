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
from harness.plugins.recipes import recipes_of
from harness.plugins.registry import approach_names, load_approach
from harness.reports.layout import leaderboard_tables
from harness.reports.versions import current_versions
from harness.runs.plan import is_current
from harness.runs.request import Request
from harness.system.files import digest_files
from tests.support import REPOSITORY, Names, NamesConfig, run_demo

pytestmark = pytest.mark.usefixtures("toys")

# On the demo data, with the stored backbone. If one changes, every user's runs of that recipe are
# renamed. So change one only with the recipe or the version, and use `added_setting` otherwise.
RECIPE_HASHES = {
    ("bilstm_aslcb", "bce"): "8ee4746e23",
    ("bilstm_aslcb", "cb"): "875b55543d",
    ("bilstm_aslcb", "paper"): "15bfc6cefb",
    ("bilstm_aslcb", "sequence"): "dad463daae",
    ("dual_encoder", "default"): "601e5e556d",
    ("dual_encoder", "transformer"): "238fd9ab0d",
    ("dual_encoder", "zero-shot"): "04ec583647",
    ("embedding_similarity", "default"): "e1b0768606",
    ("ensemble", "default"): "2a3892d341",
    ("knn", "default"): "b156f91abc",
    ("label_match", "default"): "37bf5c2a30",
    ("label_match", "embedding"): "401049d5e5",
    ("label_match", "tuned"): "f7dd895b14",
    ("label_tree", "default"): "b65c555ffe",
    ("llm_rerank", "default"): "d75cc6ee8d",
    ("llm_rerank", "zero-shot"): "fb1f1cb96d",
    ("pair_similarity", "paper"): "15b4e1f9a2",
    ("qa_multianswer", "demo"): "e98029dd5e",
    ("qa_multianswer", "paper"): "8d960ba992",
    ("qa_multianswer", "tuned"): "e9e5893d60",
    ("rerank", "default"): "1d5aa8aa30",
    ("rerank", "fast"): "7d739fbcd7",
    ("sequence_classifier", "baseline"): "77ba6899ba",
    ("sequence_classifier", "paper"): "b8b2ab7ce3",
    ("trans_aslcb", "cpu"): "c08559c6a7",
    ("trans_aslcb", "paper"): "75bdf19bfa",
}
REQUIRED = {
    "ensemble": {"runs": ["a", "b"]},
    "llm_rerank": {"endpoint": "http://127.0.0.1:1/v1", "model": "any"},
}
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
    return Request.of(approach, device="cpu", **options).prepare(demo).identity.hash


def test_every_shipped_recipe_keeps_its_hash(demo):
    backbone = REPOSITORY / "tests/stored/format-1/backbone"
    hashes = {
        (approach, name): hash_of(
            approach,
            demo,
            recipe=name,
            backbone=backbone if "backbone" in recipe else None,
            overrides=REQUIRED.get(approach),
        )
        for approach in set(approach_names()) - {"names", "epochs", "gated"}
        for name, recipe in recipes_of(approach).items()
    }
    assert hashes == RECIPE_HASHES


@pytest.mark.parametrize(
    ("task", "overrides", "rate"),
    [("concepts", {}, 5e-5), ("domains", {}, 1e-4), ("domains", {"learning_rate": 0.1}, 0.1)],
)
def test_a_recipe_can_differ_on_domains(task, overrides, rate, tiny_bert):
    options = {"dataset": "demo", "backbone": tiny_bert, "task": task, "overrides": overrides}
    assert Request.of("qa_multianswer", **options).prepare().plan.config.learning_rate == rate


def test_an_added_setting_renames_no_run_until_it_is_used(demo, monkeypatch):
    class LaterConfig(NamesConfig):
        margin: float = harness.added_setting(0.0, ge=0)

    def hashes(**settings):
        nested = {"candidates.tree": {"approach": "names", "config": settings}}
        return hash_of("names", demo, overrides=settings), hash_of("rerank", demo, overrides=nested)

    before, run = hashes(), run_demo(sample=9)
    monkeypatch.setattr(Names, "config_type", LaterConfig)
    assert hashes() == hashes(margin=0) == before
    assert not set(hashes(margin=0.5)) & set(before)
    assert is_current(run.record)
    assert harness.load_model(run).approach.config.margin == 0


def test_a_nested_approachs_version_counts(demo, monkeypatch, caplog):
    run = run_demo("rerank", recipe="fast", sample=40)
    assert is_current(run.record)
    monkeypatch.setattr(LabelTree, "version", "3")
    assert not is_current(run.record)
    assert hash_of("rerank", demo, recipe="fast", sample=40) != run.record.hash
    harness.load_model(run)
    assert "from version 2 of label_tree, which is now at 3" in caplog.text


def test_the_tables_know_the_version_of_each_built_in_approach():
    versions = {name: load_approach(name).version for name in approach_names()}
    assert {name: v for name, v in versions.items() if v != "1"} == current_versions()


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
    # An earlier version made a second folder.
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
    version = Request.of("lone.py:Mine", dataset="demo").prepare().plan.version
    assert version == f"1+{digest_files([Path('lone.py')])[:6]}"


def test_a_changed_data_set_cannot_keep_the_fingerprint(demo):
    fewer = demo.splits | {"train": demo.split("train", 50)}
    changed = dataclasses.replace(demo, splits=fewer)
    assert changed.fingerprint != demo.fingerprint
    renamed = dataclasses.replace(demo, name="x", splits=dict(demo.splits))
    assert renamed.fingerprint == demo.fingerprint
    renamed.splits.update(fewer)
    assert hash_of("names", renamed) == hash_of("names", changed) != hash_of("names", demo)
    assert (
        harness.Dataset("x", "concepts", demo.labels, fewer, "x").fingerprint == changed.fingerprint
    )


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


def test_a_nested_approach_keeps_its_best_epoch(install, tiny_bert, monkeypatch):
    install("outer", outer=f"{__name__}:Outer")
    falling = itertools.count(0, -1)  # Each validated epoch counts as worse than the one before.
    monkeypatch.setattr(
        "harness.neural.training._selection_metric",
        lambda metrics, _: next(falling) if "RP@5" in metrics else None,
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
    assert nested.record.config["keeps_best_epoch"]  # So no run that kept its last is reused.


def test_any_nested_approach_is_told_its_validation_metrics(install):
    install("outer", outer=f"{__name__}:Outer")
    nested = run_demo("outer", overrides={"approach": "epochs"})
    assert nested.record.approach_metrics["told"] == nested.record.metrics("validation")["RP@5"]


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
