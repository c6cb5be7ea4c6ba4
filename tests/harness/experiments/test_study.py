from contextlib import ExitStack
from pathlib import Path

import pytest

import harness
from harness.experiments.tuning.space import search_space
from harness.plugins.recipes import read_recipe
from harness.plugins.registry import approach_names
from tests import forks
from tests.support import Gated, Names, diary_of, plan_of

pytestmark = pytest.mark.usefixtures("toys")
BUILT_IN = approach_names()
UNTRAINED = {"auto", "ensemble", "embedding_similarity", "llm_rerank"}


def tune(approach="gated", **options):
    return harness.tune(
        approach, **{"dataset": "demo", "mlflow": False, "final_run": False} | options
    )


def states(tuned):
    return [trial.state.name for trial in tuned.trials]


@pytest.mark.parametrize("approach", sorted(set(BUILT_IN) - UNTRAINED))
def test_every_trainable_built_in_has_a_space_that_it_accepts(approach, tiny_bert):
    neural = "backbone" in read_recipe(approach, None, None)[1]
    assert len(search_space(plan_of(approach, backbone=str(tiny_bert) if neural else None))) > 1


@pytest.mark.slow
def test_the_best_trial_becomes_a_recipe_and_only_its_run_sees_the_test_split(
    demo, monkeypatch, cli
):
    scored, score = [], Names.score
    monkeypatch.setattr(
        Names, "score", lambda self, found: scored.extend(found) or score(self, found)
    )
    Path("weak.yaml").write_text("bonus: 0\ntest_each_epoch: true")
    tuned = tune(config="weak.yaml", trials=6, sample=80)
    assert set(scored) == set(demo.split("validation", 80).documents)
    assert tuned.best == max(trial.value for trial in tuned.trials) > tuned.baseline + 0.1

    options = ["--dataset=demo", "--config=weak.yaml", "--sample=80", "--trials=6", "--no-mlflow"]
    assert "6 complete" in cli("tune", "--approach=gated", *options).out
    (run,) = {harness.Run.open(row["run"]).folder for row in harness.leaderboard()}
    record = harness.Run.open(run).record
    assert record.metrics("validation")["RP@5"] == tuned.best
    assert (record.config["bonus"], record.train_documents) == (tuned.settings["bonus"], 80)


@pytest.mark.slow
def test_a_stopped_study_goes_on_and_repeats_no_trial(monkeypatch):
    fit, options = Gated.fit, {"overrides": {"diary": "diary"}, "sample": 20}

    def fit_three(self, *splits):
        if len(diary_of("diary")) == 3:
            raise KeyboardInterrupt
        fit(self, *splits)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Gated, "fit", fit_three)
        tune(trials=5, **options)
    tuned = tune(trials=5, **options)
    assert states(tuned) == states(tune(trials=5, **options)) == ["COMPLETE"] * 5
    assert len(diary_of("diary")) == len({str(trial.params) for trial in tuned.trials}) == 5


@pytest.mark.slow
def test_a_failed_trial_is_kept_and_equal_settings_are_tried_once():
    search = {"search.bonus": None, "search.fault": {"choices": ["none", "raise"]}}
    tuned = tune(trials=9, sample=20, overrides=search | {"diary": "diary"})
    assert (len(tuned.trials), set(states(tuned))) == (3, {"COMPLETE", "FAIL"})
    assert any("ZeroDivisionError" in trial.user_attrs.get("error", "") for trial in tuned.trials)
    assert len(diary_of("diary")) == 3


@pytest.mark.slow
def test_a_trial_that_lags_is_pruned_before_its_last_epoch(monkeypatch):
    epochs = []

    def fit(self, train, validation):
        Names.fit(self, train, validation)
        epochs.append(0)
        for _ in range(4):
            epochs[-1] += 1
            self.context.end_epoch(train_loss=1)

    monkeypatch.setattr(Gated, "fit", fit)
    tuned = tune(trials=10, sample=30)
    assert "PRUNED" in states(tuned)
    assert epochs == [2 if state == "PRUNED" else 4 for state in states(tuned)]


@pytest.mark.slow
def test_a_time_budget_and_a_metric_to_lower():
    assert len(tune(minutes=1e-9, sample=20).trials) == 1
    tuned = tune(trials=5, metric="hamming", sample=40)
    assert tuned.best == min(t.value for t in tuned.trials) < max(t.value for t in tuned.trials)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"trials": None}, "budget"),
        ({"metric": "rp@5"}, "Unknown metric"),
        ({"overrides": {"bonus": 1}}, "nothing to tune"),
        ({"overrides": {"search.bonsu": {"low": 0, "high": 1}}}, "did you mean 'bonus'"),
        ({"overrides": {"search.bonus": {"low": 2, "high": 1}}}, "a larger high"),
        ({"storage": "no url"}, "Cannot open the study's storage"),
    ],
)
def test_a_mistake_is_named_before_any_trial(options, cause, monkeypatch):
    monkeypatch.setattr(Gated, "fit", lambda *_: pytest.fail("A trial started."))
    with pytest.raises(harness.HarnessError, match=cause):
        tune(**{"trials": 2} | options)


@pytest.mark.slow
def test_four_tuners_start_on_one_new_study():
    command = ["harness", "tune", "--approach=gated", "--dataset=demo", "--sample=20"]
    command += ["--trials=16", "--set=diary=diary", "--no-run", "--no-mlflow"]
    with ExitStack() as stack:
        tuners = [stack.enter_context(forks.module(*command)) for _ in range(4)]
        assert [forks.exit_code(tuner) for tuner in tuners] == [0] * 4
    tuned = tune(trials=16, sample=20, overrides={"diary": "diary"})
    assert states(tuned) == ["COMPLETE"] * len(diary_of("diary"))
    assert 16 <= len(tuned.trials) < 16 + 4
    assert sum(not trial.params for trial in tuned.trials) == 1
