"""Keep a pack and an imported run: python -m tests.stored.make_packed"""

import os
import shutil
import tempfile
from pathlib import Path

import harness
from harness.system.files import read_json, write_json
from tests.stored.make import DOCUMENT


def main():
    (target := Path(__file__).resolve().with_name("format-1-packed")).mkdir()
    options = {"dataset": "demo", "sample": 24}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        backbone = shutil.copytree(target.with_name("format-1") / "backbone", "backbone")
        run = harness.run(
            "sequence_classifier",
            backbone=backbone,
            overrides={"epochs": 1},
            mlflow=False,
            **options,
        )
        model = harness.load_model(run)
        # Its path would be this computer's.
        saved = run.folder / "model/model.json"
        write_json(saved, read_json(saved) | {"backbone": "backbone"}, indent=1)
        harness.pack(run, target / "model.zip", with_backbone=True)
        (prediction,) = model.predict([DOCUMENT], top=None)
        write_json(target / "scores.json", {x.id: x.score for x in prediction.labels})
        for split in ("validation", "test"):
            documents = harness.load_dataset("demo").split(split, 24).documents
            Path(f"{split}.jsonl").write_text(
                "\n".join(p.to_line() for p in model.predict(documents))
            )
        peer = harness.import_predictions(
            "test.jsonl", "Peer", validation="validation.jsonl", **options
        )
        shutil.copytree(peer.folder, target / "imported")


if __name__ == "__main__":
    main()
