import numpy as np
import pytest

from harness import Document, HarnessError, Split, indicator_matrix, top_k
from harness.evaluation.calibration import Calibrator
from harness.evaluation.decisions import Decider
from harness.evaluation.outputs import ScoredSplit
from harness.evaluation.rules import LabelWeights, Policy, Rule, Tradeoffs

# The score is the log-odds.
PLAIN = Calibrator(scores=(-9, 9), at_scores=(-9, 9), ranks=(1,), at_ranks=(0,), most_labels=100)
OWN = Policy(Decider(calibrator=PLAIN, on_probabilities=True), 0.5)


def tradeoffs_of(scores, gold, counts):
    documents = [Document(str(n)) for n in range(len(scores))]
    split = Split(documents, indicator_matrix(gold, len(counts)))
    return Tradeoffs.fit(ScoredSplit(split, [np.array(scores, float)]), PLAIN, np.array(counts))


def test_a_precision_takes_the_lowest_threshold_that_validation_supports():
    """From the highest score down: eight right, two wrong, one right and one wrong."""
    gold = [[0]] * 8 + [[1], [1], [0], [1]]
    found = tradeoffs_of([[6 - n / 2, -np.inf] for n in range(12)], gold, [1, 1])
    assert found.point_for(0.9)[1:] == (8, 8, 8 / 12)
    assert found.point_for(0.75)[1:] == (11, 9, 9 / 12)
    assert found.point_for(0.75).threshold == pytest.approx(1 / (1 + np.exp(-1)))
    with pytest.raises(HarnessError, match=r"supports is --precision 0\.9, where 8 of 8 "):
        found.point_for(0.95)
    with pytest.raises(HarnessError, match="No label that this run ranked there was right"):
        tradeoffs_of([[1, -np.inf]], [[1]], [1, 1]).point_for(0.1)


def test_rare_labels_get_the_least_weight_that_helps_on_validation():
    """The rare label has 0.27 against 0.5, and wins from 100 ** 0.2 = 2.5 on."""
    found = tradeoffs_of([[0, -1], [0, -9]], [[1], [0]], [99, 0])
    assert (found.per_document, found.exponents) == (1, {"macro-f1": 0.2, "coverage": 0.2})
    assert tradeoffs_of([[0, -1], [0, -9]], [[0], [0]], [99, 0]).exponents["coverage"] == 0


def test_propensity_reorders_only_the_best_100_labels():
    scores, weights = -np.arange(150.0)[None] / 50, np.ones(150)
    weights[[7, 120]] = 3, 1000
    tradeoffs = Tradeoffs(per_document=2, exponents={}, points=())
    policy = tradeoffs.policy(Rule(name="propensity"), OWN, LabelWeights(np.ones(150), weights))
    ranked = policy.reranked(scores)
    assert top_k(ranked, 150)[0].tolist() == [7, *range(7), *range(8, 150)]
    assert ranked[0, 7] == pytest.approx(3 / (1 + np.exp(7 / 50)))
    assert policy.decider.select(ranked, policy.threshold).indices.tolist() == [0, 7]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("tail", None, None), "propensity"),
        ((None, 3, None), "needs a --rule"),
        (("top-k", 101, None), "from 1 to 100"),
        (("coverage", None, 0.9), "has none"),
        ((None, None, 90), "between 0 and 1"),
        ((None, None, float("nan")), "between 0 and 1"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(HarnessError, match=message):
        Rule.of(*options)
