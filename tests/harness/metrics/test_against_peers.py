"""MAP, MRR, UFET-F1, coverage@K, macro-F1@K and ECE@K, by hand and as other tools give them."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from harness import NO_SCORE, Document, LabelSpace, Split, indicator_matrix
from harness.core.rankings import Rankings
from harness.core.scores import sparse_scores
from harness.evaluation.decisions import Decider
from harness.evaluation.outputs import ScoredSplit
from harness.evaluation.protocols import OpenProtocol
from harness.metrics import label_sets
from harness.metrics.frequency import LabelFrequency

approx = pytest.approx


def with_scores_as_probabilities(*arguments):
    best = Rankings.of(*arguments)
    return best._replace(probabilities=best.scores.astype(float))


AS_THEY_ARE = Decider.model_construct(
    calibrator=SimpleNamespace(ranked=with_scores_as_probabilities)
)


def prepared(scores, gold, headline="RP@5", batch=25, excluded=None, **about):
    scores = scores if sparse.issparse(scores) else np.array(scores, float)
    size, width = scores.shape
    labels, frequency = LabelSpace(f"{n:03}" for n in range(width)), np.full(width, 60)
    documents = [Document(str(n)) for n in range(size)]
    excluded = excluded and indicator_matrix(excluded, width)
    split = Split(documents, indicator_matrix(gold, width), excluded=excluded)
    batches = [scores[start : start + batch] for start in range(0, size, batch)]
    protocol = OpenProtocol(labels, LabelFrequency(frequency, 100), dataset_headline=headline)
    return protocol, ScoredSplit(split, batches, **about)


def judge(scores, gold, threshold=0.5, **options):
    protocol, output = prepared(scores, gold, **options)
    return protocol.evaluate(output, threshold)


@pytest.fixture
def case():
    rng = np.random.RandomState(0)  # Its numbers never change.
    gold = rng.rand(60, 400) < np.linspace(0.06, 0, 400)
    gold[:, 0] |= ~gold.any(axis=1)
    return rng.rand(60, 400) + 0.1 * gold, [np.flatnonzero(row) for row in gold]


def test_map_and_mrr_by_hand():
    """Hits at ranks 2 and 3 and one with no score; no hit; no gold label."""
    scores = [[4, 3, 2, NO_SCORE], [1, NO_SCORE, NO_SCORE, NO_SCORE], [1, 2, 3, 4]]
    result = judge(scores, [[1, 2, 3], [2], []])
    assert result.metrics["MAP"] == approx((1 / 2 + 2 / 3) / 3 / 2)
    assert (result.metrics["MRR"], result.metrics["MRR@1"], result.cut_at) == (0.25, 0, (1, 3))


def test_map_and_mrr_are_those_of_trec_eval(case):
    """From pytrec_eval-terrier 0.5.11: map, recip_rank, map_cut_5 and map_cut_100."""
    (scores, gold), names = case, ("MAP", "MRR", "MAP@5", "MAP@100")
    whole = judge(scores, gold)
    expected = [0.145135405996, 0.705246289595, 0.095245811106, 0.118624349481]
    assert ([whole.metrics[name] for name in names], whole.cut_at) == (approx(expected), None)
    cut = judge(sparse_scores(np.where(scores > 0.9, scores, NO_SCORE)), gold)
    expected = [0.108061050634, 0.703188518185, 0.095245811106, 0.108061050634]
    assert ([cut.metrics[name] for name in names], cut.cut_at) == (approx(expected), (31, 55))


def test_a_filtered_pair_does_not_cut_a_ranking():
    assert judge([[3, NO_SCORE, 1]], [[2]], excluded=[[1]]).cut_at is None


def test_coverage_macro_f1_and_calibration_are_those_of_peers(case):
    """From napkinXC 0.7.2, and f1_score and calibration_curve of scikit-learn 1.9.1."""
    found = judge(case[0] / 1.1, case[1], decider=AS_THEY_ARE).metrics
    assert [found[f"coverage@{k}"] for k in (1, 5, 20)] == approx([39 / 303, 70 / 303, 90 / 303])
    assert (found["macro-F1@5"], found["ECE@100"]) == approx((0.082944444444, 0.750173831086))


def test_calibration_error_is_not_diluted_by_labels_near_zero():
    scores = np.full((4, 1000), 1e-6)
    scores[:, 0] = 0.95, 0.95, 0.25, 0.25  # Right once in the upper bin, twice in the lower.
    gold = [[0], [1], [0], [0]]
    assert judge(scores, gold, decider=AS_THEY_ARE).metrics["ECE@1"] == approx((0.45 + 0.75) / 2)
    assert judge(scores, gold).metrics["ECE@1"] is None
    curve = judge(scores, gold, decider=AS_THEY_ARE).reliability
    assert curve == [(0, 0.0625, 16), (0.25, 1, 2), (0.95, 0.5, 2)]


def test_ufet_f1_by_hand():
    """Precision is 1/2 and 1, with none for the last document. Recall is 1, 1/3 and 0."""
    found = judge([[1, 1, 0], [1, 0, 0], [0, 0, 0]], [[0], [0, 1, 2], [1]]).metrics
    assert found["UFET-F1"] == approx(2 / (4 / 3 + 9 / 4))


@pytest.mark.parametrize("seed", range(6))
def test_the_threshold_is_the_best_for_ufet_f1_if_that_is_the_headline(seed):
    rng = np.random.default_rng(seed)
    gold = rng.random((30, 12)) < 0.5 * rng.random((30, 1))
    scores = np.round(rng.random(gold.shape) + 0.4 * gold - 0.5 * rng.random((30, 1)), 1)
    scores[rng.random(gold.shape) < 0.2] = NO_SCORE

    def f1(threshold):
        selected, correct = (scores >= threshold).sum(1), ((scores >= threshold) & gold).sum(1)
        precision, recall = (np.mean(correct[n > 0] / n[n > 0]) for n in (selected, gold.sum(1)))
        return 2 * precision * recall / (precision + recall or 1)

    given = sparse_scores(scores) if seed % 2 else scores
    protocol, output = prepared(given, [*map(np.flatnonzero, gold)], "UFET-F1")
    best = max(np.unique(scores)[:0:-1], key=f1)
    assert protocol.best_threshold(output) == best
    assert protocol.evaluate(output, best).metrics["UFET-F1"] == approx(f1(best))


def test_statistics_neither_name_labels_nor_hold_documents_by_labels(case, monkeypatch):
    stored = judge(*case, threshold=1).per_document
    shuffled = label_sets.stored_label_sets(stored, "gold")
    gold = indicator_matrix(case[1], 400)
    assert sorted(shuffled.sum(axis=0)) == sorted(gold.sum(axis=0))
    assert shuffled.multiply(gold).sum() < gold.sum() / 10
    monkeypatch.setattr(label_sets, "_ALLOWANCE", 0)
    assert max(array.size for array in judge(*case, threshold=0).per_document.values()) <= 60 * 100


def test_stored_labels_keep_their_shuffled_numbers():
    """Two runs with different shuffles would be tested label against another label."""
    assert LabelFrequency(np.arange(6), 9).shuffled_numbers.tolist() == [1, 5, 0, 4, 2, 3]
