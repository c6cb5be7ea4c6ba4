"""The tagger as a correction to its first stage."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

import harness
from approaches.qa_multianswer.calibration import Calibration
from approaches.qa_multianswer.config import CandidatesConfig, UnseenConfig
from approaches.qa_multianswer.residual import Residual, out_of_fold_scores
from approaches.qa_multianswer.tagger import ListTagger
from approaches.qa_multianswer.unseen import UnseenSource
from harness import NO_SCORE, Context, Split
from tests.support import plan_of, run_demo, write_jsonl

SIZES = {"sample.train": 150, "sample.validation": 40, "sample.test": 40, "measure": {}}
# Not micro-F1, since the evaluator calibrates the same ranking differently on another scale.
COMPARED = ("P@1", "RP@5", "nDCG@5", "relaxed/F1")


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
    assert figures(run_tuned(tiny_bert, **{"candidates.unseen": None})) == pytest.approx(
        figures(alone)
    )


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
    first = harness.dense_scores(approach.score_first_stage(documents), 0)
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


@pytest.mark.slow
def test_only_the_name_can_find_a_label_and_the_tagger_is_asked_about_it(tiny_bert):
    """Each synthetic document names a label that no other one has."""
    for split, numbers in {"train": range(40), "dev": range(40, 50), "test": range(50, 60)}.items():
        rows = [{"id": str(n), "text": f"on topic{n}", "labels": [f"topic{n}"]} for n in numbers]
        for row in rows[::4]:  # So that the first stage is not sure of a name.
            row["text"] += " or topic3"
        write_jsonl(Path("own", f"{split}.jsonl"), rows)
    options = {"recipe": "tuned", "backbone": tiny_bert, "dataset": "own"}
    changes = {
        "measure": {},
        "candidates.residual.folds": 2,
        "candidates.residual.sure_within": 1e-4,
    }
    without = run_demo("qa_multianswer", overrides=changes | {"candidates.unseen": None}, **options)
    run = run_demo("qa_multianswer", overrides=changes, **options)
    assert (without.metrics["P@1"], run.metrics["P@1"]) == (0, 1)
    approach = harness.load_model(run).approach
    document, column = harness.Document("", body="on topic55"), approach.labels.column["topic55"]
    assert approach.score([document])[0].argmax() == column
    (explanation,) = approach.explain(document, [column], "lists")
    assert explanation.spans


def test_unseen_candidates_need_a_residual_and_a_zero_shot_approach(demo):
    with pytest.raises(harness.HarnessError, match="unseen needs residual"):
        plan_of("qa_multianswer", recipe="tuned", overrides={"candidates.residual": None})
    with pytest.raises(harness.HarnessError, match="needs a zero-shot approach"):
        UnseenSource(UnseenConfig(approach="knn"), Context(demo.labels))


def test_a_refit_is_refused_since_validation_weighs_the_tagger(tiny_bert):
    with pytest.raises(harness.HarnessError, match="weighs its tagger on the validation"):
        run_tuned(tiny_bert, refit=True)


def test_a_label_counts_as_unseen_in_the_fold_that_holds_its_only_documents():
    labels = harness.LabelSpace(["apple", "pear"])
    documents = [harness.Document("", "apple pear") for _ in range(4)]
    train = Split(documents, harness.indicator_matrix([[0], [0, 1], [0], [0]], 2))
    source = UnseenSource(UnseenConfig(approach="label_match"), Context(labels))
    source.fit(train, train)
    found = source.out_of_fold_scores(train, np.arange(4), 2)
    assert found.sign().toarray().tolist() == [[0, 0], [0, 1], [0, 0], [0, 1]]
    assert source.score(documents).nnz == 0
