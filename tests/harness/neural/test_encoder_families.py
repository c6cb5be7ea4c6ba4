"""Every neural approach on a tiny random model of each encoder family."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import harness
from harness import Context, Document, HarnessError
from harness.backbones import resolve_backbone
from harness.neural import (
    Embedder,
    Encoder,
    FrozenStates,
    Segment,
    SegmentReader,
    SplitEncoder,
    TokenSequence,
    load_tokenizer,
    pad,
)
from tests.support import plan_of, run_demo
from tests.tiny_encoders import FAMILIES, build_tiny_encoder

TRAINING = {"epochs": 1, "learning_rate": 0.01}
APPROACHES = {
    "qa_multianswer": TRAINING | {"router.lists": 1},
    "sequence_classifier": TRAINING | {"trainable_layers": None},
    "pair_similarity": TRAINING | {"mixed_precision": "always"},
    "bilstm_aslcb": TRAINING | {"units": 4},
    "trans_aslcb": TRAINING | {"frozen_epochs": 0},
    "embedding_similarity": {},
    "label_match": {"embedding": 1},
}


OTHER_FAMILIES = [pytest.param(name, marks=pytest.mark.slow) for name in FAMILIES if name != "bert"]


@pytest.fixture(scope="module", params=["bert", *OTHER_FAMILIES])
def backbone(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("families") / request.param
    return resolve_backbone(str(build_tiny_encoder(folder, request.param)))


@pytest.fixture(scope="module")
def domains():
    return harness.load_dataset("demo", "domains")


@pytest.mark.parametrize("name", APPROACHES)
def test_an_approach_trains_saves_loads_and_predicts(name, backbone, domains):
    plan = plan_of(name, overrides=APPROACHES[name], backbone=backbone.source, device="cpu")
    context = Context(domains.labels, cache=Path("cache"), chosen_backbone=backbone)
    trained = plan.code.kind(plan.settings.config, context)
    trained.fit(domains.split("train", 6), domains.split("validation", 2))
    trained.save(Path())
    loaded = plan.code.kind(plan.settings.config, Context(domains.labels, chosen_backbone=backbone))
    loaded.load(Path())
    long_text = "wine and white sugar " * 300
    documents = [*domains.split("test", 2).documents, Document("long", long_text, body=long_text)]
    scores = harness.score_densely(loaded, documents)
    assert np.isfinite(scores).all()
    assert len(np.unique(scores)) > 3
    np.testing.assert_allclose(scores, harness.score_densely(trained, documents), atol=1e-4)
    for method in getattr(loaded, "explanation_methods", ()):
        if (backbone.folder.name, method) == ("longformer", "rollout"):
            with pytest.raises(HarnessError, match="attention or saliency"):
                loaded.explain(documents[0], [0], method)
        else:
            assert loaded.explain(documents[0], [0], method)[0].spans


@pytest.mark.parametrize("layers", [1, None])
def test_the_split_gives_the_whole_models_states(backbone, layers, demo, caplog):
    sequences = [TokenSequence(5 + np.arange(n) % 90, np.arange(n) // 300) for n in (512, 77)]
    whole, encoder = Encoder(backbone), SplitEncoder(backbone, layers)
    if backbone.folder.name == "longformer":
        whole._attention_inputs = lambda mask: {"attention_mask": mask + (mask.cumsum(1) == 1)}
    states = FrozenStates(encoder, Context(demo.labels, cache=Path("cache")), "float32", False)
    states.prepare(sequences)
    batch = encoder(*pad(states.get(sequences), "cpu"))
    for row, sequence in zip(batch, sequences, strict=True):
        ids, segments = (torch.tensor(part)[None] for part in sequence)
        expected = whole.frozen(ids, segments, torch.ones_like(ids))[0]
        torch.testing.assert_close(row[: len(expected)], expected, atol=1e-3, rtol=1e-3)
    if layers:
        is_cached = backbone.folder.name != "albert"
        assert len(list(Path("cache").rglob("*.safetensors"))) == (2 if is_cached else 0)
        assert ("The whole model runs" in caplog.text) != is_cached


def test_the_length_limit_is_the_true_one(backbone):
    encoder = Encoder(backbone)
    encoder.require_positions(512, "max_length")
    with pytest.raises(HarnessError, match=r"reads 512 tokens at most\. Lower max_length"):
        encoder.require_positions(513, "max_length")


@pytest.mark.slow
def test_an_inexact_split_falls_back_and_trains_the_same_layers(tiny_bert, monkeypatch, caplog):
    options = {"backbone": tiny_bert, "sample": 6, "overrides": TRAINING}
    split, documents = run_demo("sequence_classifier", **options), [Document("1", "On wine")]
    expected = harness.load_model(split).approach.score(documents)
    # A fault that only a long input shows, as one in local attention would.
    monkeypatch.setattr(
        "harness.neural.split_encoder._GivenStates.forward",
        lambda self, inputs_embeds, **_: inputs_embeds.roll(inputs_embeds.shape[1] > 200, 1),
    )
    options["overrides"] = TRAINING | {"state_precision": "float16"}
    whole = run_demo("sequence_classifier", **options)
    assert "cannot be split exactly" in caplog.text
    assert whole.record.history[0] == pytest.approx(split.record.history[0], abs=1e-5)
    np.testing.assert_allclose(harness.load_model(whole).approach.score(documents), expected, 1e-4)


def embedder_copy(tiny_bert, name, pooling=None, prompts=None):
    folder = Path(shutil.copytree(tiny_bert, name))
    if pooling:
        (folder / "1_Pooling").mkdir()
        (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    if prompts:
        (folder / "config_sentence_transformers.json").write_text(json.dumps({"prompts": prompts}))
    return resolve_backbone(name)


@pytest.mark.parametrize(
    ("name", "pooling", "prompts", "prefixes", "pool"),
    [
        ("plain", None, None, ("", ""), lambda s: s.mean(0)),
        ("e5-small-v2", None, None, ("query: ", "passage: "), lambda s: s.mean(0)),
        ("bge", {"pooling_mode_cls_token": True}, {"query": "a: "}, ("a: ", ""), lambda s: s[0]),
        ("other", {"pooling_mode": "max"}, {"document": "b: "}, ("", "b: "), lambda s: s.amax(0)),
    ],
)
def test_an_embedder_gets_its_own_pooling_and_prefixes(
    tiny_bert, demo, name, pooling, prompts, prefixes, pool
):
    backbone = embedder_copy(tiny_bert, name, pooling, prompts)
    context, encoder = Context(demo.labels, chosen_backbone=backbone), Encoder(backbone)

    def expected(text):
        states = encoder.model(**load_tokenizer(backbone)(text, return_tensors="pt"))[0][0]
        return pytest.approx(torch.nn.functional.normalize(pool(states), dim=0).numpy(), abs=1e-5)

    embedder, document = Embedder(context, 64), Document("1", "white sugar")
    assert embedder.embed(["wine"])[0] == expected(f"{prefixes[0]}wine")
    assert embedder.embed(["wine"], "document")[0] == expected(f"{prefixes[1]}wine")
    reader = SegmentReader(encoder, context, Segment(fields=["title"], max_tokens=64), "float32", 0)
    (sequence,) = reader.sequences([document])
    assert reader.pooled([sequence])[0][0] == expected(f"{prefixes[1]}white sugar")
    places = reader.tokenizer.places(document)
    assert len(places) == len(sequence.ids)
    assert list(filter(None, places)) == [("title", 0, 5), ("title", 6, 11)]


@pytest.mark.slow
def test_pooling_and_prefixes_belong_to_the_run_and_its_model(tiny_bert):
    embedder_copy(tiny_bert, "e5-small-v2")
    embedder_copy(tiny_bert, "plain", {"pooling_mode_mean_tokens": True})
    runs = [
        run_demo("embedding_similarity", backbone=name, sample=4)
        for name in (tiny_bert, "plain", "e5-small-v2")
    ]
    assert runs[0].record.hash == runs[1].record.hash != runs[2].record.hash
    tagger = plan_of("qa_multianswer", backbone="e5-small-v2")  # It has no use for them.
    assert tagger.backbone.embedding_style == resolve_backbone("plain").embedding_style
    documents = [Document("1", "Decision on wine")]
    scores = [
        harness.load_model(runs[number], backbone=folder).approach.score(documents).tolist()
        for number in (0, 2)
        for folder in ("plain", "e5-small-v2")
    ]
    assert scores[0] == scores[1] != scores[2] == scores[3]
