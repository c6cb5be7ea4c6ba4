import json
from pathlib import Path

import numpy as np
import pytest
import torch

import harness
from approaches.trans_aslcb import TransAslcb, TransConfig, explain, head
from approaches.trans_aslcb.config import SamplingConfig
from approaches.trans_aslcb.head import AttentionHead
from approaches.trans_aslcb.sampling import listed_labels, with_random_labels
from harness import NO_LABEL, Document, indicator_matrix
from harness.backbones import resolve_backbone
from harness.neural import Embedder, load_encoder
from harness.plugins.recipes import recipes_of
from tests.support import build_tiny_bert, run_demo

STATES = torch.randn(2, 7, 8, generator=torch.Generator().manual_seed(0))
MASK = torch.arange(7) < torch.tensor([[7], [4]])


def by_the_book(model):
    logits = []
    for states, mask in zip(STATES, MASK, strict=True):
        summaries = (model.queries @ states[mask].T).softmax(-1) @ states[mask]
        logits.append((summaries * model.outputs).sum(-1) + model.bias)
    return torch.stack(logits)


@pytest.mark.parametrize("label_wise", [True, False])
def test_chunks_and_samples_give_the_logits_of_plain_attention(label_wise, monkeypatch):
    monkeypatch.setattr(head, "_CPU_CELLS", 50)
    model = AttentionHead(8, 10, label_wise, -2)
    torch.nn.init.normal_(model.queries)
    found, expected = model(STATES, MASK), by_the_book(model)
    torch.testing.assert_close(found, expected)
    weights = list(model.parameters())
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), weights) for x in (found, expected)))
    columns = torch.tensor([[9, 0, 3], [2, 2, 5]])
    torch.testing.assert_close(model(STATES, MASK, columns), expected.gather(1, columns))


def test_training_holds_nothing_of_the_size_batch_by_tokens_by_labels():
    model, states, held = AttentionHead(8, 3000, True, -2), torch.randn(4, 500, 8), {}

    def keep(tensor):
        held[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes() / 4
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        logits = model(states, torch.ones(4, 500))
    assert logits.requires_grad
    assert sum(held.values()) < 4 * 500 * 3000 / 50


def test_listed_labels_are_the_gold_ones_and_then_the_neighbours():
    vectors = np.array([[1, 0], [0.9, 0.1], [0, 1], [0.1, 0.9]], np.float32)
    gold = indicator_matrix([[5], [1, 2, 3], [0], []], 6)
    found = listed_labels(vectors, gold, SamplingConfig(listed=2, neighbours=1))
    none = NO_LABEL
    assert found.tolist() == [[5, 1, 2], [1, 2, 3], [0, none, none], [0, none, none]]


def test_the_sampled_loss_is_on_average_the_loss_of_all_labels():
    torch.manual_seed(0)
    listed = torch.tensor([[4, 1, NO_LABEL]]).expand(20_000, 3)
    columns, weights = with_random_labels(listed, labels=6, draws=2)
    mean_weight = torch.bincount(columns.ravel(), weights.ravel()) / len(listed)
    assert mean_weight.tolist() == pytest.approx([1] * 6, abs=0.04)


def fit(demo, tiny_bert, on_epoch=None, cache=None, **settings):
    backbone = resolve_backbone(str(tiny_bert))
    report = on_epoch and (lambda *_: on_epoch(approach) or {})
    context = harness.Context(demo.labels, cache=cache, chosen_backbone=backbone, on_epoch=report)
    segments = recipes_of("trans_aslcb")["paper"]["segments"]
    approach = TransAslcb(TransConfig(**{"segments": segments} | settings), context)
    approach.fit(demo.split("train", 12), demo.split("validation", 4))
    return approach


@pytest.mark.slow
def test_the_backbone_changes_in_the_second_phase_only(demo, tiny_bert):
    original = load_encoder(resolve_backbone(str(tiny_bert))).state_dict()
    changed, heads = [], []

    def compare(approach):
        now = approach.network.encoder.model.state_dict()
        changed.append({name for name in original if not torch.equal(now[name], original[name])})
        heads.append(approach.network.head.queries.clone())

    fit(demo, tiny_bert, compare, epochs=4, frozen_epochs=2)
    assert changed[:2] == [set(), set()]
    matrices = {name for name, weights in original.items() if weights.ndim == 2}
    assert changed[2] >= matrices
    assert not any(map(torch.equal, heads, heads[1:]))


@pytest.mark.slow
def test_a_trained_backbone_never_touches_the_cache(demo, tiny_bert):
    settings = {"epochs": 2, "frozen_epochs": 1, "backbone_learning_rate": 0.01}
    cached = fit(demo, tiny_bert, cache=Path("cache"), cache_states=True, **settings)
    plain, entries = fit(demo, tiny_bert, **settings), set(Path("cache").rglob("*"))
    documents = [*demo.split("validation", 4).documents, *demo.split("test", 4).documents]
    np.testing.assert_allclose(cached.score(documents), plain.score(documents), atol=1e-4)
    assert set(Path("cache").rglob("*")) == entries != set()


def test_outputs_start_from_the_names_and_the_bias_at_minus_two(demo, tiny_bert):
    approach = fit(demo, tiny_bert, epochs=1, learning_rate=1e-12)
    names = Embedder(approach.context, 64).embed(demo.labels.names)
    np.testing.assert_allclose(approach.network.head.outputs.detach(), names, atol=1e-5)
    assert approach.network.head.bias.tolist() == [-2] * len(names)


def test_segments_are_encoded_apart_and_both_count(demo, tiny_bert):
    approach = fit(demo, tiny_bert, epochs=1)
    one, other = (Document("1", "wine", recitals=text, body="sugar") for text in ("on", "of rice"))
    network = approach.network
    states, mask = network._fused(network.tokenize([one, other]))
    torch.testing.assert_close(states[0, :5], states[1, :5])  # [CLS] wine [SEP] sugar [SEP]
    assert mask[0].sum() == 8
    assert not np.allclose(*approach.score([one, other]))


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    changes = {"epochs": 10, "learning_rate": 0.05, "sampling": {"listed": 8, "random": 8}}
    changes |= {"segments": [{"fields": ["title"], "max_tokens": 32}], "validate_every": 10}
    changes |= {"batch_size": 16, "loss": {"beta": 0}}
    results = tmp_path_factory.mktemp("learned")
    # In a random BERT, a word's place would drown out the word.
    bert = build_tiny_bert(results / "bert", position_scale=0.1)
    return run_demo("trans_aslcb", recipe="cpu", backbone=bert, overrides=changes, results=results)


@pytest.mark.slow
def test_it_learns_from_sampled_labels(learned):
    assert learned.metrics["RP@5"] > 0.7


@pytest.mark.slow
@pytest.mark.parametrize("method", ["attention", "rollout", "saliency"])
def test_explanations_point_at_the_users_own_word(learned, method):
    title = "<h1>Decision (1)  on the  market in\u00a0WINE</h1>"
    model = harness.load_model(learned)
    (wine,) = (term.id for term in model.approach.labels.terms if term.name == "wine")
    (found,) = model.explain(Document("1", title), [wine], method)
    best = max(found.spans, key=lambda span: span.weight)
    assert (found.label, found.method, found.texts) == (wine, method, {"title": title})
    assert (best.source, title[best.start : best.end]) == ("title", "WINE")
    assert sum(span.weight for span in found.spans) == pytest.approx(1)


def test_rollout_is_the_product_of_the_layers_attention(demo, tiny_bert):
    network = fit(demo, tiny_bert, epochs=1, query_start=3).network
    (segments,) = network.tokenize([Document("1", "wine and rice", recitals="on sugar")])
    model = load_encoder(resolve_backbone(str(tiny_bert)))
    model.set_attn_implementation("eager")
    blocks = []
    for sequence in segments:
        product = torch.eye(len(sequence.ids))
        for layer in model(torch.tensor(sequence.ids)[None], output_attentions=True).attentions:
            product = (layer[0].mean(0) + torch.eye(len(product))) / 2 @ product
        blocks.append(product)
    expected = explain.attention(network, segments, [0, 4]) @ torch.block_diag(*blocks)
    torch.testing.assert_close(explain.rollout(network, segments, [0, 4]), expected)


@pytest.mark.slow
def test_predict_explains_the_labels_that_it_gives(learned, cli):
    command = ["predict", learned.folder, "--title", "On [b]WINE[/b]", "--top-k", 1, "--explain"]
    best = json.loads(cli(*command, "--format", "jsonl").out)["labels"][0]
    assert best["explanation"]["method"] == "attention"
    strongest = max(best["explanation"]["spans"], key=lambda span: span["weight"])
    assert (strongest["source"], strongest["start"], strongest["text"]) == ("title", 6, "WINE")
    assert "WINE" in cli(*command, "--explain-method", "saliency").out
    assert "WINE" in cli(*command, "--format", "csv").out
    assert "attention, rollout, saliency" in cli(*command, "--explain-method", "magic").err
    plain = run_demo("knn", sample=20).folder
    assert "knn gives no explanations" in cli("predict", plain, *command[2:]).err
