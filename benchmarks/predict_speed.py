"""One document at a time through a loaded `label_tree`, beside PECOS, from raw text to labels.

Usage: python benchmarks/predict_speed.py [acts|titles] [--folder FOLDER] [--titles N]

The acts are EURLEX57K's, and the titles are synthetic. PECOS runs in its own environment, with its
own TF-IDF of as many words and word pairs as ours, and XR-Linear's defaults. `--folder` keeps the
trained models for a second call.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from scipy import sparse
from synthetic import write_titles

import harness
from approaches.label_tree.approach import LabelTree
from approaches.pecos.xr_linear import ENVIRONMENT
from harness.store.records import RunRecord

DOCUMENTS, TOP = 2000, 10


def pecos(folder: Path, train: harness.Split, texts: list[str], terms: int) -> dict[str, Any]:
    folder.mkdir(exist_ok=True)
    if not (folder / "model").exists():
        (folder / "train.json").write_text(json.dumps([own.text for own in train.documents]))
        sparse.save_npz(folder / "gold", sparse.csr_matrix(train.gold))
    (folder / "test.json").write_text(json.dumps(texts))
    script = Path(__file__).with_name("pecos_latency_script.py").resolve()
    command = [str(part) for part in (ENVIRONMENT.python, "-I", script, terms, TOP)]
    ENVIRONMENT.install()
    subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
    return json.loads((folder / "answers.json").read_text())


def compare(name: str, dataset: str | Path, folder: Path) -> None:
    data = harness.load_dataset(dataset)
    run = harness.run("label_tree", dataset=data, results=folder / "runs", mlflow=False)
    model, test = harness.load_model(run), data.splits["test"].spread(DOCUMENTS)
    assert isinstance(model.approach, LabelTree) and isinstance(run.record, RunRecord)
    seconds, firsts, documents = [], [], list(test.documents)
    for document in documents:
        started = time.perf_counter()
        (prediction,) = model.predict([document], top=TOP)
        seconds.append(time.perf_counter() - started)
        firsts.append(data.labels.ids.index(prediction.labels[0].id))
    terms, texts = sum(map(len, model.approach.tfidf.terms)), [own.text for own in documents]
    theirs = pecos(folder / f"pecos-{name}", data.splits["train"], texts, terms)
    files = (folder / f"pecos-{name}" / "model").rglob("*")
    sides = {
        "`label_tree`": (seconds, firsts, run.record.model_bytes or 0),
        "PECOS": (theirs["seconds"], theirs["firsts"], sum(path.stat().st_size for path in files)),
    }
    for side, (own_seconds, own_firsts, size) in sides.items():
        median, right = statistics.median(own_seconds), test.gold[range(len(test)), own_firsts]
        cells = f"{1000 * median:.2f} | {median / statistics.median(seconds):.2f}"
        print(f"| {name} | {side} | {cells} | {size / 1e6:.0f} | {100 * right.mean():.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", choices=["acts", "titles"])
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--titles", type=int, default=650_000)
    options = parser.parse_args()
    print("| Corpus | | Milliseconds | Times ours | Model, MB | P@1 |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        if options.corpus != "titles":
            compare("acts", "eurlex57k", folder)
        if options.corpus != "acts":
            titles = folder / f"titles-{options.titles}"
            if not titles.exists():
                write_titles(titles, options.titles)
            compare(titles.name, titles, folder)


if __name__ == "__main__":
    main()
