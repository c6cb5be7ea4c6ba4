"""What `dual_encoder` chooses for itself, on synthetic corpora."""

import math

import numpy as np
import pytest
from scipy import sparse

from approaches.dual_encoder import DualEncoder, DualEncoderConfig
from approaches.dual_encoder.choice import _sizes, choose_settings
from approaches.dual_encoder.emphasis import association, feature_weights
from harness import Context, Document, LabelSpace, Split, indicator_matrix, score_densely

CONTEXT = Context(LabelSpace([f"L{n}" for n in range(10)]), headline="P@1")
NO_BACKBONE = {"subwords": False, "width": 16, "terms": [{"word_pairs": False}]}


def corpus(count, noise, seed=0):
    """One word gives the label, and `noise` others say nothing."""
    rng = np.random.default_rng(seed)
    texts = (" ".join(f"w{word}" for word in rng.integers(1500, size=noise)) for _ in range(count))
    documents = [Document("", body=f"sign{n % 10} {text}") for n, text in enumerate(texts)]
    return Split(documents, indicator_matrix([[n % 10] for n in range(count)], 10))


def accuracy(approach, split):
    return np.mean(score_densely(approach, split.documents).argmax(axis=1) == split.gold.indices)


def test_association_is_the_g_statistic_of_the_best_label():
    gold = indicator_matrix([[0]] * 10 + [[1]] * 9 + [[2]], 3)
    # The features: with label 0, in every document, and with a label of one document.
    features = indicator_matrix([[0, 1]] * 10 + [[1]] * 9 + [[1, 2]], 3) * 0.3
    assert association(features, gold) == pytest.approx([40 * math.log(2), 0, 0])
    assert feature_weights(features, gold, 2) == pytest.approx([(4 * math.log(2)) ** 2, 1, 1])


@pytest.mark.parametrize(
    ("documents", "labels", "expected"),
    [
        (500, 50, (128, 20, True)),
        (45_000, 4000, (1024, 5, True)),
        (600_000, 10**5, (1024, 3, False)),
    ],
)
def test_sizes_follow_the_corpus(documents, labels, expected):
    rows = np.arange(documents)
    gold = sparse.csr_array((np.ones(documents), (rows, rows % labels)))
    sizes = _sizes(DualEncoderConfig(), Split([Document("")] * documents, gold))
    assert (sizes["batch_size"], sizes["epochs"], sizes["mine_exactly"]) == expected


@pytest.mark.slow
def test_emphasis_is_chosen_where_one_word_of_many_counts_and_the_model_keeps_it(tmp_path):
    train, validation, test = (corpus(100, 200, seed) for seed in range(3))
    config = DualEncoderConfig(static=NO_BACKBONE, epochs=5)
    plain = DualEncoder(DualEncoderConfig(static=NO_BACKBONE | {"emphasis": 0}, epochs=5), CONTEXT)
    chosen, loaded = DualEncoder(config, CONTEXT), DualEncoder(config, CONTEXT)
    plain.fit(train, validation)
    chosen.fit(train, validation)
    chosen.save(tmp_path)
    loaded.load(tmp_path)
    assert (loaded.config.static.emphasis, loaded.config.epochs) == (2, 5)
    assert accuracy(plain, test) < 0.8
    assert accuracy(loaded, test) == 1


@pytest.mark.parametrize(("noise", "held_out", "trials"), [(200, 30, 2), (5, 30, 0), (200, 5, 0)])
def test_a_trial_needs_a_reason_and_a_gain(noise, held_out, trials):
    tried = []

    def same_scores(config, train, documents):
        tried.append(config.static.emphasis)
        return np.ones((len(documents), 10))

    splits = corpus(40, noise), corpus(held_out, noise)
    choices = choose_settings(DualEncoderConfig(), *splits, CONTEXT, same_scores)
    assert tried == [0, 2][:trials]
    assert (choices["static"].emphasis, choices["prior"]) == (0, 0.5)


def test_labels_whose_names_have_no_feature_are_learned():
    train = corpus(40, 0)
    approach = DualEncoder(DualEncoderConfig(static=NO_BACKBONE, epochs=5), CONTEXT)
    approach.fit(train, train)
    assert accuracy(approach, train) == 1
