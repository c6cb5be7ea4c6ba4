import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

# The sum never gives up Python's global lock, as a solver written in C may not.
PLUGIN = """
import os, pathlib, joblib, harness

def work():
    pathlib.Path(f"{os.getpid()}.worker").touch()
    sum(range(10**12))

class Busy(harness.Approach):
    def fit(self, train, validation):
        self.context.parallel(2)(joblib.delayed(work)() for _ in range(2))
    score = save = load = None
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a worker ends between two calls")
def test_killing_a_suite_ends_its_run_and_that_runs_workers():
    Path("busy.py").write_text(PLUGIN)
    Path("suite.yaml").write_text("runs: [{approach: 'busy.py:Busy', dataset: demo}]")
    command = [sys.executable, "-m", "harness", "bench", "suite.yaml", "--no-mlflow"]
    with subprocess.Popen(command) as suite:
        started = wait_for(lambda: len(list(Path().glob("*.worker"))) == 2 or suite.poll())
        descendants = psutil.Process(suite.pid).children(recursive=True)
        suite.kill()
    try:
        assert started is True
        assert len(descendants) >= 3
        assert wait_for(lambda: all(map(has_ended, descendants)))
    finally:
        for process in descendants:
            if not has_ended(process):
                process.kill()
