"""The options that go beyond the paper."""

import json
import math

import numpy as np
import pytest
import torch
from scipy.special import expit

import harness
from approaches.qa_multianswer import QaConfig, QaMultianswer
from approaches.qa_multianswer.examples import TrainingExample, held_out_predictions, variants
from approaches.qa_multianswer.lists import AnswerCounts, ListQuery
from approaches.qa_multianswer.tagger import ListTagger
from eurovoc import CategoryList
from harness import Document, Question, category_scores
from harness.backbones import resolve_backbone
from tests.support import run_demo


@pytest.fixture
def context(demo, tiny_bert):
    return harness.Context(demo.labels, chosen_backbone=resolve_backbone(str(tiny_bert)))


@pytest.fixture
def asked(demo):
    choices = max(demo.labels.lists, key=lambda found: len(found.categories))
    return ListQuery(
        Document("1", "On wine"), choices, np.zeros(len(choices.categories), np.float32)
    )


@pytest.fixture
def lessons_of(demo, context, monkeypatch):
    """The first form of each lesson that a config would train on, with the fitted approach."""

    def lessons_of(**settings):
        taught = []
        monkeypatch.setattr(ListTagger, "fit", lambda _, lessons, __: taught.extend(lessons))
        approach = QaMultianswer(QaConfig(**settings), context)
        approach.fit(demo.splits["train"], demo.split("validation", 5))
        return [forms[0] for forms in taught], approach

    return lessons_of


def names(lesson):
    return [term.name for term in lesson.query.choices.categories]


def test_cut_and_shuffled_lists_keep_their_answers(asked):
    size = len(asked.shifts)
    lesson = TrainingExample(asked, np.isin(np.arange(size), [1, 4]))
    config = QaConfig(training_orders=5, training_categories=2)
    forms = list(variants(lesson, config, np.random.default_rng(0), may_cut=True))
    for form in forms:
        assert set(np.array(names(form))[form.answers]) == {names(lesson)[1], names(lesson)[4]}
        assert form.query.shifts == pytest.approx([math.log((size - 2) / 2)] * 4)
    assert len({tuple(form.answers) for form in forms}) > 1


def test_scoring_averages_each_token_over_the_orders(context, asked):
    once, thrice = (ListTagger(QaConfig(scoring_orders=n), context) for n in (1, 3))

    def by_own_place(tagger, order):
        form = asked.pick(order)
        categories = tagger.builder.list_tokens(form.choices).categories
        chances = tagger.tag([form])[0].probabilities
        return np.concatenate([chances[categories == place] for place in np.argsort(order)])

    each = [by_own_place(once, order) for order in asked.orders(3)]
    assert not np.allclose(each[0], each[1], atol=1e-3)
    found = by_own_place(thrice, asked.orders(1)[0])
    np.testing.assert_allclose(found, np.mean(each, axis=0), atol=1e-6)


def test_a_pooled_category_has_the_mean_of_its_tokens_and_one_label(context, asked):
    by_token, pooled = (ListTagger(QaConfig(pooling=p), context) for p in ("token", "category"))
    categories = pooled.builder.list_tokens(asked.choices).categories
    odds, means = (
        torch.logit(torch.tensor(t.tag([asked])[0].probabilities)) for t in (by_token, pooled)
    )
    longest = categories == np.bincount(categories[categories >= 0]).argmax()
    assert longest.sum() > 1
    assert means[longest].tolist() == pytest.approx(
        [odds[longest].mean().item()] * int(longest.sum()), abs=1e-5
    )
    assert (means[categories < 0] == -torch.inf).all()
    answers = np.arange(len(asked.shifts)) == 2
    ((_, labels),) = pooled.labelled_windows(TrainingExample(asked, answers))
    assert labels[labels >= 0].tolist() == answers.tolist()


def test_a_documents_own_answers_are_not_in_its_prior(demo, lessons_of):
    (lesson, *_), _ = lessons_of(prior=True, tagger_documents=1)
    train = demo.splits["train"]
    others = AnswerCounts.of(train.take(range(1, len(train))), demo.labels)
    np.testing.assert_allclose(lesson.query.shifts, others.prior(lesson.query.choices))


def test_the_prior_follows_its_category_into_any_order(lessons_of, asked):
    _, approach = lessons_of(prior=True, tagger_documents=1)
    torch.nn.init.zeros_(approach.tagger.network.classifier.weight)
    backwards = CategoryList(asked.choices.heading, asked.choices.categories[::-1])
    found = category_scores(backwards, approach.tag([Question(asked.document, backwards)])[0])
    np.testing.assert_allclose(found[::-1], expit(approach.counts.prior(asked.choices)), rtol=1e-5)


def test_hard_negatives_are_lists_with_no_answer(demo, lessons_of):
    lessons, _ = lessons_of(hard_negatives=2, tagger_documents=10)
    empty, train = [lesson for lesson in lessons if not lesson.answers.any()], demo.splits["train"]
    assert len(empty) == 20
    for lesson in empty:
        gold = train.columns_of(train.ids.index(lesson.query.document.id))
        assert not {demo.labels.names[column] for column in gold} & set(names(lesson))


@pytest.mark.parametrize("count", [1, 100, 250, 600])
def test_first_stage_scores_for_training_come_out_of_fold(demo, count):
    train, rows = demo.split("train", 600), np.arange(count)

    def rank(rest, documents):
        assert not set(rest.ids) & {document.id for document in documents}
        assert len(rest) >= 400
        return np.array([document.id for document in documents])

    assert held_out_predictions(train, rows, rank).tolist() == train.ids[:count]


@pytest.mark.parametrize("merged", [True, False])
def test_only_the_candidates_are_asked_and_the_rest_keep_their_order(demo, lessons_of, merged):
    candidates = {"approach": "knn", "top": 4, "merged": merged}
    _, approach = lessons_of(candidates=candidates, tagger_documents=5)
    documents = demo.split("test", 6).documents
    ours, theirs = (
        harness.top_k(score(documents), 8) for score in (approach.score, approach.score_first_stage)
    )
    assert np.sort(ours[:, :4]).tolist() == np.sort(theirs[:, :4]).tolist()
    assert ours[:, :4].tolist() != theirs[:, :4].tolist()
    assert ours[:, 4:].tolist() == theirs[:, 4:].tolist()


@pytest.mark.slow
def test_a_run_with_every_option(tiny_bert, demo, cli):
    changes = {"epochs": 1, "tagger_documents": 30, "pooling": "category", "prior": True}
    changes |= {"training_orders": 2, "scoring_orders": 2, "hard_negatives": 1}
    changes |= {"training_categories": 4, "candidates": {"approach": "knn", "top": 6}}
    changes |= {"measure": {"lists_on": 20, "flips": True, "zero_shot": True}}
    run = run_demo(
        "qa_multianswer", recipe="demo", backbone=tiny_bert, sample="full", overrides=changes
    )
    assert run.metrics["first-stage/RP@5"] == run_demo("knn").metrics["RP@5"]
    assert [(found.protocol, found.documents) for found in run.record.own_evaluations()] == [
        ("open", 150),
        ("gold-subdomains", 20),
    ]
    assert run.record.train_documents == 600
    page = cli("leaderboard", "--format", "markdown").out
    assert all(mark in page for mark in ("first-stage/RP@5", "zero-shot test", "zero/relaxed/F1"))
    document = demo.splits["test"].documents[0]
    (found,) = harness.load_model(run).predict([document], top=1)
    stored = np.load(run.folder / "scores/test/000000.npy")[0]
    assert found.labels[0].score == pytest.approx(stored.max(), abs=1e-5)

    command = ["predict", run.folder, "--title", "Decision on wine", "--top-k", 1, "--explain"]
    best = json.loads(cli(*command, "--format", "jsonl").out)["labels"][0]
    (listed,) = best["explanation"]["texts"].values()
    spans = {listed[s["start"] : s["end"]]: s["weight"] for s in best["explanation"]["spans"]}
    assert spans[best["name"].lower()] == pytest.approx(best["score"])
