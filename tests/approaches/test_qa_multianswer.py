import numpy as np
import pytest
import torch

import harness
from approaches.qa_multianswer import QaConfig, QaMultianswer
from approaches.qa_multianswer.windows import IGNORED, WindowBuilder
from eurovoc import CategoryList, Term
from harness.backbones import resolve_backbone
from harness.neural import load_encoder, load_tokenizer, pad
from tests.support import run_demo


@pytest.fixture(scope="module")
def tokenizer(tiny_bert):
    return load_tokenizer(resolve_backbone(str(tiny_bert)))


def windows_of(builder, title, choices):
    return builder.windows(title, choices, np.zeros(len(choices.categories), np.float32))


def labelled(builder, title, choices, answers):
    found = windows_of(builder, title, choices)
    return [(window.sequence.ids, window.labels(np.array(answers))) for window in found]


def test_real_pair_counts(real):
    counts = [real.labels.lists_with_answers(split.gold).nnz for split in real.splits.values()]
    assert counts == [204_975, 27_144, 27_295]
    assert len(harness.gold_pairs(real.splits["test"], real.labels)) == 27_295


def test_the_papers_example(real, tokenizer):
    (split,) = (split for split in real.splits.values() if "32007R0464" in split.ids)
    pairs = harness.gold_pairs(split.take([split.ids.index("32007R0464")]), real.labels)
    (pair,) = (p for p in pairs if p.question.choices.heading.name == "beverages and sugar")
    title, builder = pair.question.document.title, WindowBuilder(tokenizer, 512, 256)
    ((ids, labels),) = labelled(builder, title, pair.question.choices, pair.answers)
    assert tokenizer.decode(ids[labels == 1]) == "white sugar raw sugar"
    first, ignored = labels.argmax(), len(tokenizer(title)["input_ids"])
    assert labels[first - 1 : first + 6].tolist() == [0, 1, 1, 0, 1, 1, 0]
    assert np.flatnonzero(labels == IGNORED).tolist() == [*range(ignored), len(ids) - 1]


def test_one_window_is_what_the_tokenizer_makes_of_the_pair(demo, tokenizer):
    choices = demo.labels.lists[0]
    (window,) = windows_of(WindowBuilder(tokenizer, 512, 256), "Rules on wheat", choices)
    expected = tokenizer("Rules on wheat", choices.text, return_token_type_ids=True)
    assert window.sequence.ids.tolist() == expected["input_ids"]
    assert window.sequence.segments.tolist() == expected["token_type_ids"]


def test_a_comma_inside_a_name_is_tagged_with_it(demo, tokenizer):
    (choices,) = (found for found in demo.labels.lists if found.heading.name == "banking")
    answers = ["," in term.name for term in choices.categories]
    ((ids, labels),) = labelled(WindowBuilder(tokenizer, 512, 9), "a [SEP] b", choices, answers)
    assert tokenizer.decode(ids[labels == 1]) == "fees, fines and levies"
    assert list(ids).count(tokenizer.sep_token_id) == 2


def test_long_lists_split_between_categories_and_lose_none(real, tokenizer):
    builder = WindowBuilder(tokenizer, 200, 30)
    for choices in real.labels.lists:
        tokens, windows = builder.list_tokens(choices), windows_of(builder, "long " * 99, choices)
        assert max(map(len, windows)) <= 200
        answered = np.concatenate([w.sequence.ids[w.of_input] for w in windows])
        assert answered.tolist() == tokens.ids.tolist()
        held = [set(w.categories) - {-1} for w in windows]
        assert sum(map(len, held)) == len(choices.categories)


@pytest.fixture
def fitted(demo, tiny_bert):
    context = harness.Context(demo.labels, chosen_backbone=resolve_backbone(str(tiny_bert)))
    approach = QaMultianswer(QaConfig(epochs=1, max_length=24, max_title_tokens=9), context)
    approach.fit(demo.split("train", 20), demo.split("validation", 5))
    return approach


def test_only_the_last_layer_learns(fitted):
    before, encoder = load_encoder(fitted.context.backbone), fitted.tagger.network.encoder
    original = before.state_dict()
    assert all(torch.equal(v, original[k]) for k, v in encoder.model.state_dict().items())
    last = (model.encoder.layer[-1].output.dense.weight for model in (before, encoder.upper))
    assert not torch.equal(*last)


@pytest.mark.slow
def test_the_loss_in_pieces_is_the_loss_of_one_padded_batch(demo, fitted):
    windows, labels = [], []
    for pair in harness.gold_pairs(demo.split("train", 6), demo.labels):
        question = pair.question
        found = windows_of(fitted.tagger.builder, question.document.title, question.choices)
        windows, labels = windows + found, labels + [w.labels(pair.answers) for w in found]
    network = fitted.tagger.network
    pieces, odds = list(network.losses(windows, labels)), network(windows)
    logits, targets = torch.stack([0 * odds, odds], dim=1), pad(labels, "cpu", IGNORED)[0]
    assert len(pieces) > 1
    torch.testing.assert_close(sum(pieces), torch.nn.functional.cross_entropy(logits, targets))


@pytest.mark.slow
def test_it_learns(tiny_bert):
    changes = {"epochs": 4, "learning_rate": 0.01, "sample.train": 120}
    changes |= {"sample.validation": 30, "sample.test": 30}
    run = run_demo("qa_multianswer", backbone=tiny_bert, recipe="demo", overrides=changes)
    assert run.record.history[-1]["train_loss"] < 0.85 * run.record.history[0]["train_loss"]
    assert run.metrics["RP@5"] > 0.4  # Five of the router's 18 labels, by chance, give under 0.3.


@pytest.mark.slow
def test_a_warm_cache_changes_no_figure(tiny_bert):
    changes = {"epochs": 2, "learning_rate": 0.01, "test_each_epoch": True}
    options = {"backbone": tiny_bert, "recipe": "demo", "overrides": changes, "force": True}
    cold, warm = (run_demo("qa_multianswer", sample=6, **options).record for _ in range(2))
    assert ["cached_states" in run.stage_seconds for run in (cold, warm)] == [False, True]
    assert (cold.evaluations, cold.history) == (warm.evaluations, warm.history)
    assert cold.history[-1]["test/relaxed/F1"] == cold.metrics()["relaxed/F1"]


def test_a_loss_that_is_not_finite_stops_the_run(tiny_bert):
    with pytest.raises(harness.HarnessError, match="stopped being finite"):
        run_demo("qa_multianswer", backbone=tiny_bert, sample=20, overrides={"learning_rate": 1e30})


@pytest.mark.parametrize("title_tokens", [4, 99])
def test_a_name_longer_than_a_window_is_split_and_loses_no_token(title_tokens, tokenizer):
    terms = (
        Term("concept", str(n), name) for n, name in enumerate(["wine", "sugar " * 40, "rice"])
    )
    choices = CategoryList(Term("subdomain", "0", "food"), tuple(terms))
    builder = WindowBuilder(tokenizer, 24, title_tokens)
    windows = windows_of(builder, "long " * 99, choices)
    assert max(map(len, windows)) <= 24
    answered = np.concatenate([w.sequence.ids[w.of_input] for w in windows])
    assert answered.tolist() == builder.list_tokens(choices).ids.tolist()
