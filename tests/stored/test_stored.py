"""What earlier versions stored still opens. Never change a file under format-*."""

import shutil
from pathlib import Path

import pytest

import harness
from harness.runs.record import FORMAT_VERSION
from harness.system.files import read_json
from tests.stored.make import DOCUMENT

HERE = Path(__file__).parent
MODELS = [path.parent for path in sorted(HERE.glob("format-*/*/expected.json"))]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_record_opens_whole_and_is_ranked(version):
    folder = HERE / f"format-{version}"
    stored, record = read_json(folder / "result.json"), harness.Run.open(folder).record
    assert record.model_dump(mode="json", include=set(stored)) == stored
    assert stored["run"].endswith(record.hash)
    Path("results", record.run).mkdir(parents=True)
    shutil.copy(folder / "result.json", Path("results", record.run))
    assert harness.leaderboard()[0]["metrics"]["RP@5"] == record.metrics()["RP@5"]


@pytest.mark.parametrize("folder", MODELS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_model_gives_the_scores_that_it_gave(folder, monkeypatch, chat):
    monkeypatch.chdir(folder.parent)  # Where its backbone is.
    model = harness.load_model(harness.Run(folder, harness.Run.open(".").record))
    (prediction,) = model.predict([DOCUMENT], top=None)
    expected = pytest.approx(read_json(folder / "expected.json"), abs=1e-5)
    assert {label.id: label.score for label in prediction.labels} == expected


def test_each_built_in_approach_has_a_stored_model():
    modules = (HERE.parents[1] / "approaches").glob("[a-z]*")
    assert {path.stem for path in modules} == {folder.name for folder in MODELS}


def test_a_pack_and_an_imported_run_open_whole():
    folder = HERE / "format-1-packed"
    (prediction,) = harness.load_model(folder / "model.zip").predict([DOCUMENT], top=None)
    expected = pytest.approx(read_json(folder / "scores.json"), abs=1e-5)
    assert {label.id: label.score for label in prediction.labels} == expected
    run = harness.Run.open(folder / "imported")
    stored = read_json(run.folder / "result.json")
    assert run.record.model_dump(mode="json", include=set(stored)) == stored
    assert harness.errors(run).documents.f1.mean() == pytest.approx(run.metrics["samples-F1"])
    assert harness.leaderboard(folder)[0]["imported"]
