"""The compiled loops of `rerank` against plain versions, and rows that must not cost gigabytes."""

import numpy as np
import pytest
from scipy import sparse

import harness
from approaches.dual_encoder.emphasis import association
from approaches.rerank import Rerank, RerankConfig, similarities
from approaches.rerank.families import FAMILIES, Training
from approaches.rerank.forest import Forest
from harness import Context, Document, LabelSpace, Split, indicator_matrix
from harness.text import NameMatcher, TextAnalysis
from tests.memory_cap import memory_cap

CONTEXT = Context(LabelSpace([]))
SMALL = {
    "candidates": {"knn": {"approach": "knn", "top": 10, "config": {"neighbours": 5, "power": 1}}},
    "lead": "knn",
    "ranking": "learned",
    "folds": 2,
    "boosting": {"trees": 3, "learning_rate": 0.5, "feature_share": 1, "random_thresholds": False},
}


def grown(leaves, rows=1500):
    """A LightGBM model, and values for it: missing where it has seen that, and where it has not."""
    import lightgbm

    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, 4)).astype(np.float32)
    values[rng.random(rows) < 0.3, 0], values[:, 3] = np.nan, values[:, 3].round()
    targets = np.nan_to_num(values, nan=1).sum(axis=1) + rng.normal(size=rows) > 0
    options = {"objective": "binary", "num_leaves": leaves, "min_data_in_leaf": 1, "num_threads": 1}
    booster = lightgbm.train(options | {"verbosity": -1}, lightgbm.Dataset(values, targets), 6)
    values[::7, 1] = np.nan
    return booster, values


@pytest.mark.slow
@pytest.mark.parametrize("leaves", [2, 128, 300])
def test_the_forest_gives_lightgbms_own_logits(leaves):
    booster, values = grown(leaves)
    first, every = Forest(booster.model_to_string()).logits(values, [2, 100], CONTEXT)
    np.testing.assert_array_equal(first, booster.predict(values, raw_score=True, num_iteration=2))
    np.testing.assert_array_equal(every, booster.predict(values, raw_score=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("split_feature=", "split_feature=7"),
        ("left_child=-1", "left_child=0"),
        ("right_child=-2", "right_child=-3"),
        ("leaf_value=", "leaf_value=0 "),
        ("end of trees", ""),
    ],
)
def test_edited_trees_never_reach_the_compiled_loop(old, new):
    text = grown(2, rows=100)[0].model_to_string()
    with pytest.raises(ValueError, match=r"malformed|incomplete"):
        Forest(text.replace(old, new))


def test_similarities_are_ranked_faded_and_averaged():
    values = np.array([[0.5, 0.75, 0.5, 0.25], [0, 0, 0, 1]], np.float32)
    assert similarities.nearest(values, 3)[0].tolist() == [[1, 0, 2], [3, 0, 1]]
    fading = np.array([[1, 0.5], [1, 1]], np.float32), np.array([0, 1, 0, 0])
    positions, faded = similarities.nearest(values, 9, fading)
    assert (positions[0].tolist(), faded[0].tolist()) == ([0, 2, 1, 3], [0.5, 0.5, 0.375, 0.25])
    # 70 rows are more than the loop takes at once. Label 1 has no example.
    examples = similarities.arrays_of(indicator_matrix([[0, 1], [], [2, 3]], 4))
    pairs = np.array([0, 0, 0, 69]), np.array([0, 1, 2, 2])
    means, best = similarities.means_over_examples(np.tile(values, (35, 1)), examples, *pairs)
    assert (means.tolist(), best.tolist()) == ([0.625, 0, 0.375, 0.5], [0.625, 0.5] * 35)


def test_a_matcher_is_shared_while_it_is_in_use():
    labels, plain = LabelSpace(["a", "b"]), TextAnalysis(stemmer=None)
    matcher = NameMatcher.shared(labels, plain)
    assert NameMatcher.shared(labels, plain) is matcher
    assert NameMatcher.shared(LabelSpace(["a", "c"]), plain) is not matcher
    assert NameMatcher.shared(labels, TextAnalysis(stemmer="en")) is not matcher


def catalogue(size, labels, crowded=()):
    """Document n is about topic n % 5, and has that label. The first has the `crowded` ones too."""
    documents = [Document(str(n), f"abstract topic{n % 5}", "the body") for n in range(size)]
    gold = [{n % 5, *(crowded if n == 0 else ())} for n in range(size)]
    return Split(documents, indicator_matrix(gold, labels))


def fitted(train, validation, **changes):
    labels = LabelSpace(f"{n:05}" for n in range(train.gold.shape[1]))
    approach = Rerank(RerankConfig(**SMALL | changes), Context(labels))
    approach.fit(train, validation)
    return approach


@pytest.fixture(scope="module")
def compiled():
    fitted(catalogue(40, 10), catalogue(10, 10))


@pytest.mark.slow
def test_a_document_with_20000_labels_costs_little(compiled):
    train, validation = catalogue(40, 20_000, range(20_000)), catalogue(10, 20_000)
    with memory_cap(megabytes=600):
        approach = fitted(train, validation)
        # Each of these has that document as a neighbour, and is handed all its labels.
        documents = [Document("", "abstract topic0", "the body")] * 60
        best = harness.score_sparsely(approach, documents, 1)
    assert best.indices.tolist() == [0] * 60


def test_only_a_crowded_document_is_left_out_of_the_pairs_of_labels():
    def together(crowded):
        train = Split([Document("")] * 2, indicator_matrix([[0, 1], range(crowded)], 3000))
        return FAMILIES["cooccurrence"].learn(Training(train, None, None, {}))["together"]

    assert (together(100)[0, 1], together(100).nnz) == (2, 100 * 99)
    assert (together(3000)[0, 1], together(3000).nnz) == (1, 2)


@pytest.mark.slow
def test_the_encoders_emphasis_takes_a_crowded_document_in_parts():
    features = indicator_matrix([range(1000), [0], [], []], 1000)
    gold = indicator_matrix([range(20_000), [0], [], []], 20_000)
    with memory_cap(megabytes=200):
        found = association(features, gold)
    assert found == pytest.approx([8 * np.log(2)] + [0] * 999)


@pytest.mark.slow
def test_sizes_beyond_what_exists_cost_nothing(compiled):
    train, validation, huge = catalogue(40, 10), catalogue(10, 10), 100_000_000
    source = SMALL["candidates"]["knn"] | dict.fromkeys(["top", "top_rare", "top_unseen"], huge)
    changes = {"candidates": {"knn": source}, "boosting": SMALL["boosting"] | {"leaves": huge}}
    with memory_cap(megabytes=100):
        scores = sparse.csr_array(fitted(train, validation, **changes).score(validation.documents))
    assert harness.top_k(scores, 1).ravel().tolist() == [0, 1, 2, 3, 4] * 2
