import json

import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics as reference

from harness import NO_SCORE, Document, LabelSpace, Split, indicator_matrix
from harness.evaluation.outputs import ScoredSplit
from harness.evaluation.protocols import OpenProtocol
from harness.metrics.frequency import LabelFrequency

approx = pytest.approx


def judge(scores, gold, counts=None, threshold=0.5, labels=None, batch=1000):
    scores = scores if sparse.issparse(scores) else np.array(scores, float)
    size, width = scores.shape
    labels = labels or LabelSpace(f"{n:03}" for n in range(width))
    frequency = LabelFrequency(np.array([60] * width if counts is None else counts), 100)
    split = Split([Document(str(n)) for n in range(size)], indicator_matrix(gold, width))
    batches = [scores[start : start + batch] for start in range(0, size, batch)]
    protocol, output = OpenProtocol(labels, frequency), ScoredSplit(split, batches)
    if threshold is None:
        threshold = protocol.best_threshold(output)
    return protocol.evaluate(output, threshold).metrics


@pytest.fixture
def case():
    rng = np.random.default_rng(0)
    gold = rng.random((90, 30)) < np.linspace(0.3, 0, 30)
    gold[~gold.any(axis=1), 0] = True
    scores = 0.6 * rng.random(gold.shape) + 0.3 * gold
    return scores, [np.flatnonzero(row) for row in gold], rng.choice([0, 5, 70], 30)


def test_the_worked_example():
    found = judge([[5, 4, 3, 2, 1]], [[0, 2]])
    assert (found["P@5"], found["RP@5"], found["R@1"], found["RP@1"]) == (0.4, 1, 0.5, 1)
    assert found["nDCG@5"] == approx(0.9197, abs=5e-5)


def test_against_scikit_learn(case):
    scores, gold, _ = case
    found, truth = judge(*case), indicator_matrix(gold, 30).toarray()
    for average in ("micro", "macro", "weighted", "samples"):
        expected = reference.precision_recall_fscore_support(
            truth, scores >= 0.5, average=average, zero_division=0
        )
        assert [found[f"{average}-{name}"] for name in ("P", "R", "F1")] == approx(expected[:3])
    assert found["hamming"] == approx(reference.hamming_loss(truth, scores >= 0.5))
    for k in (1, 3, 5, 10):
        assert found[f"nDCG@{k}"] == approx(reference.ndcg_score(truth, scores, k=k))
    exact = reference.accuracy_score(truth, scores >= 0.59)
    assert judge(*case, threshold=0.59)["subset-accuracy"] == approx(exact) != 0


def test_batching_and_sparseness_change_nothing(case):
    scores, gold, counts = case
    expected = approx(judge(*case, threshold=None))
    assert judge(*case, threshold=None, batch=7) == expected
    assert judge(sparse.csr_array(scores), gold, counts, threshold=None, batch=11) == expected


def test_the_threshold_moves_no_ranking_metric(case):
    low, high = judge(*case, threshold=0.1), judge(*case, threshold=0.8)
    assert low["micro-F1"] != high["micro-F1"]
    assert {k: v for k, v in low.items() if "@" in k} == {k: v for k, v in high.items() if "@" in k}


def test_the_chosen_threshold_is_the_best_there_is(case):
    scores, gold, _ = case
    scores, truth = scores.round(2), indicator_matrix(gold, 30).toarray().ravel()
    best = max(reference.f1_score(truth, scores.ravel() >= cut) for cut in np.unique(scores))
    assert judge(scores, gold, threshold=None)["micro-F1"] == approx(best)


def test_ties_go_to_the_id_that_sorts_first_as_a_string():
    labels = LabelSpace(["9", "10"])
    assert judge([[1, 1]], [[labels.column["10"]]], labels=labels)["P@1"] == 1
    assert judge([[1, 1]], [[labels.column["9"]]], labels=labels)["P@1"] == 0


def test_no_prediction_no_gold_and_empty_groups_are_defined():
    found = judge([[NO_SCORE, NO_SCORE], [1, 0], [1, 0]], [[0], [], [0]])
    assert (found["RP@5"], found["micro-P"], found["few/RP@5"]) == (0.5, 0.5, None)
    assert (found["zero/RP@5/low"], found["zero/micro-F1"]) == (None, None)
    json.dumps(found, allow_nan=False)
    json.dumps(judge([[NO_SCORE]], [[]], threshold=None), allow_nan=False)


def test_macro_f1_denominators():
    # Labels 0 and 1 are right. 2 is only in test and is missed. 3 and 4 are never in test.
    found = judge([[1, 1, 0, 0, 0]], [[0, 1, 2]], counts=[9, 9, 0, 9, 9])
    figures = [found[name] for name in ("macro-F1", "macro-F1-present", "macro-F1-train")]
    assert figures == approx([2 / 5, 2 / 3, 2 / 4])


def test_propensity_scores_on_paper():
    # With 100 documents, q is 1 + 3.60517 * (2.5 / (n + 1.5)) ** 0.55.
    common, rare = 1.619326, 4.605170
    found = judge([[2, 1], [0, 1]], [[0, 1], [0]], counts=[60, 1], threshold=1)
    assert found["PSP@1"] == approx(common / (rare + common), abs=1e-4)
    second, ideal = 1 / np.log2(3), 1 + 1 / np.log2(3)
    got, best = (common + rare * second) / ideal, (rare + common * second) / ideal
    assert found["PSnDCG@3"] == approx((got + common * second) / (best + common), abs=1e-4)
    assert found["PS-F1"] == approx(2 * (common + rare) / (3 * common + 3 * rare), abs=1e-4)


def test_gold_ranked_by_inverse_propensity_scores_exactly_one(case):
    _, gold, counts = case
    scores = indicator_matrix(gold, 30).toarray() / (counts + 1)
    found = judge(scores, gold, counts)
    assert {value for name, value in found.items() if name.startswith(("PSP", "PSn"))} == {1}


def test_groups_are_cut_before_ranking():
    found = judge([[9] * 6 + [2, 1]], [[0, 7]], counts=[50] * 6 + [49, 1])
    assert (found["RP@5"], found["few/RP@5"], found["few/P@1"]) == (0.5, 1, 0)


def test_the_zero_interval_is_about_the_binomial_one():
    found = judge([[1]] * 50 + [[NO_SCORE]] * 50, [[0]] * 100, counts=[0])
    assert [found["zero/RP@5/low"], found["zero/RP@5/high"]] == approx([0.4, 0.6], abs=0.011)
    for scores in ([[1]] * 20, [[1], [NO_SCORE]]):
        assert judge(scores, [[0]] * len(scores), counts=[0])["zero/RP@5/low"] is None


def test_hierarchical_scores_credit_a_sibling(demo):
    scores = np.array([[name == "raw sugar" for name in demo.labels.names]])
    found = judge(scores, [[demo.labels.names.index("white sugar")]], labels=demo.labels)
    # Both have sugar, food and drink, and farming above them.
    assert (found["micro-F1"], found["hierarchical-F1"]) == (0, 0.75)
