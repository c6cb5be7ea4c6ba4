"""The tagger as a correction to its first stage."""

import numpy as np
import pytest
from scipy.special import expit

import harness
from approaches.qa_multianswer.calibration import Calibration
from approaches.qa_multianswer.config import CandidatesConfig
from approaches.qa_multianswer.residual import Residual, out_of_fold_scores
from approaches.qa_multianswer.tagger import ListTagger
from harness import NO_SCORE, Context, Split
from tests.support import run_demo

SIZES = {"sample.train": 150, "sample.validation": 40, "sample.test": 40, "measure": {}}
COMPARED = ("RP@5", "nDCG@5", "micro-F1", "relaxed/F1")


def run_tuned(tiny_bert, **changes):
    return run_demo("qa_multianswer", recipe="tuned", backbone=tiny_bert, overrides=SIZES | changes)


def figures(run):
    return {name: run.metrics[name] for name in COMPARED}


def test_calibration_gives_the_true_odds_and_keeps_the_order():
    rng = np.random.default_rng(0)
    scores = rng.random(40_000) * 50
    calibration = Calibration.fit(scores, rng.random(len(scores)) < (scores / 50) ** 2)
    asked = np.array([15.0, 25, 45])
    assert expit(calibration.logits(asked)) == pytest.approx((asked / 50) ** 2, abs=0.04)
    logits = calibration.logits(np.array([NO_SCORE, *np.linspace(-30, 90, 500)]))
    assert logits[0] == NO_SCORE
    assert (np.diff(logits) > 0).all()


@pytest.mark.slow
def test_an_untrained_tagger_is_level_with_its_first_stage(tiny_bert, monkeypatch):
    monkeypatch.setattr(ListTagger, "fit", lambda *_: None)
    monkeypatch.setattr(Residual, "choose_weight", lambda *_: 1.0)
    alone = run_demo("label_tree", overrides=SIZES)
    assert figures(run_tuned(tiny_bert)) == pytest.approx(figures(alone))


@pytest.mark.slow
@pytest.mark.parametrize("direction", [1, -1])
def test_validation_keeps_a_correction_that_helps_and_drops_one_that_harms(
    direction, demo, tiny_bert, monkeypatch
):
    validation = demo.splits["validation"]
    gold = {d.title: validation.columns_of(row) for row, d in enumerate(validation.documents)}

    def answer(_, queries):
        right = (
            np.isin(demo.labels.list_columns(q.choices), gold.get(q.document.title, []))
            for q in queries
        )
        return [
            expit(q.shifts + direction * (4 * r - 2)) for q, r in zip(queries, right, strict=True)
        ]

    monkeypatch.setattr(ListTagger, "fit", lambda *_: None)
    monkeypatch.setattr(ListTagger, "category_scores", answer)
    assert run_tuned(tiny_bert).record.approach_metrics["tagger_weight"] == max(direction, 0)


@pytest.mark.slow
def test_the_tagger_moves_only_unsure_labels_and_the_saved_model_repeats_it(
    demo, tiny_bert, monkeypatch
):
    monkeypatch.setattr(Residual, "choose_weight", lambda *_: 0.5)
    run = run_tuned(tiny_bert, **{"candidates.residual.sure_within": 0.1})
    approach, documents = harness.load_model(run).approach, demo.split("test", 40).documents
    first = expit(approach.residual.of_candidates.logits(approach.score_first_stage(documents)))
    scores = approach.score(documents)
    is_moved = ~np.isclose(harness.dense_scores(scores, 0), first, rtol=1e-6, atol=1e-7)
    assert is_moved.any()
    assert (np.abs(first[is_moved] - 0.5) <= 0.4).all()
    gold = demo.split("test", 40).gold
    assert harness.ranking_metrics(scores, gold, 5)["nDCG@5"] == pytest.approx(
        run.metrics["nDCG@5"]
    )


def test_a_documents_own_labels_do_not_reach_its_first_stage_scores(demo):
    train, rows = demo.split("train", 60), np.arange(0, 60, 2)
    config = CandidatesConfig(approach="knn", residual={"folds": 3})

    def scores(gold):
        split = Split(train.documents, gold)
        return out_of_fold_scores(split, rows, train, config, Context(demo.labels)).toarray()

    changed = train.gold.tolil()
    changed[[8]] = 1 - changed[[8]].toarray()
    is_same = (scores(train.gold) == scores(changed.tocsr())).all(axis=1)
    assert is_same[4]
    assert not is_same.all()
