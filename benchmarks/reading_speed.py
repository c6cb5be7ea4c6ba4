"""What the harness adds to a method: reading a corpus, a whole run, and learning that it is done.

Usage: python benchmarks/reading_speed.py [--titles 650000] [--only-reading]

The titles are synthetic. Each measurement has a process of its own, and the cache starts empty.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from synthetic import write_titles

REPEATS = 3

PARSE = """
import json, pathlib, sys, time
started = time.perf_counter()
for path in pathlib.Path(sys.argv[1]).iterdir():
    for line in path.open(encoding="utf-8"):
        json.loads(line)
print(time.perf_counter() - started)
"""
LOAD = """
import sys, time
from harness import load_dataset
load_dataset(sys.argv[2])  # A few titles, so that imports are not counted as reading.
started = time.perf_counter()
load_dataset(sys.argv[1])
print(time.perf_counter() - started)
"""
# The record's stage "score" also holds the harness's work of checking and storing the scores.
RUN = """
import atexit, time
from approaches.label_tree import LabelTree
from harness.cli.main import main
seconds, score = [], LabelTree.score
def timed(*arguments):
    started = time.perf_counter()
    scores = score(*arguments)
    seconds.append(time.perf_counter() - started)
    return scores
LabelTree.score = timed
atexit.register(lambda: print(sum(seconds)))
main()
"""


def python(*arguments: object, cache: Path) -> tuple[float, str]:
    """The seconds that it took, and its output."""
    command, started = [sys.executable, *map(str, arguments)], time.perf_counter()
    environment = os.environ | {"HARNESS_CACHE": str(cache)}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return time.perf_counter() - started, done.stdout


def show(work: str, seconds: float, baseline: float | None = None, against: str = "") -> None:
    ratio = f"{seconds / baseline:.2f} times {against}" if baseline else ""
    print(f"| {work} | {seconds:.1f} | {ratio} |", flush=True)


def reading(titles: Path, few: Path, scratch: Path) -> None:
    def seconds(code: str, number: int) -> float:
        return float(python("-c", code, titles, few, cache=scratch / f"cache-{number}")[1])

    parse, first, again = (min(seconds(c, n) for n in range(REPEATS)) for c in (PARSE, LOAD, LOAD))
    show("`json.loads` of each line", parse)
    (description := titles / "dataset.yaml").write_text("keep_copies: true\ncache: false\n")
    unsearched = min(seconds(LOAD, number) for number in range(REPEATS))
    description.unlink()
    show("Reading, without the search for copies", unsearched, parse, "`json.loads`")
    show("Reading, searching for copies and caching", first, parse, "`json.loads`")
    show("Reading again, from the cache", again, parse, "`json.loads`")


def running(titles: Path, few: Path, scratch: Path) -> None:
    def run(dataset: Path, results: str, *program: str) -> tuple[float, str]:
        options = ("--dataset", dataset, "--results", scratch / results, "--no-mlflow")
        return python(
            *program, "run", "--approach", "label_tree", *options, cache=scratch / "cache"
        )

    run(few, "warm-up", "-m", "harness")  # numba compiles.
    whole, output = run(titles, "results", "-c", RUN)
    (record,) = (scratch / "results").glob("*/result.json")
    stages = json.loads(record.read_bytes())["stage_seconds"]
    method = stages["choose"] + stages["fit"] + float(output.split()[-1])
    show("`harness run`", whole)
    show("Of that, `label_tree` chooses, fits and scores", method)
    show("Of that, the harness", whole - method, method, "`label_tree`")
    show("The same command again", run(titles, "results", "-m", "harness")[0], whole, "the first")
    print(f"\nThe stages of the run, in seconds: {stages}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--titles", type=int, default=650_000)
    parser.add_argument("--only-reading", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        titles = write_titles(scratch / "titles", options.titles)
        few = write_titles(scratch / "few", min(options.titles, 3000))
        print(f"| {options.titles:,} synthetic titles | Seconds | Ratio |\n| --- | --- | --- |")
        reading(titles, few, scratch)
        if not options.only_reading:
            running(titles, few, scratch)


if __name__ == "__main__":
    main()
