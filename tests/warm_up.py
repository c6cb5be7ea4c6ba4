"""What the fork server does once, so that no fork has to. Nothing else imports this module.

Importing is not enough: torch, transformers, numba and Optuna load much more on first use.
"""

import gc
import os
import tempfile
import threading
from contextlib import chdir
from pathlib import Path

from tqdm import tqdm

# By default all forks would share one lock, which a killed one could hold for ever.
tqdm.set_lock(threading.RLock())
tqdm.monitor_interval = 0  # A process that forks must have no other thread.
gc.disable()

import harness.cli.main  # noqa: E402
import tests.forks  # noqa: E402
import tests.support  # noqa: E402

with tempfile.TemporaryDirectory() as folder, chdir(folder):
    os.environ["HARNESS_CACHE"] = folder
    small = {"dataset": "demo", "sample": 12, "mlflow": False}
    backbone = tests.support.build_tiny_bert(Path("tiny-bert"))
    harness.run("bilstm_aslcb", backbone=backbone, overrides={"epochs": 1, "units": 4}, **small)
    harness.tune("knn", trials=1, **small)

gc.freeze()  # A collection in a fork would otherwise copy all of this memory.
gc.enable()
