"""Keep what this version stores, for later versions to open: python -m tests.stored.make

Run it once for each new format version. To add the models of new approaches to the latest set,
name them after the command. The data is synthetic, and the backbone random.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import harness
from harness.plugins.recipes import read_recipe
from harness.plugins.registry import approach_names, load_approach
from harness.store.folders import MODEL, RECORD
from harness.store.versions import FORMAT_VERSION, sealed
from harness.system.files import read_json, write_json
from tests.language_model import chat_endpoint
from tests.support import only_members

HERE = Path(__file__).resolve().parent
DOCUMENT = harness.Document("1", "Decision on wine", recitals="White sugar", body="Wine and wheat")
OPTIONS = {"dataset": "demo", "sample": 24}
SMALL = {
    "attention_xml": {"word_vectors": "random", "embed_dim": 8, "rnn_dim": 8, "linear_size": [8]},
    "auto": only_members("knn", "label_match")  # Weakened, so that both are kept.
    | {"members.label_match.config": {"text_phrase": 0, "text_words": 0}},
    "bilstm_aslcb": {"units": 2},
    "fasttext": {"dim": 4, "bucket": 100},
    "label_tree": {"arity": 3, "max_leaves": 6},
    "rerank": {
        "candidates.encoder.config.static.width": 4,
        "ranking": "learned",
        "boosting.trees": 5,
        "network": {"width": 4, "layers": 1},
    },
    "trans_aslcb": {"frozen_epochs": None},
    "xr_transformer": {"matcher.max_steps": [2], "features": [{"max_terms": 50}]},
}


def scores_of(model):
    (prediction,) = model.predict([DOCUMENT], top=None)
    return {label.id: label.score for label in prediction.labels}


def keep_model(approach, target, **changes):
    changes |= SMALL.get(approach, {})
    if "epochs" in load_approach(approach).config_type.model_fields:
        changes["epochs"] = 1
    neural = "backbone" in read_recipe(approach, None, None)[1]
    backbone = "backbone" if neural else None
    options = OPTIONS | ({"sample": 150} if approach == "auto" else {})  # Enough for a blend.
    run = harness.run(approach, backbone=backbone, overrides=changes, mlflow=False, **options)
    if neural:  # Its path would be this computer's.
        saved = run.folder / MODEL / "model.json"
        write_json(saved, sealed(read_json(saved) | {"backbone": "backbone"}), indent=1)
    shutil.copytree(run.folder / MODEL, target / approach / MODEL)
    write_json(target / approach / "expected.json", scores_of(harness.load_model(run)))
    return run


def keep_pack_and_import(run, target):
    harness.pack(run, target / "model.zip", with_backbone=True)
    write_json(target / "scores.json", scores_of(model := harness.load_model(run)))
    for split in ("validation", "test"):
        documents = harness.load_dataset("demo").split(split, 24).documents
        Path(f"{split}.jsonl").write_text("\n".join(p.to_line() for p in model.predict(documents)))
    peer = harness.import_predictions(
        "test.jsonl", "Peer", validation="validation.jsonl", **OPTIONS
    )
    shutil.copytree(peer.folder, target / "imported")


def keep_bundle(target):
    """Of a run, a rescored run, and the import that this set already has."""
    runs = [
        harness.run("label_tree", overrides=SMALL["label_tree"], mlflow=False, **OPTIONS),
        harness.rescore(harness.run("knn", mlflow=False, **OPTIONS), k=7),
    ]
    harness.submit([*runs, target / "imported"], target / "bundle.zip")


def keep_study(target):
    """With the run of its best trial, which is whole: record, statistics, scores and model."""
    harness.tune("knn", trials=3, results="tuned", mlflow=False, **OPTIONS)
    shutil.copytree("tuned", target / "tuned", ignore=shutil.ignore_patterns(".*"))


def add_models(approaches, target):
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        shutil.copytree(target / "backbone", "backbone")
        for approach in approaches:
            keep_model(approach, target)


def make_set(target):
    target.mkdir()
    with tempfile.TemporaryDirectory() as scratch, chat_endpoint() as chat:
        os.chdir(scratch)
        os.environ["HARNESS_LLM_ENDPOINT"] = chat.url
        SMALL["llm_rerank"] = chat.settings
        for folder in (Path(), target):
            shutil.copytree(HERE / "format-1/backbone", folder / "backbone")
        runs = {name: keep_model(name, target) for name in approach_names() if name != "ensemble"}
        keep_model("ensemble", target, runs=[runs[n].record.run for n in ("knn", "label_match")])
        shutil.copy(runs["label_tree"].folder / RECORD, target)
        keep_pack_and_import(runs["sequence_classifier"], target)
        keep_bundle(target)
        keep_study(target)


if __name__ == "__main__":
    latest = HERE / f"format-{FORMAT_VERSION}"
    if sys.argv[1:]:
        add_models(sys.argv[1:], latest)
    else:
        make_set(latest)
