"""Time `harness leaderboard` from a cold start, beside a process that only parses the records.

Usage: python benchmarks/table_speed.py [--rows N,N] [--results FOLDER] [--repeats N]

The synthetic rows share one table of 6,000 test documents. They lie within a few standard errors
of each other, where verdicts are hardest. Each time is the median of new processes with an empty
cache folder. The sources are compiled first, as those of an installed package are.
"""

import argparse
import compileall
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from synthetic_runs import synthetic_hits, write_run

from harness.reports.formats.markdown import markdown
from harness.reports.tables.table import AnyCell, Table, number
from harness.store.folders import run_folders

REPOSITORY = Path(__file__).parents[1]
DOCUMENTS = 6000
_ONLY_PARSE = (
    "import pathlib, sys; from harness.store.folders import readable_runs; "
    "list(readable_runs(pathlib.Path(sys.argv[1])))"
)


def seconds(arguments: list[str], repeats: int) -> list[float]:
    """On the clock, and of the processor."""
    times = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as cache:
            before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
            environment = os.environ | {"HARNESS_CACHE": cache}
            command = [sys.executable, *arguments]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=environment)
            wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        times.append((wall, sum(after[:2]) - sum(before[:2])))
    return list(np.median(times, axis=0))


def measured(name: str, results: Path, repeats: int) -> list[AnyCell]:
    parsing, _ = seconds(["-c", _ONLY_PARSE, str(results)], repeats)
    table = seconds(["-m", "harness", "leaderboard", "--results", str(results)], repeats)
    return [name, len(run_folders(results)), *(number(own, 2) for own in (parsing, *table))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="10,100,1000")
    parser.add_argument("--results", type=Path, default=REPOSITORY / "results")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for package in ("harness", "eurovoc"):
        compileall.compile_dir(REPOSITORY / package, quiet=1)
    lines, rng = [measured("Committed", options.results, options.repeats)], np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for rows in sorted(map(int, options.rows.split(","))):
            for row in range(len(run_folders(Path(folder))), rows):
                hits = synthetic_hits(rng.uniform(0.78, 0.8), DOCUMENTS, rng)
                write_run(Path(folder), f"method_{row}", hits)
            lines.append(measured("Synthetic, in one table", Path(folder), options.repeats))
    header = ["Runs", "Number", "Parsing the records (s)", "Leaderboard (s)", "Its CPU time (s)"]
    print(markdown(Table(header, lines)))


if __name__ == "__main__":
    main()
