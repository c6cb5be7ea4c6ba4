"""XR-Transformer on a random backbone."""

import json
import shutil

import numpy as np
import pandas
import pytest
from safetensors.numpy import load_file

import harness
from approaches.pecos.xr_transformer import XrTransformer
from harness.backbones.resolve import resolve_backbone
from tests.stored.make import HERE
from tests.support import run_demo


@pytest.mark.library
@pytest.mark.usefixtures("environments")
def test_the_encoder_learns_what_the_sparse_features_lack(tiny_bert):
    words = ("wine", "sugar", "coal", "milk", "fish", "steel", "rice", "oil")
    rows = [
        {"id": n, "title": "an act", "text": f"{words[n % 8]} act {n}", "labels": words[n % 8]}
        for n in range(200)
    ]
    changes = {
        "features": [{"fields": ["title"]}],
        "fields": ["body"],
        "truncate_length": 4,
        "first_tree": {"nr_splits": 2, "max_leaf_size": 2},
        "refined_tree": {"nr_splits": 2, "max_leaf_size": 2},
        "matcher": {"max_steps": [80], "warmup_steps": 0, "learning_rate": 0.003},
        "matcher.gradient_accumulation_steps": 1,
    }
    data = harness.load_dataset(pandas.DataFrame(rows))
    run = run_demo("xr_transformer", dataset=data, backbone=tiny_bert, overrides=changes)
    assert run.metrics["P@1"] > 0.75  # The features alone give an eighth.
    saved = [path for path in (run.folder / "model").rglob("*") if path.is_file()]
    assert {path.suffix for path in saved} <= {".json", ".npy", ".npz", ".safetensors"}
    assert [path for path in saved if b"harness-" in path.read_bytes()] == []  # Its scratch folder.
    (weights,) = (load_file(path) for path in saved if path.suffix == ".safetensors")
    before = load_file(tiny_bert / "model.safetensors")
    name = "encoder.layer.0.output.dense.weight"
    assert not np.allclose(weights[f"bert.{name}"], before[name], atol=1e-3)


def test_the_encoder_gets_as_many_words_as_it_has_tokens(demo):
    config = XrTransformer.config_type(truncate_length=4)
    approach = XrTransformer(config, harness.Context(demo.labels))
    documents = [harness.Document("", body=text) for text in ("a  b\nc, d e f", "a", "")]
    assert approach.further_inputs(documents) == {"texts": ["a  b\nc, d", "a", ""]}


def test_it_refuses_a_backbone_that_pecos_does_not_know(demo, tmp_path):
    folder = shutil.copytree(HERE / "format-2/backbone", tmp_path / "other")
    (folder / "config.json").write_text(json.dumps({"model_type": "mpnet"}))
    context = harness.Context(demo.labels, chosen_backbone=resolve_backbone(str(folder)))
    approach = XrTransformer(XrTransformer.config_type(), context)
    with pytest.raises(harness.HarnessError, match=r"of the type mpnet.*bert, distilbert"):
        approach.fit(demo.splits["train"], demo.splits["validation"])
