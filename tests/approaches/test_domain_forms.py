"""sequence_classifier and pair_similarity."""

from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.metrics import accuracy_score, f1_score, log_loss
from transformers import BertForSequenceClassification

import harness
from harness.backbones import resolve_backbone
from harness.neural import FineTuningConfig, SequenceNetwork, load_tokenizer
from tests.support import run_demo, write_jsonl


def test_the_network_is_transformers_own_classifier(demo, tiny_bert):
    context = harness.Context(demo.labels, chosen_backbone=resolve_backbone(str(tiny_bert)))
    ours = SequenceNetwork(FineTuningConfig(), context, 3)
    theirs = BertForSequenceClassification.from_pretrained(tiny_bert, num_labels=3).eval()
    theirs.classifier = ours.classifier
    titles, names = ["On wine and rice", "Sugar"], ["farming", "trade"]
    inputs = load_tokenizer(context.backbone)(titles, names, padding=True, return_tensors="pt")
    found = ours(ours.tokenize([harness.Document("1", title) for title in titles], names))
    torch.testing.assert_close(found, theirs(**inputs).logits, atol=1e-6, rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("approach", ["sequence_classifier", "pair_similarity"])
def test_it_gives_the_papers_metrics(approach, tiny_bert):
    changes = {"epochs": 3, "learning_rate": 0.005, "batch_size": 32, "validate_every": 3}
    changes |= {"sample.train": 30, "sample.validation": 20, "sample.test": 30}
    run = run_demo(approach, backbone=tiny_bert, task="domains", overrides=changes)
    gold = harness.load_dataset("demo", "domains").split("test", 30).gold.toarray()
    scores, last = np.load(run.folder / "scores/test/000000.npy"), run.record.history[-1]
    picked = scores >= 0.5
    assert last["test/loss"] == pytest.approx(log_loss(gold.ravel(), scores.ravel()), rel=1e-4)
    assert last["test/micro-F1"] == pytest.approx(f1_score(gold.ravel(), picked.ravel()))
    assert last["test/pair-accuracy"] == pytest.approx(accuracy_score(gold.ravel(), picked.ravel()))
    assert last["test/subset-accuracy"] == pytest.approx(accuracy_score(gold, picked))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("approach", "rate"), [("sequence_classifier", 0.01), ("pair_similarity", 0.003)]
)
def test_it_learns_labels_that_follow_from_one_word(approach, rate, tiny_bert):
    labels = {"coal": ["fuel"], "wine": ["fuel", "fruit"], "sugar": ["fuel", "fruit", "cereal"]}
    for split, count in (("train", 12), ("dev", 1), ("test", 1)):
        rows = [
            {"id": f"{split}-{word}-{n}", "text": f"{word} {split} {n}", "labels": found}
            for word, found in labels.items()
            for n in range(count)
        ]
        write_jsonl(Path(f"words/{split}.jsonl"), rows)
    changes = {"epochs": 20, "validate_every": 20, "learning_rate": rate}
    changes |= {"batch_size": 18 if approach == "pair_similarity" else 6}
    changes |= {"trainable_layers": None, "test_each_epoch": False}
    run = run_demo(approach, backbone=tiny_bert, dataset="words", overrides=changes)
    assert run.metrics["micro-F1"] > 0.9  # Ignoring the text gives 5/6 at best.


def test_each_pair_is_trained_on_its_own_label(demo, tiny_bert, monkeypatch):
    def check(network, sequences, targets, _):
        train = demo.split("train", 3)
        rows, columns = train.gold.nonzero()
        names = [demo.labels.names[column] for column in columns]
        expected = network.tokenize([train.documents[row] for row in rows], names)
        found = [sequences[row].ids.tolist() for row in targets.nonzero()[0]]
        assert found == [sequence.ids.tolist() for sequence in expected]
        raise InterruptedError

    monkeypatch.setattr(SequenceNetwork, "fit", check)
    with pytest.raises(InterruptedError):
        run_demo("pair_similarity", backbone=tiny_bert, sample=3)


def test_pairs_with_too_many_labels_are_refused_at_once(tiny_bert):
    with pytest.raises(harness.HarnessError, match="--task domains"):
        run_demo("pair_similarity", backbone=tiny_bert, overrides={"max_labels": 10})
