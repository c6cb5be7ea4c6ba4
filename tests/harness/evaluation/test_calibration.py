"""The calibrator, on synthetic scores whose true probabilities are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse, special

from harness.core.scores import NO_SCORE, best_scores, dense_scores, ranking, sparse_scores, top_k
from harness.evaluation.calibration import Calibrator, fit_calibrator
from harness.evaluation.decisions import Decider


def fitted(scores, gold):
    gold = sparse.csr_array(gold.astype(np.float32))
    return fit_calibrator([(scores, gold)], gold)


def drawn(documents, labels=150, seed=0, mean=-6):
    """Log-odds, and gold labels that are drawn with them."""
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(mean, 2.5, (documents, labels))
    return log_odds, rng.random(log_odds.shape) < special.expit(log_odds)


SCORES = st.sampled_from([NO_SCORE, -(2.0**99), -2, 0, 0.5, 1, 2.0**99]) | st.floats(
    -9, 9, width=32
)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(arrays(np.float32, (2, 4, 7), elements=SCORES), arrays(bool, (4, 7)))
def test_no_validation_split_makes_it_change_a_ranking_or_a_tie(scores, gold):
    known, new = scores
    probabilities = fitted(known, gold).probabilities(new)
    assert (top_k(probabilities, 7) == top_k(new, 7)).all()
    found = dense_scores(probabilities)
    assert ((found[:, None] == found[..., None]) == (new[:, None] == new[..., None])).all()
    assert ((probabilities.data >= 0) & (probabilities.data <= 1)).all()


@pytest.mark.parametrize(("documents", "draws", "most_error"), [(20, 8, 0.07), (2000, 1, 0.015)])
@pytest.mark.parametrize("scale", [lambda x: 40 * x - 7, special.expit, np.exp])
def test_it_finds_the_true_probabilities_on_any_scale(scale, documents, draws, most_error):
    new, errors = ranking(drawn(300, seed=99)[0], 100)[1], []
    for log_odds, gold in (drawn(documents, seed=seed) for seed in range(draws)):
        found = fitted(scale(log_odds), gold).of_ranking(scale(new))
        errors.append(np.abs(found - special.expit(new))[:, :5])
    assert np.mean(errors) < most_error


def test_the_rank_corrects_scores_that_do_not_compare_between_documents():
    rng = np.random.default_rng(0)
    scores = np.arange(10)[::-1] + rng.normal(0, 50, (200, 1))
    calibrator = fitted(scores, np.tile(np.arange(10) < 2, (200, 1)))
    selected = Decider(calibrator=calibrator, on_probabilities=True).select(scores, 0.5)
    assert selected.indices.tolist() == [0, 1] * 200


def test_the_background_corrects_a_shift_of_all_scores_of_a_document():
    """The rank cannot, since the documents differ in how many labels they have."""
    rng = np.random.default_rng(0)
    gold = np.arange(30) < rng.integers(1, 10, (400, 1))
    scores = 2.0 * gold + rng.normal(0, 0.1, gold.shape) + rng.normal(0, 2, (400, 1))
    decider = Decider(calibrator=fitted(scores[:200], gold[:200]), on_probabilities=True)
    assert (decider.select(scores[200:], 0.5).toarray() != gold[200:]).mean() < 0.03


def test_flat_scores_make_no_label_likely():
    gold = np.tile(np.arange(30) < 3, (50, 1))
    flat = fitted(gold * 1.0, gold).probabilities(np.ones((1, 30)))
    assert flat.data.tolist() == [3 / 30] * 30


def test_a_few_right_labels_give_no_certainty_and_no_scores_give_no_error():
    assert fitted(np.ones((3, 1)), np.ones((3, 1))).of_ranking(np.ones((1, 1))) == pytest.approx(
        0.8
    )
    nothing = fitted(np.full((3, 4), NO_SCORE), np.ones((3, 4)))
    assert nothing.of_ranking(np.ones((1, 1))) == pytest.approx(0.5)


def test_a_document_can_get_over_100_labels_also_from_its_stored_scores():
    log_odds, gold = drawn(30, labels=600, mean=-1)
    decider = Decider(calibrator=fitted(log_odds, gold), on_probabilities=True)
    selected = decider.select(log_odds, 0.5)
    assert selected.nnz == pytest.approx((log_odds > 0).sum(), rel=0.05)
    stored = best_scores(log_odds, 100, at_least=decider.lowest_needed(0.5))
    assert stored.nnz < sparse_scores(log_odds).nnz
    assert (decider.select(stored, 0.5) != selected).nnz == 0


def test_a_stored_calibrator_that_would_reorder_labels_is_refused():
    with pytest.raises(ValueError, match="would change a ranking"):
        Calibrator(scores=(0, 1), at_scores=(1, 0), ranks=(1,), at_ranks=(0,), most_labels=1)


def test_the_compiled_probabilities_are_those_of_the_formula():
    """Stored thresholds are probabilities that NumPy and SciPy computed in this way."""
    own = fitted(*drawn(50))
    ranked = ranking(drawn(20, seed=1, mean=-4)[0].round(1), 160)[1]  # With ties and padding.
    ranks = np.minimum((ranked[:, None] >= ranked[..., None]).sum(axis=2), 100)
    log_odds = np.interp(ranked, own.scores, own.at_scores)
    log_odds += np.interp(ranked[:, [99]], own.backgrounds, own.at_backgrounds)
    log_odds += np.interp(np.log(ranks), np.log(own.ranks), own.at_ranks)
    expected = np.minimum(special.expit(log_odds), own.most_labels / ranks) * (ranked > NO_SCORE)
    assert own.of_ranking(ranked) == pytest.approx(expected, rel=1e-14, abs=0)
