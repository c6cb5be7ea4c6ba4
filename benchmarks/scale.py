"""How loading and evaluating grow with the corpus, and their memory with very many labels.

Usage: python benchmarks/scale.py

Documents, labels and scores are all synthetic.
"""

import json
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from pairs import median_seconds

import harness

SIZES = {"train": 45_000, "dev": 6_000, "test": 6_000}  # EURLEX57K's, as are the next two.
LABELS, WORDS = 4_271, 700
GOLD, RANKED = 5, 100


def write_corpus(folder: Path, sizes: dict[str, int], labels: int, words: int) -> Path:
    """A data set, with a file of predictions for its test split. Every label is used."""
    folder.mkdir()
    rng, number = np.random.default_rng(0), 0
    text = " ".join(f"w{n}" for n in rng.zipf(1.2, 2 * words) % 100_000)
    with (folder / "predictions.jsonl").open("w") as predictions:
        for split, size in sizes.items():
            with (folder / f"{split}.jsonl").open("w") as documents:
                for tail in rng.zipf(1.3, (size, GOLD - 1)) % labels:
                    gold, start = [number % labels, *tail.tolist()], number % words
                    row = {"id": number, "text": text[start : start + 6 * words], "labels": gold}
                    print(json.dumps(row), file=documents)
                    if split == "test":
                        print(_prediction(number, gold, labels, rng), file=predictions)
                    number += 1
    return folder


def _prediction(number: int, gold: list[int], labels: int, rng: np.random.Generator) -> str:
    scores = dict(zip(rng.integers(labels, size=RANKED).tolist(), rng.random(RANKED), strict=True))
    scores |= {label: rng.uniform(0.9, 1.1) for label in gold}
    ranked = [{"id": str(label), "score": round(score, 4)} for label, score in scores.items()]
    return json.dumps({"id": str(number), "labels": ranked})


def load_and_evaluate(folder: Path) -> tuple[int, int]:
    """The number of labels, and this process's peak memory in kB."""
    data = harness.load_dataset(folder)
    harness.evaluate(folder / "predictions.jsonl", data, threshold=0.99)
    return len(data.labels), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def in_new_process(folder: Path) -> tuple[int, int]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(load_and_evaluate, folder).result()


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        wide = {"train": 400_000, "dev": 1_000, "test": 100_000}
        labels, peak = in_new_process(write_corpus(Path(scratch, "wide"), wide, 500_000, 10))
        print(f"{wide['test']:,} test documents and {labels:,} labels: {peak * 1024 / 1e9:.2f} GB")
        work = {}
        for times in (1, 10):
            sizes = {split: times * size for split, size in SIZES.items()}
            folder = write_corpus(Path(scratch, str(times)), sizes, LABELS, WORDS)
            work[f"{sum(sizes.values()):,} documents"] = partial(load_and_evaluate, folder)
        seconds, _ = median_seconds(work, rounds=3)
    for name, taken in seconds.items():
        print(f"{name}: {taken:.1f} s, {taken / min(seconds.values()):.1f} times the smaller")


if __name__ == "__main__":
    main()
