"""The life of a library's process. The scripts here borrow PECOS's environment."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import harness
from harness.plugins.registry import load_approach
from harness.plugins.separate.process import Process
from harness.store.versions import sealed
from tests import forks
from tests.services import wait_until
from tests.support import plan_of, run_demo

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("environments")]
PLUGIN = """
from pathlib import Path
import harness
from approaches.pecos.xr_linear import ENVIRONMENT

class Toy(harness.LibraryApproach[harness.Config]):
    script = Path(__file__).with_name("script.py")
    info = harness.ApproachInfo(environment=ENVIRONMENT)

    def inputs(self, documents):
        return [document.text for document in documents]

    def training_arguments(self, train, validation):
        return {"end_epoch": self.context.end_epoch}
"""
SCRIPT = """
import ctypes, os, signal, subprocess, sys, time
import numpy as np

class Model:
    def __init__(self, **given):
        print("A library prints what it likes.")

    def train(self, inputs, gold, end_epoch):
        self.prior = np.asarray(gold.mean(axis=0))
        {training}

    def predict(self, inputs):
        return self.prior.repeat(len(inputs), axis=0)

    def save(self, folder):
        np.save(folder / "prior.npy", self.prior)

    def load(self, folder):
        self.prior = np.load(folder / "prior.npy")
"""


def toy(training):
    Path("toy.py").write_text(PLUGIN)
    Path("script.py").write_text(SCRIPT.format(training=training))
    return "toy.py:Toy"


def libraries_running():
    children = psutil.Process().children(recursive=True)
    return [child for child in children if "channel.py" in " ".join(child.cmdline())]


def test_its_time_memory_versions_and_epochs_are_in_the_record():
    training = (
        "held = np.ones(10**8); time.sleep(1); assert end_epoch(train_loss=0.5)['RP@5'] > 0.2"
    )
    before = len(libraries_running())
    record = run_demo(toy(training), sample=50).record
    assert record.stage_seconds["fit"] > 1
    assert record.peak_memory_bytes > psutil.Process().memory_info().rss + 7e8
    assert record.environments["pecos"]["numpy"] == "1.26.4" != record.packages["numpy"]
    assert record.history[0]["train_loss"] == 0.5
    assert len(libraries_running()) <= before


@pytest.mark.parametrize(
    ("training", "message"),
    [
        ("1 / 0", r"(?s)pecos ended with status 1\. Its log ends:.*ZeroDivisionError"),
        ("ctypes.string_at(0)", r"(?s)ended by SIGSEGV.*prints what it likes"),
        # The worker holds the pipes open.
        ("time.sleep(600) if os.fork() == 0 else os._exit(3)", "ended with status 3"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "memory runs out"),
    ],
)
def test_a_crash_is_one_message(training, message):
    with pytest.raises(harness.HarnessError, match=message):
        run_demo(toy(training), sample=20)


def is_gone(process_id):
    try:
        return psutil.Process(process_id).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_it_ends_with_its_children_when_the_run_is_killed(ending, tmp_path):
    # PyDLL keeps Python's global lock, as some solvers do.
    training = (
        "child = subprocess.Popen(['sleep', '600']); "
        f"print(os.getpid(), child.pid, os.getcwd(), file=open({str(tmp_path / 'ids')!r}, 'w')); "
        "ctypes.PyDLL(None).sleep(600)"
    )
    arguments = ["run", "--approach", toy(training), "--dataset", "demo", "--no-mlflow"]
    # Tests that were started in a shell's background would ignore Ctrl-C.
    listening = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    Path("toy.py").write_text(f"{PLUGIN}\n{listening}")
    with forks.module("harness", *arguments) as run:
        *ids, scratch = wait_until(lambda: Path("ids").exists() and Path("ids").read_text().split())
        os.kill(run.pid, ending)
        wait_until(lambda: all(map(is_gone, map(int, ids))) and not Path(scratch).exists(), 60)


def test_a_command_that_is_not_there_is_named():
    with pytest.raises(harness.HarnessError, match="Cannot start no-such-program"):
        Process("It").run(["no-such-program"])


def test_a_model_outlives_the_thread_that_loaded_it_and_serves_several(demo):
    """As in the app. What its files say of environments is never read."""
    run = run_demo("xr_linear", sample=100)
    for path in (run.folder / "result.json", run.folder / "model/model.json"):
        named = {"environments": {"pecos": {"no-such-package": "1"}}}
        path.write_text(json.dumps(sealed(json.loads(path.read_text()) | named)))
    with ThreadPoolExecutor(1) as pool:
        model = pool.submit(harness.load_model, run.folder).result()
    documents = demo.split("test", 8).documents
    with ThreadPoolExecutor(4) as pool:
        alone = [found for (found,) in pool.map(lambda d: model.predict([d]), documents)]
    assert alone == list(model.predict(documents))
    assert "no-such-package" not in load_approach("xr_linear").info.environment.install()


def test_it_is_tuned_and_is_part_of_another_approach(chat):
    tuned = harness.tune("xr_linear", trials=2, dataset="demo", sample=60, mlflow=False)
    assert [trial.state.name for trial in tuned.trials] == ["COMPLETE"] * 2
    changes = chat.settings | {"candidates": {"approach": "xr_linear"}}
    plan = plan_of("llm_rerank", overrides=changes)
    assert plan.install_environments() == tuned.run.record.environments != {}
