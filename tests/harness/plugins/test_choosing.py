from dataclasses import replace

import numpy as np
import pytest

import harness
from approaches.knn import Knn, KnnConfig
from approaches.label_tree import LabelTree, LabelTreeConfig
from harness import Context, Document, Part, SettingSearch, Split, indicator_matrix
from tests.support import run_demo


def split_of(rows, width):
    documents = [Document(str(n), "text") for n in range(len(rows))]
    return Split(documents, indicator_matrix(rows, width))


@pytest.mark.parametrize(
    ("headline", "expected"),
    [
        ("P@1", [0, 1]),
        ("RP@3", [1 / 2, 1]),
        ("MAP", [(1 / 2 + 2 / 4) / 2, 1]),
        ("UFET-F1", [(1 / 2 + 2 / 4) / 2, 1]),
        ("train-labels/P@1", [1, 0]),
    ],
)
def test_the_headline_of_each_labelled_document(demo, headline, expected):
    train, validation = split_of([[1, 2, 3]], 4), split_of([[1, 3], [], [0]], 4)
    scores = np.tile(np.float32([4, 3, 2, 1]), (3, 1))
    values = Context(demo.labels, headline=headline).headline_values(scores, train, validation)
    assert values.tolist() == pytest.approx(expected)


def test_a_setting_must_win_by_more_than_noise(demo):
    validation = split_of([[0]] * 100, 2)

    def right_for(*rows):
        scores = np.tile(np.float32([0, 1]), (100, 1))
        scores[np.r_[rows], 0] = 2
        return scores

    first, lucky = right_for(np.s_[:50]), right_for(np.s_[:30], np.s_[50:72])
    search = SettingSearch(Context(demo.labels, headline="P@1"), validation, validation)
    assert search.best_of([first, lucky]) == 0
    assert search.best_of([first, lucky, right_for(np.s_[:55])]) == 2
    assert not search.accepts(first)
    assert not SettingSearch(
        Context(demo.labels), validation, split_of([[0], []] * 19, 2)
    ).is_possible


@pytest.fixture(scope="module")
def noisy(demo):
    """One word hints at the label, and ten others are noise that a close fit would learn."""
    rng = np.random.default_rng(0)
    labels = rng.integers(8, size=2000)
    hints = np.where(rng.random(2000) < 0.4, labels, rng.integers(8, size=2000))
    noise = rng.integers(100, size=(2000, 10))
    texts = [
        " ".join([f"h{h}", *(f"n{n}" for n in own)]) for h, own in zip(hints, noise, strict=True)
    ]
    documents = [Document(str(n), body=text) for n, text in enumerate(texts)]
    whole = Split(documents, indicator_matrix(labels[:, None], len(demo.labels)))
    return whole.take(range(600)), whole.take(range(600, 2000))


def test_noisy_labels_get_more_regularisation_and_given_settings_stay(demo, noisy):
    words = [{"word_pairs": False}]
    tree = LabelTree(LabelTreeConfig(features=words, smallest_weight=0), Context(demo.labels))
    tree.fit(*noisy)
    assert tree.config.cost < 1
    assert tree.choices.keys() == {"cost", "max_leaves", "beam"}
    knn = Knn(KnnConfig(features=words, power=1), Context(demo.labels))
    knn.fit(*noisy)
    assert knn.choices.keys() == {"neighbours"}
    assert knn.config.neighbours > 30


@pytest.mark.parametrize("name", ["label_tree", "knn"])
def test_the_chosen_settings_give_the_same_model_with_no_validation_labels(demo, noisy, name):
    train, validation = noisy
    context, part = Context(demo.labels), Part(approach=name)
    chooser, settled = part.create(context), part.settled(context, *noisy).create(context)
    chooser.fit(*noisy)
    settled.fit(train, replace(validation, gold=indicator_matrix([[]] * 1400, len(demo.labels))))
    assert not settled.choices
    assert f"{name}.features" in context.notes.choices
    assert not (chooser.score(validation.documents) != settled.score(validation.documents)).nnz


def test_a_run_records_its_choices_and_its_model_keeps_them():
    run = run_demo("label_tree")
    assert run.record.config["cost"] == "auto"
    assert run.record.stage_seconds.keys() >= {"choose", "fit"}
    config = harness.load_model(run.folder).approach.config.model_dump(mode="json")
    assert config == run.record.config | run.record.choices


def test_a_wrong_value_is_named_once():
    with pytest.raises(harness.HarnessError, match=r": cost: [^;]* greater than 0, or auto\. Its"):
        run_demo("label_tree", overrides={"cost": 0})
    with pytest.raises(harness.HarnessError, match=r": features\.0\.weight: [^;]* than 0"):
        run_demo("label_tree", overrides={"features": [{"weight": 0}]})
