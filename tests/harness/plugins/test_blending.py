import numpy as np
import pytest
from scipy import sparse

import harness
from harness import Blend


def fit(gold, members, headline="P@1", **options):
    """`gold` has each document's one label, and `members` their dense scores."""
    width = members[0].shape[1]
    documents = [harness.Document(str(row)) for row in range(len(gold))]
    split = harness.Split(documents, harness.indicator_matrix([[g] for g in gold], width))
    context = harness.Context(harness.LabelSpace(map(str, range(width))), headline=headline)
    scores = [harness.sparse_scores(np.float32(own)) for own in members]
    cut = {"depth": width, "label_groups": np.zeros(width, int)}
    blend = Blend.fit(scores, context, split, split, **cut, **options)
    return blend, context.headline_values(blend.sum(scores), split, split).mean()


def halves(first, second):
    """Each member is sure of so many documents, and slightly wrong on the other's."""
    sure, wrong = [1, 0], [0.4, 0.5]
    members = [sure] * first + [wrong] * second, [wrong] * first + [sure] * second
    return [0] * (first + second), [np.array(own) for own in members]


def test_a_sum_brings_its_members_to_one_scale():
    scales = np.array([[1.0, 2.0], [0.0, 10.0], [0.0, 1.0]])
    blend = Blend(np.array([0.75, 0.25, 0]), scales, 3, np.zeros(3, int))
    members = [sparse.csr_array([row]) for row in ([3.0, 2, 0], [0, 20.0, 0], [0, 0, 9.0])]
    expected = [[0.75, 0.375 + 0.5, harness.NO_SCORE]]
    np.testing.assert_array_equal(harness.dense_scores(blend.sum(members)), expected)
    assert blend.without_unused().weights.tolist() == [0.75, 0.25]


@pytest.mark.parametrize("cautious", [False, True])
def test_members_that_err_on_other_documents_are_blended(cautious):
    blend, precision = fit(*halves(30, 20), cautious=cautious)
    assert (blend.weights.tolist(), precision) == ([0.5, 0.5], 1)


def test_a_cautious_blend_is_not_made_for_the_sake_of_one_document():
    gold, members = halves(30, 1)
    assert fit(gold, members)[1] == 1
    blend, precision = fit(gold, members[::-1], cautious=True)
    assert (blend.weights.tolist(), precision) == ([0, 1], pytest.approx(30 / 31))
    unchanged = blend.sum([harness.sparse_scores(np.float32(own)) for own in members[::-1]])
    np.testing.assert_array_equal(harness.dense_scores(unchanged), np.float32(members[0]))


@pytest.mark.parametrize(("headline", "weights"), [("P@1", [1, 0]), ("MAP", [0, 1])])
def test_the_headline_decides(headline, weights):
    # The gold label's ranks are 1, 4, 4, 4, 4 (MAP 0.4), or always 2 (MAP 0.5).
    members = [np.array([[4, 3, 2, 1]] + [[1, 2, 3, 4]] * 4), np.array([[3, 4, 2, 1]] * 5)]
    assert fit([0] * 5, members, headline, steps=1)[0].weights.tolist() == weights
