"""Keep what this version stores, for later versions to open: python -m tests.stored.make

Run it once for each new format version. The data is synthetic, and the backbone random.
"""

import shutil
import string
import tempfile
from pathlib import Path

import torch
from transformers import BertConfig, BertModel

import harness
from harness.plugins.recipes import read_recipe
from harness.plugins.registry import approach_names, load_approach
from harness.runs.record import FORMAT_VERSION, MODEL, RECORD
from harness.system.files import read_json, write_json

DOCUMENT = harness.Document("1", "Decision on wine", recitals="White sugar", body="Wine and wheat")

SMALL = {
    "bilstm_aslcb": {"units": 2},
    "trans_aslcb": {"frozen_epochs": None},
}


def build_backbone(folder):
    letters = string.ascii_lowercase
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", ",", *letters, *(f"##{c}" for c in letters)]
    sizes = {"hidden_size": 4, "num_attention_heads": 1, "intermediate_size": 4}
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocabulary), num_hidden_layers=2, initializer_range=0.5, **sizes
    )
    BertModel(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(vocabulary))


def keep(approach, target, results, members):
    kind, changes = load_approach(approach), SMALL.get(approach, {})
    changes |= {"epochs": 1} if "epochs" in kind.config_type.model_fields else {}
    changes |= {"runs": members} if approach == "ensemble" else {}
    neural = "backbone" in read_recipe(approach, None, None)[1]
    run = harness.run(
        approach,
        backbone=target / "backbone" if neural else None,
        dataset="demo",
        overrides=changes,
        sample=24,
        results=results,
        mlflow=False,
    )
    shutil.copytree(run.folder / MODEL, model := target / approach / MODEL)
    if neural:  # Its path would be this computer's.
        saved = read_json(model / "model.json") | {"backbone": "backbone"}
        write_json(model / "model.json", saved, indent=1)
    (prediction,) = harness.load_model(run).predict([DOCUMENT], top=None)
    write_json(target / approach / "expected.json", {x.id: x.score for x in prediction.labels})
    return run


def main():
    (target := Path(__file__).with_name(f"format-{FORMAT_VERSION}")).mkdir()
    build_backbone(target / "backbone")
    with tempfile.TemporaryDirectory() as results:
        names = [name for name in approach_names() if name != "ensemble"]
        runs = {name: keep(name, target, results, []) for name in names}
        keep("ensemble", target, results, [runs[n].record.run for n in ("knn", "label_match")])
        shutil.copy(runs["label_tree"].folder / RECORD, target)


if __name__ == "__main__":
    main()
