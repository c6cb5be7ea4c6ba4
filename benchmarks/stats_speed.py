"""Time and memory of `harness data stats`, beside `data fetch`, which only reads the corpus.

The real titles are TIB-SID's, without their abstracts. Each command starts with an empty cache.
Usage: python benchmarks/stats_speed.py [--titles N] [--documents N]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np

LABELS, LABELS_A_DOCUMENT, LONG_ROWS = 10_000, 30, (2000, 20_000)
Row = tuple[str, list[str]]


def write(path: Path, rows: Iterable[Row]) -> Path:
    """One file, whose rows name their split: eight in ten are for training."""
    with path.open("w") as file:
        for number, (title, labels) in enumerate(rows):
            split = {8: "validation", 9: "test"}.get(number % 10, "train")
            row = {"id": f"d{number}", "title": title, "labels": labels, "split": split}
            print(json.dumps(row), file=file)
    return path


def write_real_titles(path: Path, count: int) -> Path:
    import harness

    data = harness.load_dataset("tib-sid")
    rows = (
        (document.title, data.labels.ids_at(split.columns_of(row)))
        for split in data.splits.values()
        for row, document in enumerate(split.documents)
        if document.title and len(split.columns_of(row))
    )
    return write(path, islice(rows, count))


def random_rows(count: int, labels_each: int) -> Iterator[Row]:
    """Labels with no structure make the most distinct pairs, and are Louvain's worst case."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        words, labels = rng.integers(50_000, size=10), rng.choice(LABELS, labels_each, False)
        yield " ".join(f"w{word}" for word in words), [f"L{label}" for label in labels]


def measure(verb: str, corpus: Path) -> tuple[float, float, float]:
    """The seconds, the CPU seconds and the peak memory in GB."""
    command = [sys.executable, "-m", "harness", "data", verb, "--dataset", str(corpus)]
    with tempfile.TemporaryDirectory() as cache:
        started, variables = time.perf_counter(), os.environ | {"HARNESS_CACHE": cache}
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=variables)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    if status:
        raise SystemExit(f"{' '.join(command)} failed.")
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def corpora(scratch: Path, titles: int, documents: int) -> Iterator[tuple[str, Path]]:
    # A child's peak memory starts from its parent's, so this process must not load the corpus.
    with ProcessPoolExecutor(1) as pool:
        path = pool.submit(write_real_titles, scratch / "titles.jsonl", titles).result()
    yield f"{len(path.read_bytes().splitlines()):,} real titles", path
    path = write(scratch / "many.jsonl", random_rows(documents, LABELS_A_DOCUMENT))
    yield f"{documents:,} synthetic documents with {LABELS_A_DOCUMENT} labels each", path
    for labels in LONG_ROWS:
        long_row = ("Abstract.", [f"L{label}" for label in range(labels)])
        path = write(scratch / f"{labels}.jsonl", [long_row, *random_rows(documents - 1, 3)])
        yield f"{documents:,} synthetic documents, one with {labels:,} labels", path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--titles", type=int, default=65_000)
    parser.add_argument("--documents", type=int, default=10_000)
    arguments = parser.parse_args()
    header = ["Corpus", "Reading, s", "Reading, GB", "`stats`, s", "`stats`, CPU s", "`stats`, GB"]
    print("|", " | ".join(header), "|\n" + "| --- " * len(header) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        # numba compiles once after installing.
        measure("stats", write(Path(scratch, "warm.jsonl"), random_rows(100, 3)))
        for name, corpus in corpora(Path(scratch), arguments.titles, arguments.documents):
            reading, _, reading_memory = measure("fetch", corpus)
            seconds, cpu, memory = measure("stats", corpus)
            cells = f"{reading:.1f} | {reading_memory:.2f} | {seconds:.1f} | {cpu:.1f}"
            print(f"| {name} | {cells} | {memory:.2f} |", flush=True)


if __name__ == "__main__":
    main()
