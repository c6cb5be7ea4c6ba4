"""Speed and recall of dual_encoder's Faiss index, beside its exact search, on synthetic vectors.

Usage: python benchmarks/label_search.py [--labels N]

Labels and queries lie around topics, which lie around fewer themes.
"""

import argparse
import time

import numpy as np

from approaches.dual_encoder.config import IndexConfig
from approaches.dual_encoder.search import LabelIndex
from harness import Context, LabelSpace
from harness.reports.formats.markdown import markdown
from harness.reports.tables.table import Table, percent

WIDTH, QUERIES, TOP = 384, 1000, 200


def around(centres: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    vectors = rng.standard_normal((count, WIDTH), np.float32) / np.float32(np.sqrt(WIDTH))
    vectors += centres[rng.integers(len(centres), size=count)]
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=int, default=1_000_000)
    count, rng = parser.parse_args().labels, np.random.default_rng(0)
    topics = around(around(np.zeros((1, WIDTH), np.float32), 200, rng), count // 50, rng)
    vectors, queries = around(topics, count, rng), around(topics, QUERIES, rng)
    biases, rows, exact = np.zeros(count, np.float32), [], None
    for name, limit in (("Exact", count), ("Faiss", 1000)):
        config, context = IndexConfig(exact_up_to=limit), Context(LabelSpace([]))
        index, started = LabelIndex(vectors, biases, np.arange(count), config, context), time.time()
        index.search(queries[:1], TOP)
        built = time.time()
        found = index.search(queries, TOP)
        speed = QUERIES / (time.time() - built)
        exact = found if exact is None else exact
        recalls = [
            float(np.mean([np.isin(a[:k], b[:k]) for a, b in zip(exact, found, strict=True)]))
            for k in (5, TOP)
        ]
        rows.append([name, f"{built - started:.0f}", f"{speed:.0f}", *map(percent, recalls)])
    header = ["Search", "Seconds to build", "Queries a second", "Recall at 5", f"Recall at {TOP}"]
    print(markdown(Table(header, rows)))


if __name__ == "__main__":
    main()
