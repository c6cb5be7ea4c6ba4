from collections import Counter
from pathlib import Path

import pytest

import harness
from harness.runs.settings import CorpusFacts
from harness.runs.tracks import check_track, track_of
from harness.store.folders import readable_runs
from harness.store.tracks import has_own_conditions, with_track
from harness.system.files import read_json
from tests.support import REPOSITORY, plan_of

pytestmark = pytest.mark.usefixtures("toys")


@pytest.mark.parametrize(
    ("approach", "options", "track"),
    [
        ("knn", {}, "defaults"),
        ("knn", {"seed": 3, "overrides": {"measure.k": [7]}}, "defaults"),
        ("knn", {"sample": 10**6}, "defaults"),  # That is all the documents.
        ("knn", {"overrides": {"neighbours": 7}}, "free"),
        ("knn", {"recipe": "tib-sid"}, "free"),
        ("knn", {"sample": 20}, "free"),
        ("knn", {"overrides": {"refit": True}}, "free"),
        ("knn", {"overrides": {"thresholds.open": 0.5}}, "free"),
        ("knn", {"overrides": {"test_each_epoch": True}}, "free"),
        ("auto", {"overrides": {"minutes": 24}}, "defaults"),
        ("auto", {"overrides": {"members.knn": None}}, "free"),
    ],
)
def test_only_the_default_recipe_on_all_the_data_is_in_the_defaults_track(approach, options, track):
    assert plan_of(approach, **options).track == track


def test_a_file_is_judged_by_its_settings_and_not_by_its_name():
    Path("default.yaml").write_text("default: true\nneighbours: 7")
    Path("mine.yaml").write_text("description: Nothing is changed")
    assert plan_of("knn", config="default.yaml").track == "free"
    assert plan_of("knn", config="mine.yaml").track == "defaults"


@pytest.mark.parametrize("key", ["track", "tuning"])
def test_a_track_cannot_be_set(key):
    with pytest.raises(harness.HarnessError, match=f"unknown key '{key}'"):
        plan_of("knn", overrides={key: "tuned"})


def test_another_backbone_is_free(tiny_bert):
    assert plan_of("embedding_similarity", backbone=str(tiny_bert)).track == "free"


@pytest.mark.slow
def test_a_record_holds_its_track_and_a_false_one_is_found():
    run = harness.run("knn", dataset="demo", mlflow=False)
    assert read_json(run.folder / "result.json")["track"] == "defaults"
    assert check_track(run.record) == []
    for change in (
        {"config": run.record.config | {"neighbours": 7}},
        {"refit": True},
        {"track": "tuned"},
    ):
        with pytest.raises(harness.HarnessError, match="claims the track"):
            check_track(run.record.model_copy(update=change))
    (unchecked,) = check_track(run.record.model_copy(update={"approach": "theirs.py:Theirs"}))
    assert "not compared" in unchecked


def test_an_earlier_record_gets_its_track_from_how_it_was_made():
    earlier = {
        "approach": "dual_encoder",
        "recipe": "default",
        "overrides": {},
        "backbone": "multilingual-minilm",
        "sample": {"train": "full"},
        "split_sizes": {"train": 9},
    }
    zero_shot = {"recipe": "zero-shot", "backbone": "minilm-l6"}
    for change in ({}, zero_shot | {"split_sizes": {"train": 0}}):
        assert with_track(earlier | change)["track"] == "defaults"
    for change in (
        zero_shot,
        {"recipe": "earlier-default"},
        {"recipe": "file:default.yaml"},
        {"overrides": {"epochs": 1}},
        {"backbone": "bert-base"},
        {"sample": {"train": 5}},
        {"members": ["a"]},
        {"imported": {"file": "a"}},
    ):
        assert with_track(earlier | change)["track"] == "free"


def test_no_committed_run_of_a_recipe_found_by_hand_is_in_the_defaults_track():
    records = [run.record for run in readable_runs(REPOSITORY / "results")]
    recipes = Counter(record.recipe for record in records if record.track == "defaults")
    assert recipes.keys() <= {"default", "zero-shot"}
    assert recipes["default"] > 10


@pytest.mark.parametrize("can_train", [True, False])
def test_a_run_is_free_if_its_default_recipe_needs_the_users_values(can_train, tiny_bert):
    given = {"endpoint": "http://127.0.0.1:1/v1", "model": "any", "sample": "full"}
    plan = plan_of("llm_rerank", recipe="zero-shot", backbone=tiny_bert, overrides=given)
    run, corpus = plan.identity.model_dump(mode="json"), CorpusFacts.of(plan.data)
    assert not has_own_conditions(run)
    assert track_of("llm_rerank", run, None, corpus, can_train) == "free"
