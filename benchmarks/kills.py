"""Kill runs, forced repeats and imports at random moments, and check that nothing is lost.

Usage: python benchmarks/kills.py [--kills 200] [--seed 0]

It needs fork and signals, so not Windows. The data is synthetic.
"""

from __future__ import annotations

import argparse
import logging
import os
import random
import shutil
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import harness
from harness.store.folders import STATISTICS, run_folders

OPTIONS: dict[str, Any] = {"dataset": "demo", "sample": 20}
FILE_EVENTS = ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir")
Command = Callable[[], harness.Run]


def steps_until(command: Command, fatal_step: int = 0, delay: float = 0) -> int | None:
    """Run it in a child, which dies `delay` seconds after that use of a file in the results folder.

    Gives the number of such steps, or None if it died.
    """
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if status not in (0, -signal.SIGALRM):
            raise SystemExit(f"A command failed by itself, with the status {status}.")
        return None if status else int(Path("steps").read_text())
    steps = 0

    def count(event: str, details: tuple[Any, ...]) -> None:
        nonlocal steps
        if event in FILE_EVENTS and "results" in str(details[0]):
            steps += 1
            if steps == fatal_step:
                # With no handler, this signal ends the process wherever it is, as SIGKILL does.
                signal.setitimer(signal.ITIMER_REAL, delay)

    sys.addaudithook(count)
    try:
        command()
        Path("steps").write_text(str(steps))
        os._exit(0)
    finally:
        os._exit(1)


def whole_runs() -> list[dict[str, float | None]]:
    """The metrics of each run in the results folder. Raises if any part of one is damaged."""
    runs = list(map(harness.Run.open, run_folders(Path("results"))))
    for run in runs:
        run.check(STATISTICS)
        run.scores("test")
        if not run.record.imported:
            harness.load_model(run)
    return [run.metrics for run in runs]


def kill_once(before: Command | None, command: Command, steps: int, rng: random.Random) -> str:
    """What was left after the kill."""
    shutil.rmtree("results", ignore_errors=True)
    earlier = before().metrics if before else None
    if steps_until(command, rng.randint(1, steps), 10 ** rng.uniform(-6, -3)) is not None:
        return ""  # It ended first.
    left, later = whole_runs(), command().metrics
    if any(metrics not in (earlier, later) for metrics in left) or (before and not left):
        raise SystemExit("A kill lost a run, or changed its figures.")
    if whole_runs() != [later]:
        raise SystemExit("The same command did not mend the results folder.")
    # Without an earlier run the command may have found its work done, and cleared nothing.
    if before and (drafts := [*Path("results").glob(".[pr]*-*")]):
        raise SystemExit(f"{drafts[0]} was left behind.")
    return "a whole run" if left else "no run yet"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.getLogger("harness").setLevel(logging.ERROR)
    run = partial(harness.run, "knn", mlflow=False, **OPTIONS)
    documents = harness.load_dataset("demo").split("test", OPTIONS["sample"]).documents
    for neighbours in (1, 30):
        model = harness.load_model(run(overrides={"neighbours": neighbours}, results="models"))
        lines = (prediction.to_line() for prediction in model.predict(documents))
        Path(f"{neighbours}.jsonl").write_text("\n".join(lines))
    imported = partial(harness.import_predictions, name="Peer", force=True, **OPTIONS)
    cases: dict[str, tuple[Command | None, Command]] = {
        "A run": (None, run),
        "A forced repeat": (run, partial(run, force=True)),
        "An import that replaces another": (
            partial(imported, "1.jsonl"),
            partial(imported, "30.jsonl"),
        ),
    }
    rng = random.Random(options.seed)
    for number, (name, (before, command)) in enumerate(cases.items()):
        shutil.rmtree("results", ignore_errors=True)
        if before:
            before()
        steps, left = steps_until(command) or 1, Counter[str]()
        while left.total() < len(range(number, options.kills, len(cases))):
            if outcome := kill_once(before, command, steps, rng):
                left[outcome] += 1
        print(f"{name}: {left.total()} kills over {steps} steps lost nothing. Left: {dict(left)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["HARNESS_CACHE"] = str(Path("cache").resolve())
        main()
