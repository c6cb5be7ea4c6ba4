"""What earlier versions stored still opens. Never change a file under format-*."""

import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import pytest

import harness
from harness.plugins.recipes import parse_overrides
from harness.plugins.registry import approach_names
from harness.reports.tables.commands import command_of
from harness.runs.settings import follows_recipe, is_current
from harness.store.added_settings import with_added_settings
from harness.store.folders import run_folders
from harness.store.format_1.records import hash_in_format_1, migrate_record
from harness.store.records import Identity, RunRecord
from harness.store.versions import FORMAT_VERSION
from harness.system.files import read_json, write_json
from tests.stored.make import HERE, OPTIONS, scores_of
from tests.support import REPOSITORY, marks_for

MODELS = [path.parent for path in sorted(HERE.glob("format-*/*/expected.json"))]
RECORDS = [path.parent for path in sorted(HERE.glob("format-*/**/result.json"))]
COMMITTED = run_folders(REPOSITORY / "results")
# All else that a record of format 1 holds is the same in format 2.
MIGRATED = {"format_version", "config", "recipe", "language", "general_defaults"}


def name_of(path):
    return f"{path.parent.name}-{path.name}"


def without_choices(evaluations):
    return [{key: value for key, value in own.items() if key != "choices"} for own in evaluations]


def test_every_record_opens_whole():
    for folder in [*RECORDS, *COMMITTED]:
        stored, record = read_json(folder / "result.json"), harness.Run.open(folder).record
        opened = record.model_dump(mode="json")
        assert without_choices(opened.pop("evaluations")) == without_choices(stored["evaluations"])
        same = stored.keys() & opened.keys()
        if stored["format_version"] == 1:
            same -= MIGRATED
        else:
            stored = with_added_settings(stored)
        assert {key: opened[key] for key in same} == {key: stored[key] for key in same}
        if isinstance(record, RunRecord):
            assert stored.keys() - opened.keys() <= {"evaluations", "checksum", "general_defaults"}


def test_a_migration_loses_no_setting():
    """The hash of format 1 covers every setting, and can be computed again from the new record."""
    for folder in [*RECORDS, *COMMITTED]:
        record = harness.Run.open(folder).record
        if record.imported or read_json(folder / "result.json")["format_version"] > 1:
            continue
        if (record.approach, record.approach_version) != ("label_tree", "1"):  # It had no beam.
            identity = record.model_dump(mode="json", include=set(Identity.model_fields))
            assert hash_in_format_1(identity) == record.hash, folder


def test_the_recipe_of_each_committed_run_still_gives_its_settings():
    records = [harness.Run.open(folder).record for folder in COMMITTED]
    assert [r.run for r in records if isinstance(r, RunRecord) and not is_current(r)] == []


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_record_is_ranked(version):
    record = harness.Run.open(HERE / f"format-{version}").record
    Path("results", record.run).mkdir(parents=True)
    shutil.copy(HERE / f"format-{version}/result.json", Path("results", record.run))
    assert harness.leaderboard()[0]["metrics"]["RP@5"] == record.metrics()["RP@5"]


def test_a_run_of_an_earlier_default_says_so_and_its_command_gives_its_settings():
    (folder,) = [own for own in COMMITTED if own.name.endswith("-esco-tech-concepts-7e494b7dec")]
    assert harness.Run.open(folder).record.recipe == "zero-shot"
    (tuned,) = run_folders(HERE / "format-1-study/tuned")
    stored = read_json(tuned / "result.json") | {"recipe": "default"}
    record = RunRecord.model_validate(migrate_record(stored))
    assert record.recipe == "earlier-default"
    words = shlex.split(command_of(record))
    overrides = parse_overrides(value for flag, value in pairwise(words) if flag == "--set")
    assert "--recipe" not in words
    assert follows_recipe(record, "default", overrides)


def test_a_later_format_is_refused():
    Path("run").mkdir()
    write_json(Path("run/result.json"), {"format_version": FORMAT_VERSION + 1})
    with pytest.raises(harness.HarnessError, match="Upgrade xmc-harness"):
        harness.Run.open("run")


@pytest.mark.usefixtures("environments")
@pytest.mark.parametrize(
    "folder", [pytest.param(path, marks=marks_for(path.name)) for path in MODELS], ids=name_of
)
def test_a_model_gives_the_scores_that_it_gave(folder, monkeypatch, chat):
    monkeypatch.chdir(folder.parent)  # Where its backbone is.
    expected = pytest.approx(read_json(folder / "expected.json"), abs=1e-5)
    assert scores_of(harness.load_model(folder)) == expected


def test_each_built_in_approach_has_a_stored_model():
    latest = {folder.name for folder in MODELS if folder.parent.name == f"format-{FORMAT_VERSION}"}
    assert set(approach_names()) == latest


@pytest.mark.parametrize("name", ["format-1-packed", "format-2"])
def test_a_pack_and_an_imported_run_open_whole(name):
    expected = pytest.approx(read_json(HERE / name / "scores.json"), abs=1e-5)
    assert scores_of(harness.load_model(HERE / name / "model.zip")) == expected
    run = harness.Run.open(shutil.copytree(HERE / name / "imported", "results/imported"))
    assert harness.errors(run).documents.f1.mean() == pytest.approx(run.metrics["samples-F1"])
    assert harness.leaderboard()[0]["imported"]


@pytest.mark.parametrize("file", sorted(HERE.glob("format-*/bundle.zip")), ids=name_of)
def test_a_bundle_still_verifies_and_gives_rows(file):
    verified = harness.verify(file, add=True)
    assert [own.record.approach for own in verified] == ["label_tree", "knn", "Peer"]
    assert "RP@7" in verified[1].record.metrics()
    assert {row["approach"] for row in harness.leaderboard()} == {"label_tree", "knn", "Peer"}


# The defaults of knn that each study was made with.
EARLIER_KNN = """
neighbours: 30
power: 4
features: [{{fields: [content], {}}}, {{fields: [title], weight: 0.8, min_documents: 2}}]
text_analysis: {}
"""


@pytest.mark.parametrize(
    ("name", "limit", "analysis"),
    [
        (
            "format-1-study",
            "max_documents: 4000",
            "{tokens: alphanumeric, stemmer: english-plurals}",
        ),
        ("format-2", "", "null"),
    ],
)
def test_a_study_goes_on_and_its_run_is_done(name, limit, analysis):
    (config := Path("earlier.yaml")).write_text(EARLIER_KNN.format(limit, analysis))
    shutil.copytree(HERE / name / "tuned", "results")
    (folder,), (written,) = run_folders(Path("results")), Path("results/studies").glob("*.yaml")
    stored = harness.Run.open(folder)
    tuned = harness.tune("knn", config=config, trials=3, mlflow=False, **OPTIONS)
    assert (tuned.name, tuned.run.record) == (written.stem, stored.record)
    assert stored.scores().matrix.shape == (24, 48)
    longer = harness.tune("knn", config=config, trials=4, mlflow=False, final_run=False, **OPTIONS)
    assert longer.trials[:3] == tuned.trials
    assert len(longer.trials) == 4


def test_a_plugins_model_keeps_the_text_analysis_that_format_1_did_not_name():
    shutil.copy(HERE / "format-1-study/plurals.py.txt", "plurals.py")
    model = harness.load_model(HERE / "format-1-study/plugin", approach="plurals.py:Plurals")
    (prediction,) = model.predict([harness.Document("1", "Wines, sugars", "Loans")], top=None)
    expected = pytest.approx(read_json(HERE / "format-1-study/plugin/scores.json"), abs=1e-5)
    assert {label.id: label.score for label in prediction.labels} == expected
