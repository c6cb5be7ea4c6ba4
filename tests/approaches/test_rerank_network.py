import numpy as np
import pytest
from scipy.special import expit

import harness
from approaches.rerank.boosting import Examples, document_weights, train_trees
from approaches.rerank.config import Boosting, Network
from approaches.rerank.network import ListNetwork
from approaches.rerank.pairs import NO_PAIR, Pairs
from approaches.rerank.scaling import FeatureScaler
from harness import Context, Document, Split, score_densely
from tests.support import run_demo

SMALL = {"width": 8, "layers": 1, "epochs": 2, "top": 4, "label_dropout": 0.2}
CHANGES = {"network": SMALL, "boosting.trees": 5, "repeat_discount": 1, "ranking": "learned"}
FIXED = {"learning_rate": 0.06, "leaves": 127, "feature_share": 0.4, "random_thresholds": False}


def pairs_of(rows, features):
    features = np.array(features, np.float32).reshape(len(rows), -1)
    names = [f"f{number}" for number in range(features.shape[1])]
    return Pairs(np.array(rows), np.zeros(len(rows), int), features, names)


def test_pairs_are_grouped_and_cut_by_document_in_any_order_of_documents():
    pairs = pairs_of([7, 7, 7, 2], range(4))
    assert pairs.by_document().tolist() == [[3, NO_PAIR, NO_PAIR], [0, 1, 2]]
    assert pairs.are_best(np.array([1, 1, 5, -9]), 2).tolist() == [True, False, True, True]


def test_documents_that_repeat_a_label_set_weigh_less():
    gold = harness.indicator_matrix([[0, 1], [1], [1, 0], [0, 1], [0, 1]], 2)
    split = Split([Document(str(number)) for number in range(5)], gold)
    assert document_weights(split, 0.5).tolist() == [0.5, 1, 0.5, 0.5, 0.5]
    assert document_weights(split, 0).tolist() == [1] * 5


def test_scaling_ignores_rounding_noise_and_flags_what_is_missing():
    nan = np.nan
    features = np.array([[0, 1, nan, nan], [1, 1 + 2e-7, 5, nan], [2, 1, 5, nan]], np.float32)
    scaled = FeatureScaler.fit(features).transform(features, Context(harness.LabelSpace([])))
    rank, z_score = 3**0.5, 1.5**0.5
    expected = [[-rank, -z_score, 1, 1], [0, 0, 0, 1], [rank, z_score, 0, 1]]
    np.testing.assert_allclose(scaled, expected, atol=1e-6)


@pytest.mark.slow
def test_the_network_learns_what_only_the_other_candidates_tell(demo):
    """The higher of two values is right. Alone, a value says next to nothing."""
    rng = np.random.default_rng(0)
    targets = np.eye(2, dtype=bool)[rng.integers(2, size=2000)]
    values = rng.random((2000, 1)) + 0.2 * targets
    pairs = pairs_of(np.repeat(np.arange(2000), 2), values)
    settings = Network(width=16, layers=1, epochs=6, learning_rate=0.02)
    network = ListNetwork(settings, Context(demo.labels))
    network.fit(pairs, targets.ravel(), np.ones(4000))
    # A rule on one value at a time gets at most 60% right.
    assert np.mean((network.predict(pairs) > 0) == targets.ravel()) > 0.9


def test_without_patience_all_trees_are_grown(demo):
    pairs, targets = pairs_of(range(100), range(100)), np.arange(100) > 50
    train, contrary = (Examples(pairs, right, np.ones(100)) for right in (targets, ~targets))
    grown = [
        train_trees(train, contrary, Boosting(trees=9, patience=n, **FIXED), Context(demo.labels))
        for n in (2, None)
    ]
    assert [len(trees) for trees in grown] == [1, 9]


@pytest.mark.slow
def test_a_run_mixes_the_network_into_the_shortlist_only(demo):
    run = run_demo("rerank", recipe="fast", sample=60, overrides=CHANGES)
    assert [epoch["epoch"] for epoch in run.record.history] == [1, 2]
    approach, documents = harness.load_model(run).approach, demo.split("test", 60).documents
    pairs = approach.stage.describe_all(documents)
    [trees] = approach.trees.logits(pairs.features, [5], approach.context)
    read, expected = pairs.are_best(trees, 4), trees.copy()
    expected[read] = (trees[read] + approach.network.predict(pairs.where(read))) / 2
    scores = score_densely(approach, documents)
    np.testing.assert_allclose(scores[pairs.rows, pairs.columns], expit(expected), rtol=1e-5)
    np.testing.assert_allclose(score_densely(approach, documents[:1]), scores[:1], rtol=1e-4)
    reloaded = harness.ranking_metrics(scores, demo.split("test", 60).gold, 5)
    assert reloaded["nDCG@5"] == pytest.approx(run.metrics["nDCG@5"])
    # The folds do not depend on these settings.
    assert run_demo("rerank", recipe="fast", sample=60).record.warm_cache


@pytest.mark.slow
def test_a_stopped_run_resumes_in_the_networks_training(monkeypatch):
    options = {"recipe": "fast", "sample": 60, "overrides": CHANGES}
    whole, original, calls = run_demo("rerank", results="whole", **options), ListNetwork._logits, []

    def stop_in_the_second_epoch(self, *arguments):
        calls.append(self._model.training)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return original(self, *arguments)

    monkeypatch.setattr(ListNetwork, "_logits", stop_in_the_second_epoch)
    with pytest.raises(KeyboardInterrupt):
        run_demo("rerank", **options)
    resumed = run_demo("rerank", **options)
    assert sum(calls) == 3  # One batch an epoch, and only the second is repeated.
    assert resumed.metrics == whole.metrics
