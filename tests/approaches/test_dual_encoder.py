import json
import logging
from pathlib import Path

import numpy as np
import pytest
import torch

import harness
from approaches.dual_encoder import DualEncoder, DualEncoderConfig
from approaches.dual_encoder.config import IndexConfig
from approaches.dual_encoder.search import LabelIndex
from approaches.dual_encoder.subwords import SubwordCounter
from approaches.dual_encoder.training import Trainer, decoupled_softmax_loss
from approaches.dual_encoder.zero_shot import word_spans
from harness import Context, Document, score_densely
from harness.backbones import resolve_backbone
from harness.neural import Embedder, load_tokenizer
from harness.plugins.checkpoint import Checkpoint
from harness.plugins.choosing import with_choices
from tests.support import run_demo, write_jsonl

FEW_NEGATIVES = {"epochs": 3, "sampled_negatives": 4, "min_batches": 6}


@pytest.fixture(scope="module")
def context(demo, tiny_bert):
    return Context(demo.labels, chosen_backbone=resolve_backbone(str(tiny_bert)))


@pytest.fixture(scope="module")
def trained(tiny_bert, tmp_path_factory):
    return run_demo("dual_encoder", backbone=tiny_bert, results=tmp_path_factory.mktemp("runs"))


def settled(context, train, validation=None, **options):
    approach = DualEncoder(DualEncoderConfig(**options), context)
    return with_choices(approach.config, approach.choose(train, validation or train.take([])))


@pytest.mark.slow
def test_it_learns_the_demo_and_ranks_unseen_labels_by_name(trained):
    assert trained.metrics["RP@5"] > 0.75
    assert trained.metrics["zero/RP@5"] > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["default", "transformer", "zero-shot"])
def test_each_recipe_keeps_the_contract(recipe, tiny_bert):
    changes = {"epochs": 2, "min_batches": 2, "sampled_negatives": 4}
    checks = harness.check_approach(
        "dual_encoder", recipe=recipe, backbone=tiny_bert, overrides=changes
    )
    assert [check.fault for check in checks] == [None] * 6


@pytest.mark.slow
def test_the_transformer_learns(tiny_bert):
    changes = {"epochs": 3, "learning_rate": 3e-3, "min_batches": 12, "sample.train": 300}
    changes |= {"transformer.max_tokens": 32, "prior": 0}
    run = run_demo("dual_encoder", recipe="transformer", backbone=tiny_bert, overrides=changes)
    figures = [epoch["validation/RP@5"] for epoch in run.record.history]
    assert figures[-1] > figures[0] + 0.03


def test_subword_counts_are_the_tokenizers_own(context):
    texts = ["White sugar, white wine [SEP]\n(EC) No 12", "", "  xyzzy\ud800 sugar ☃"]
    tokenizer = load_tokenizer(context.backbone)
    for text, counts in zip(texts, SubwordCounter(context).counts(texts).toarray(), strict=True):
        clean = text.replace("\ud800", "?")
        ids = tokenizer(clean, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        known = np.array([id_ for id_ in ids if id_ != tokenizer.unk_token_id], int)
        np.testing.assert_array_equal(counts, np.bincount(known, minlength=len(tokenizer)))


def test_a_gold_label_does_not_compete_with_the_other_gold_labels():
    logits = torch.tensor([[2.0, 9.0, 1.0, 0.0], [0.0, 0.0, 0.0, 3.0], [5.0, 5.0, 5.0, 5.0]])
    loss = decoupled_softmax_loss(logits, torch.tensor([0, 0, 1]), torch.tensor([0, 1, 3]), 1)
    first = np.mean([np.log1p((np.e + 1) / np.exp(gold - 1)) for gold in (2, 9)])
    assert loss.item() == pytest.approx((first + np.log1p(3 / np.exp(2))) / 3)


def test_batches_hold_the_mined_labels_and_never_an_unseen_one(demo, context):
    train = demo.split("train", 200)
    config = settled(context, train, sampled_negatives=0, hard_negatives=200, prior=0.5)
    encoder = DualEncoder(config, context)._new_encoder()
    encoder.prepare(train)
    trainer, asked = Trainer(encoder, train, config, context), []
    encoder.register_forward_pre_hook(lambda _, arguments: asked.append(set(arguments[1])))
    for epoch in (1, 2):
        trainer._mine(epoch)
        list(trainer._losses(np.array([0])))
    logits = 20 * encoder.document_vectors(train.documents[:1]) @ encoder.label_vectors().T
    (best,) = harness.top_k(logits + 0.5 * np.log1p(train.label_counts), 10, train.label_counts > 0)
    assert asked == [set(train.columns_of(0)), {*train.columns_of(0), *best}]


def test_faiss_finds_nearly_what_exact_search_finds(context):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(60, 15))
    vectors = (centres[rng.integers(60, size=3000)] + rng.normal(size=(3000, 15)) / 2).astype("f")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    biases, columns = rng.random(3000, np.float32) / 20, np.arange(0, 3000, 2)
    logits = vectors[1::60] @ vectors.T + biases
    expected = harness.top_k(logits, 10, np.arange(3000) % 2 == 0)
    for limit, probes, lowest, highest in (
        (2000, 1, 1, 1),
        (1000, 16, 0.95, 1),
        (1000, 1, 0, 0.95),
    ):
        config = IndexConfig(exact_up_to=limit, probes=probes)
        found = LabelIndex(vectors, biases, columns, config, context).search(vectors[1::60], 10)
        recall = np.mean([np.isin(a, b) for a, b in zip(expected, found, strict=True)])
        assert lowest <= recall <= highest


def test_labels_added_after_training_are_scored_from_their_names(trained, demo):
    model, known = harness.load_model(trained), demo.labels
    unseen = int(np.flatnonzero(demo.splits["train"].label_counts == 0)[0])
    extended = model.with_labels({"0-new": known.names[unseen], known.ids[0]: "passed over"})
    labels, documents = extended.approach.labels, demo.split("test", 10).documents
    assert (len(labels), len(model.approach.labels)) == (len(known) + 1, len(known))
    assert labels.path(known.ids[0]) == known.path(known.ids[0])
    before, after = (score_densely(m.approach, documents) for m in (model, extended))
    kept = after[:, labels.columns_of(known.ids)]
    np.testing.assert_allclose(kept / kept.sum(axis=1, keepdims=True), before, rtol=1e-3)
    np.testing.assert_allclose(after[:, labels.column["0-new"]], kept[:, unseen], rtol=1e-3)


def test_predict_takes_new_labels_from_a_file(trained, demo, cli):
    ids, names = demo.labels.ids, demo.labels.names
    Path("new.csv").write_text(f"id,name\nq1,quartz jukebox\n{ids[0]},{names[0]}\n{ids[1]},other\n")
    options = ["--title", "quartz jukebox", "--add-labels", "new.csv", "--format", "jsonl"]
    result = cli("predict", trained.folder, *options)
    assert "1 labels of new.csv are not added" in result.err
    best = json.loads(result.out)["labels"][0]
    assert (best["id"], best["name"]) == ("q1", "quartz jukebox")
    refused = cli("predict", run_demo("knn", sample=20).folder, *options)
    assert "knn cannot take labels after training" in refused.err


def test_spans_are_runs_of_words():
    assert word_spans("a b\nc a b", (2, 9), 64) == ["a b", "b c", "c a", "a b c a b"]
    assert word_spans("a b c d", (2,), 3) == ["a b", "b c"]


def test_zero_shot_adds_the_best_span_and_the_names_coverage(demo, context):
    config = DualEncoderConfig(encoder="zero-shot", zero_shot={"span_words": (2,)})
    approach = DualEncoder(config, context)
    approach.fit(demo.split("train", 1), demo.split("validation", 1))
    column = next(n for n, name in enumerate(demo.labels.names) if len(name.split()) == 2)
    text = f"rules on {demo.labels.names[column]} again"
    whole, name = Embedder(context, 128).embed([text, demo.labels.names[column]])
    (scores,) = score_densely(approach, [Document("", text)])
    assert scores[column] == pytest.approx((whole @ name + 2 + 0.6) / 3.6, abs=1e-4)


@pytest.mark.slow
def test_only_zero_shot_runs_without_a_training_split(tiny_bert, chat):
    for split in ("dev", "test"):
        rows = [
            {"id": f"{split}{n}", "text": f"{split} {n} wine", "labels": ["w"]} for n in range(3)
        ]
        write_jsonl(Path("own", f"{split}.jsonl"), rows)
    Path("own/labels.csv").write_text("id,name\ns,white sugar\nw,wine\n")
    Path("own/dataset.yaml").write_text("labels: labels.csv")
    options = {"dataset": "own", "backbone": tiny_bert}
    assert run_demo("dual_encoder", recipe="zero-shot", **options).metrics["P@1"] == 1
    reranked = run_demo("llm_rerank", recipe="zero-shot", overrides=chat.settings, **options)
    assert (reranked.metrics["P@1"], reranked.metrics["first-stage/P@1"]) == (0, 1)
    with pytest.raises(harness.HarnessError, match="no training split"):
        run_demo("dual_encoder", **options)
    on_demo = run_demo("dual_encoder", recipe="zero-shot", backbone=tiny_bert, sample=5)
    assert on_demo.record.train_documents == 0


@pytest.mark.slow
@pytest.mark.parametrize(("saves", "place"), [(2, "Epoch 1 goes on"), (10, "Epoch 2 goes on")])
def test_a_run_stopped_within_an_epoch_ends_the_same(saves, place, tiny_bert, monkeypatch, caplog):
    def outcome(**more):
        run = run_demo(
            "dual_encoder", backbone=tiny_bert, sample=90, overrides=FEW_NEGATIVES, **more
        )
        return (run.folder / "model/approach/table.npy").read_bytes(), run.record.history

    unbroken, save, calls = outcome(results="unbroken"), Checkpoint.save, []

    def save_and_stop(self, write):
        save(self, write)
        calls.append(1)
        if len(calls) == saves:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("harness.neural.training._CHECKPOINT_SECONDS", 0)
        patch.setattr(Checkpoint, "save", save_and_stop)
        outcome()
    with caplog.at_level(logging.INFO, "harness"):
        assert outcome() == unbroken
    assert place in caplog.text
