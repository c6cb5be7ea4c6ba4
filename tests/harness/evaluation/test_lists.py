import re
import socket

import numpy as np
import pytest
from seqeval import metrics as seqeval

from harness import Document, HarnessError, Split, TaggedList, gold_pairs, indicator_matrix
from harness.core.tagging import category_scores, token_categories
from harness.evaluation.outputs import ScoredSplit, TaggedSplit
from harness.evaluation.protocols import GoldSubdomainsProtocol
from harness.metrics import SPAN_MODULE
from harness.metrics.frequency import LabelFrequency
from harness.metrics.spans import span_counts, span_metrics

# heading , white sugar , raw sugar
CATEGORIES = np.array([-1, -1, 0, 0, -1, 1, 1])


def spans(predicted, gold, categories=CATEGORIES):
    tags = (np.array([mark == "I" for mark in row]) for row in (predicted, gold))
    return span_metrics(span_counts(*tags, np.array(categories))[None])


def test_half_a_category_is_wrong_strictly_and_right_when_relaxed():
    found = spans("..I....", "..II...")
    assert (found["strict/F1"], found["relaxed/F1"]) == (0, 1)
    assert (found["strict/accuracy"], found["relaxed/accuracy"]) == (6 / 7, 1)


def test_neighbours_are_two_spans_with_or_without_a_separator_token():
    assert spans("..II...", "..II.II")["strict/R"] == 0.5
    assert spans("II..", "IIII", [0, 0, 1, 1])["strict/R"] == 0.5


def test_a_tagged_separator_or_heading_costs_only_the_strict_score():
    found = spans("I.IIIII", "..II.II")
    assert (found["strict/F1"], found["relaxed/F1"]) == (0, 1)


def test_the_evaluate_module_needs_no_network_and_agrees_with_seqeval(monkeypatch):
    import evaluate

    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("used the network"))
    rng = np.random.default_rng(0)
    gold = [np.isin(CATEGORIES, rng.choice(3, 2)) for _ in range(60)]
    predicted = [row ^ (rng.random(7) < 0.2) for row in gold]
    widened = [[c >= 0 and row[c == CATEGORIES].any() for c in CATEGORIES] for row in predicted]
    gold, predicted, widened = (
        [["I-CONCEPT" if tag else "O" for tag in row] for row in rows]
        for rows in (gold, predicted, widened)
    )
    found = evaluate.load(SPAN_MODULE).compute(
        predictions=predicted, references=gold, categories=[CATEGORIES] * 60
    )
    for mode, tags in (("strict", predicted), ("relaxed", widened)):
        assert found[f"{mode}/P"] == pytest.approx(seqeval.precision_score(gold, tags))
        assert found[f"{mode}/R"] == pytest.approx(seqeval.recall_score(gold, tags))
        assert found[f"{mode}/F1"] == pytest.approx(seqeval.f1_score(gold, tags))
        assert found[f"{mode}/accuracy"] == pytest.approx(seqeval.accuracy_score(gold, tags))


@pytest.fixture
def protocol(demo):
    return GoldSubdomainsProtocol(demo.labels, LabelFrequency.of(demo.splits["train"]))


def test_decisions_count_once_in_each_revealed_list(demo, protocol):
    names = demo.labels.names
    gold = indicator_matrix([[names.index("fuel oil"), names.index("ferry")]], len(names))
    # Fuel oil is right in two lists, coal is wrong in one, and wine's list is not revealed.
    scores = np.array([[name in ("fuel oil", "coal", "wine") for name in names]], float)
    found = protocol.evaluate(ScoredSplit(Split([Document("a")], gold), [scores]), 0.5).metrics
    assert found["relaxed/P"] == found["relaxed/R"] == found["strict/F1"] == pytest.approx(2 / 3)
    assert found["strict/accuracy"] is None


def tag_with(labels, choices, scores):
    offsets = np.array([match.span() for match in re.finditer(r"\w+|,", choices.text)])
    by_category = [*(scores[labels.column[term.id]] for term in choices.categories), 0]
    return TaggedList(offsets, np.array(by_category)[token_categories(choices, offsets)])


def test_a_tagger_and_a_scorer_with_the_same_beliefs_get_the_same_figures(demo, protocol):
    split = demo.splits["validation"]
    scores = 0.7 * np.random.default_rng(0).random(split.gold.shape) + 0.3 * split.gold.toarray()
    answers = [
        (pair, tag_with(demo.labels, pair.question.choices, scores[pair.row]))
        for pair in gold_pairs(split, demo.labels)
    ]
    outputs = TaggedSplit(split, answers), ScoredSplit(split, [scores[:70], scores[70:]])
    threshold = protocol.best_threshold(outputs[0])
    assert threshold == protocol.best_threshold(outputs[1])
    tagged, scored = (protocol.evaluate(o, threshold, [3, 99]).per_document for o in outputs)
    np.testing.assert_equal(tagged, scored)
    assert tagged["relaxed/gold"].all()


def test_a_tagger_cannot_skip_categories(demo):
    choices = demo.labels.lists[0]
    with pytest.raises(HarnessError, match="No token covers"):
        category_scores(choices, TaggedList(np.array(choices.spans[:1]), np.ones(1)))
