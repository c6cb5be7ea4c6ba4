import shutil

import numpy as np
import pytest

import harness
from tests.support import run_demo


def blend(*runs, **options):
    return run_demo("ensemble", overrides={"runs": [run.record.hash for run in runs]}, **options)


@pytest.mark.slow
def test_a_blend_beats_its_members_on_validation_and_outlives_them(demo):
    members = [run_demo(name) for name in ("knn", "label_match", "label_tree")]
    run = blend(*members)
    *alone, together = (r.record.metrics("validation")["RP@5"] for r in (*members, run))
    assert together > max(alone)
    assert sum(run.record.approach_metrics.values()) == pytest.approx(1)
    for member in members:
        shutil.rmtree(member.folder)
    scores = harness.score_densely(harness.load_model(run).approach, demo.splits["test"].documents)
    np.testing.assert_allclose(scores, harness.dense_scores(run.scores().matrix), rtol=1e-6)


@pytest.mark.slow
def test_size_and_time_are_those_of_the_members():
    members = [run_demo("knn", overrides={"sample.train": size}) for size in (50, 80)]
    record = blend(*members).record
    assert record.train_documents == 80
    reused = sum(member.record.seconds for member in members)
    assert record.stage_seconds["reused_runs"] == pytest.approx(reused, abs=0.01)


@pytest.mark.slow
def test_runs_that_do_not_fit_are_refused():
    full, sampled = run_demo("knn"), run_demo("knn", sample="z95")
    with pytest.raises(harness.HarnessError, match=r"did not score.*z95"):
        blend(full, sampled)
    assert blend(full, sampled, sample="z95").record.train_documents == 600
    with pytest.raises(harness.HarnessError, match="another task"):
        blend(full, run_demo("knn", task="domains"))
    shutil.rmtree(sampled.folder / "scores")
    with pytest.raises(harness.HarnessError, match="has no scores"):
        blend(full, sampled)
