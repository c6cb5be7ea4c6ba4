import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import harness
from harness import HarnessError
from harness.evaluation.score_store import ScoreStore
from tests.support import Names, run_demo

pytestmark = pytest.mark.usefixtures("toys")


def test_a_run_leaves_a_whole_folder(demo):
    run = run_demo()
    assert harness.Run.open(run.record.hash) == run
    views = {(e.split, e.sample, e.documents) for e in run.record.evaluations}
    assert views == {("validation", "full", 150), ("test", "full", 150), ("test", "z95", 109)}
    assert run.statistics()["open/hits"][:, 0].mean() == run.metrics["P@1"]
    assert run.statistics()["ids"].tolist() == demo.splits["test"].ids
    assert [len(batch) for batch in ScoreStore(run.folder / "scores/test")] == [64, 64, 22]
    assert str(Path.cwd()) not in (run.folder / "result.json").read_text()


def test_a_full_run_is_scored_on_the_same_z95_documents_as_a_sampled_one():
    full, sampled = run_demo(), run_demo(overrides={"sample.test": "z95"})
    common = [e for e in full.record.evaluations if e.sample == "z95"]
    assert common == [e for e in sampled.record.evaluations if e.split == "test"]


@pytest.mark.slow
def test_thresholds_come_from_validation_alone(demo):
    test = demo.splits["test"]
    scrambled = harness.Split(test.documents, test.gold[::-1])
    other = harness.Dataset("x", "concepts", demo.labels, demo.splits | {"test": scrambled})
    first, second = run_demo(), run_demo(dataset=other)
    assert first.metrics["RP@5"] > second.metrics["RP@5"]
    thresholds = [[e.threshold for e in run.record.evaluations] for run in (first, second)]
    assert thresholds[0] == thresholds[1]
    assert run_demo(overrides={"thresholds.open": 9}).metrics["micro-F1"] == 0


@pytest.mark.slow
def test_an_approach_is_told_validation_figures_only():
    record = run_demo("epochs", overrides={"test_each_epoch": True}).record
    last = record.history[-1]
    assert (last["epoch"], last["train_loss"]) == (2, 0.25)
    assert record.approach_metrics["told"] == last["validation/RP@5"] != last["test/RP@5"]
    assert "test/RP@5" not in run_demo("epochs").record.history[-1]


@pytest.mark.slow
def test_only_a_complete_run_is_skipped(caplog):
    first = run_demo()
    assert run_demo().record == first.record
    assert run_demo(force=True).record.finished > first.record.finished
    shutil.rmtree(first.folder / "model")
    with pytest.raises(HarnessError, match="has a record but no model"):
        harness.load_model(first)
    assert run_demo().complete
    assert "Every test metric is the same" in caplog.text


def test_a_repeat_says_how_it_differs_from_the_committed_record(caplog, monkeypatch):
    shutil.rmtree(run_demo().folder / "scores")
    monkeypatch.setattr(Names, "score", lambda self, documents: np.ones((len(documents), 48)))
    run_demo()
    assert "test metrics differ" in caplog.text
    assert "RP@5" in caplog.text


def test_a_failed_repeat_loses_nothing(monkeypatch):
    first = run_demo()
    monkeypatch.setattr(Names, "score", lambda *_: np.ones((1, 1)))
    with pytest.raises(HarnessError, match="shape"):
        run_demo(force=True)
    assert harness.Run.open(first.folder) == first
    assert first.complete
    assert not list(Path("results").glob(".partial*"))


@pytest.mark.slow
def test_whatever_affects_results_makes_another_run(monkeypatch):
    changes = [{}, {"seed": 1}, {"sample": 50}, {"task": "domains"}, {"overrides": {"bonus": 2}}]
    hashes = {run_demo(**change).record.hash for change in changes}
    monkeypatch.setattr(Names, "info", harness.ApproachInfo(version="2"))
    assert len(hashes | {run_demo().record.hash}) == len(changes) + 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"overrides": {"bonis": 1}}, "unknown key 'bonis' .did you mean 'bonus'"),
        ({"overrides": {"bonus": "much"}}, "bonus: Input should be a valid number"),
        ({"config": "other.yaml"}, "unknown key 'epochs'"),
        ({"config": "twice.yaml"}, "line 2 is not valid YAML.*duplicate"),
        ({"config": "absent.yaml"}, "Cannot read absent.yaml"),
        ({"recipe": "defualt"}, "Did you mean 'default'"),
        ({"sample": "0"}, "z95, full or a positive number"),
        ({"backbone": "minilm-l6"}, "uses no backbone"),
        ({"overrides": {"backbone": "bert-base"}}, "with --backbone"),
        ({"device": "gpu"}, "Cannot use the device 'gpu'"),
    ],
)
def test_mistakes_are_named_before_any_data_loads(options, message):
    Path("other.yaml").write_text("epochs: 6\n")
    Path("twice.yaml").write_text("bonus: 1\nbonus: 2\n")
    with pytest.raises(HarnessError, match=message):
        harness.run("names", dataset="eurlex57k", **options)


def test_a_model_ignores_the_order_of_its_label_file(demo):
    run, documents = run_demo(), demo.splits["test"].documents
    before = list(harness.load_model(run).predict(documents))
    labels = json.loads((path := run.folder / "model/labels.json").read_text())
    labels["ids"].reverse()
    labels["thesaurus"]["terms"].reverse()
    path.write_text(json.dumps(labels))
    assert list(harness.load_model(run).predict(documents)) == before


def test_a_damaged_model_and_a_newer_record_are_named():
    run = run_demo()
    (run.folder / "model/approach/prior.npy").write_bytes(b"")
    with pytest.raises(HarnessError, match="is damaged"):
        harness.load_model(run)
    (run.folder / "result.json").write_text('{"format_version": 99}')
    with pytest.raises(HarnessError, match="Upgrade xmc-harness"):
        run_demo()


def test_a_change_that_the_sample_option_overrides_is_not_shown():
    record = run_demo(sample=60, overrides={"sample.train": 10, "bonus": 2}).record
    assert (record.train_documents, record.overrides) == (60, {"bonus": 2})


def test_another_version_of_an_approach_is_pointed_out(monkeypatch, caplog):
    run = run_demo()
    monkeypatch.setattr(Names, "info", harness.ApproachInfo(version="2"))
    harness.load_model(run)
    assert "from version 1 of names" in caplog.text


def test_a_figure_that_is_not_finite_is_refused_at_once(demo):
    with pytest.raises(HarnessError, match="loss = nan"):
        harness.Context(demo.labels).end_epoch(loss=float("nan"))
