"""How long commands take from start to answer, beside Python starting with their libraries.

Usage: python benchmarks/start_speed.py [RUN]

RUN is the run that `harness predict` uses. Without one, `label_tree` is first trained on EURLEX57K.
"""

import argparse
import compileall
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from pairs import median_seconds

import harness

TITLE = "Commission Regulation fixing the export refunds on milk and milk products"
# What any program on these libraries pays: importing them, and one call of cached compiled code.
BASELINE = "NumPy, SciPy, Arrow and numba alone"
BASELINE_SCRIPT = """
import numba, numpy, pyarrow.compute, scipy.sparse

@numba.njit(cache=True)
def first(values):
    return values[0]

first(numpy.ones(1))
"""


def measure(run: str, scratch: Path) -> None:
    (script := scratch / "baseline.py").write_text(BASELINE_SCRIPT)
    commands = {
        BASELINE: [str(script)],
        "import torch": ["-c", "import torch"],
        "harness --help": ["-m", "harness", "--help"],
        "harness list approaches": ["-m", "harness", "list", "approaches"],
        "harness predict RUN --title ...": ["-m", "harness", "predict", run, "--title", TITLE],
    }
    for package in ("harness", "approaches", "eurovoc"):  # As pip does when it installs them.
        compileall.compile_dir(Path(harness.__file__).parents[1] / package, quiet=1)
    start = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)
    work = {name: partial(start, [sys.executable, *words]) for name, words in commands.items()}
    for do in work.values():  # numba compiles on the first call.
        do()
    seconds, _ = median_seconds(work, rounds=5)
    print("| | Seconds | Times the first |\n| --- | --- | --- |")
    for name, taken in seconds.items():
        shown = name if name == BASELINE else f"`{name}`"
        print(f"| {shown} | {taken:.2f} | {taken / seconds[BASELINE]:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?")
    run = parser.parse_args().run
    with tempfile.TemporaryDirectory() as scratch:
        if run is None:
            made = harness.run("label_tree", dataset="eurlex57k", results=scratch, mlflow=False)
            run = str(made.folder)
        measure(run, Path(scratch))


if __name__ == "__main__":
    main()
