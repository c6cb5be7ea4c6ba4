"""What `rerank` chooses for itself, and the families that read what a corpus offers."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import harness
from approaches.rerank import Rerank, RerankConfig
from approaches.rerank.config import Network
from approaches.rerank.defaults import from_statistics
from approaches.rerank.fallback import blended, choose_blend, choose_ranking
from approaches.rerank.families import FAMILIES, Batch, Candidates, Training
from harness import Context, Document, LabelSpace, Split, indicator_matrix, score_densely
from harness.plugins.recipes import recipes_of
from harness.text import DocumentIndex, TfidfBlock

FAST = {k: v for k, v in recipes_of("rerank")["fast"].items() if k != "description"}
PLAIN = RerankConfig(candidates=FAST["candidates"])
TITLED = [Document("", f"title {n}", f"body {n} and {n + 1}") for n in range(997)]


def corpus(size, documents=TITLED, labels=10, dated=False):
    rows = np.arange(size)
    gold = sparse.csr_array((np.ones(size), (rows, rows % labels)), shape=(size, labels))
    return Split([documents[row % len(documents)] for row in rows], gold, rows if dated else None)


def chosen_for(config, train):
    return from_statistics(config, train, train)


@pytest.mark.parametrize(
    ("size", "folds", "held_out", "leaves", "has_network", "has_neighbours"),
    [
        (500, 5, 5, 22, False, True),
        (40_000, 3, 3, 127, True, True),
        (100_000, 5, 3, 127, True, True),
        (600_000, 8, 1, 127, True, False),
    ],
)
def test_the_work_is_bounded_at_any_size(
    size, folds, held_out, leaves, has_network, has_neighbours
):
    chosen = chosen_for(PLAIN.model_copy(update={"ngram_index": None}), corpus(size))
    assert (chosen["folds"], chosen["held_out_folds"]) == (folds, held_out)
    assert (chosen["boosting"].leaves, bool(chosen["network"])) == (leaves, has_network)
    assert chosen["families"].neighbours == has_neighbours


def test_dates_bring_caution_and_given_settings_stay():
    given = {"held_out_folds": 2, "ngram_index": None, "boosting": {"leaves": 9}}
    config = RerankConfig(candidates=FAST["candidates"], **given)
    chosen = chosen_for(config, corpus(50_000, dated=True))
    assert "held_out_folds" not in chosen
    assert (chosen["boosting"].leaves, chosen["boosting"].patience) == (9, None)
    assert chosen["repeat_discount"] == 0.5
    assert chosen["network"].label_dropout > Network().label_dropout
    assert chosen_for(config, corpus(50_000, labels=30_000))["network"] is None


def test_the_indexes_suit_the_text():
    assert chosen_for(PLAIN, corpus(100))["title_index"].fields == ("title",)
    assert chosen_for(PLAIN, corpus(3000))["ngram_index"] is None  # No word is rare.
    compounds = [Document("", body=f"Wasserkraftwerk{n}") for n in range(100)]
    untitled = chosen_for(PLAIN, corpus(100, compounds))
    assert (untitled["title_index"], untitled["text_index"].fields) == (None, ("all",))
    assert untitled["ngram_index"].analysis.tokens == "characters"
    assert chosen_for(PLAIN, corpus(10_000))["text_index"].max_documents == 2000
    # Where every term is common, a limit would leave nothing.
    assert chosen_for(PLAIN, corpus(10_000, TITLED[:2]))["text_index"].max_documents is None


@pytest.mark.parametrize(("labels", "is_learned_from"), [(110, False), (5000, True)])
def test_unseen_labels_are_negatives_where_most_of_them_stay_unused(labels, is_learned_from):
    """Training has 100 labels once each, and validation ten new ones."""
    both = corpus(110, labels=labels)
    chosen = from_statistics(PLAIN, both.take(range(100)), both.take(range(100, 110)))
    assert chosen["unseen_negatives"] == is_learned_from


def test_the_ranker_must_show_that_it_helps():
    lead = np.tile([0.0, 1], 50)

    def with_changes(gained, lost):
        values = lead.copy()
        values[: 2 * gained : 2], values[1 : 2 * lost : 2] = 1, 0
        return values

    # 11 gains and 10 losses are 1 point, with a standard error of 4.6.
    assert choose_ranking(with_changes(11, 10), lead, lead) == "lead"
    assert choose_ranking(with_changes(11, 10), with_changes(1, 0), lead) == "blend"
    assert choose_ranking(with_changes(10, 0), with_changes(12, 3), lead) == "learned"
    assert choose_ranking(with_changes(10, 0), with_changes(20, 0), lead) == "blend"
    assert choose_ranking(None, lead, lead) == "lead"


def test_a_blend_joins_sources_of_any_scale():
    """Label 0 is right. Each source is sure of it in one document, and just wrong in the other."""
    scores = {"small": [[1, 0], [0.4, 0.6]], "large": [[40, 60], [100, 0]], "none": [[0, 0]] * 2}
    scores = {name: sparse.csr_array(np.array(own, np.float32)) for name, own in scores.items()}
    split = Split([Document("")] * 2, indicator_matrix([[0], [0]], 2))
    factors = choose_blend(scores, Context(LabelSpace("ab"), headline="P@1"), split, split)
    # Equal weights, over the mean of each source's two best scores.
    assert factors == {"small": 0.5 / 0.8, "large": 0.5 / 80}
    expected = [[0.875, 0.375]] * 2
    np.testing.assert_allclose(blended(scores, factors).toarray(), expected, rtol=1e-6)


def described(name, training, batch, columns):
    kind = FAMILIES[name]
    family = kind(training.labels, training.split.gold, kind.learn(training), training.config)
    candidates = Candidates(np.zeros(len(columns), int), np.array(columns))
    return dict(family.features(batch, family.evidence(batch), candidates))


@pytest.mark.slow
def test_a_phrase_takes_the_credit_from_the_words_beside_it():
    texts = ["fever cough", "fever rash", "fever pain", "cough", "rash"]
    gold = indicator_matrix([[0], [0], [0], [1], []], 2)
    train = Split([Document("", body=text) for text in texts], gold)
    index = DocumentIndex.fit([TfidfBlock(word_pairs=False)], train.documents)
    training = Training(train, LabelSpace(["a", "b"]), PLAIN, {"text": index})

    def found(text):
        documents = [Document("", body=text)]
        batch = Batch(documents, None, {}, {}, {"text": index.tfidf.transform(documents)})
        return described("phrases", training, batch, [0, 1])

    fever, cough = found("fever"), found("cough")
    assert fever["text_precision"] == pytest.approx([3 / (3 + 2), 0])
    assert cough["text_dice"] == pytest.approx([2 / (2 + 3 + 1), 2 / (2 + 1 + 1)])
    # By counts alone, "cough" would have 1 / (2 + 2) for both labels.
    assert cough["text_best"][1] == pytest.approx(1 / (2 + 2))
    assert 0 < cough["text_best"][0] < 0.02
    assert fever["text_best"][0] > 0.5  # Of at most 3 / (3 + 2).


def test_recency_counts_from_the_end_of_training():
    train = Split([Document("")] * 4, indicator_matrix([[0], [0, 1], [], [1]], 3), np.arange(4))
    found = described("recency", Training(train, LabelSpace("abc"), PLAIN, {}), None, range(3))
    np.testing.assert_array_equal(found["last_use"], [0.5, 0, np.nan])
    np.testing.assert_array_equal(found["first_use"], [0.75, 0.5, np.nan])
    assert found["latest_rate"] == pytest.approx([0, 1, 0], abs=1e-3)


def reloaded(approach, config, folder):
    approach.save(folder)
    loaded = Rerank(config, Context(approach.labels))
    loaded.load(folder)
    return loaded


@pytest.mark.slow
def test_on_ready_features_a_perfect_source_is_kept_and_the_choices_say_so(tmp_path):
    documents = [Document("", features=f"{n}:1 {10 + n % 3}:0.5") for n in range(10)]
    train, validation = corpus(40, documents), corpus(10, documents)
    config = RerankConfig(**FAST | {"boosting": {"trees": 5}})
    approach = Rerank(config, Context(LabelSpace("0123456789")))
    approach.fit(train, validation)
    choices = approach.context.notes.choices
    assert (choices["ranking"], choices["candidates"]["match"]) == ("lead", None)
    assert list(approach.stage.sources) == [choices["lead"]]
    scores = score_densely(reloaded(approach, config, tmp_path), documents)
    assert scores.argmax(axis=1).tolist() == list(range(10))


@pytest.mark.slow
@pytest.mark.parametrize("ranking", ["learned", "blend"])
def test_its_choices_repeat_the_model_without_validation_labels(demo, ranking, tmp_path):
    train, validation = demo.split("train", 80), demo.split("validation", 30)
    config = RerankConfig(**FAST | {"ranking": ranking, "boosting": {"trees": 20, "patience": 2}})
    first = Rerank(config, Context(demo.labels))
    first.fit(train, validation)
    again = Rerank(first.config, Context(demo.labels))
    again.fit(train, replace(validation, gold=sparse.csr_array(validation.gold.shape)))
    expected = score_densely(first, validation.documents)
    for other in (again, reloaded(first, config, tmp_path)):
        np.testing.assert_array_equal(score_densely(other, validation.documents), expected)
    assert harness.ranking_metrics(expected, validation.gold, 5)["RP@5"] > 0.7
