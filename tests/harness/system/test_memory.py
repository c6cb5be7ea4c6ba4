"""Running out of memory is one message, whichever library reports it."""

import mmap
import os
import signal
import sys

import numpy as np
import pyarrow
import pytest

import harness
from harness.plugins.separate.process import Process
from harness.system.memory import OutOfMemoryError, out_of_memory
from tests.memory_cap import allocations_refused
from tests.support import Names

HUGE = 2**40


def in_torch():
    import torch

    torch.empty(HUGE, dtype=torch.int8)


def on_cuda():
    """The suite has no GPU, so this is torch's error with its wording."""
    import torch

    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 GiB. GPU 0 has a")


def in_lightgbm():
    import lightgbm

    data = lightgbm.Dataset(np.eye(4), [0, 1, 0, 1], params={"verbose": -1})
    lightgbm.Booster({"objective": "multiclass", "num_class": 2**30, "verbose": -1}, data)


def in_numba():
    import numba

    numba.njit(lambda size: np.empty(size, np.int8))(HUGE)


def in_a_killed_worker():
    import joblib

    joblib.Parallel(2)([joblib.delayed(lambda: os.kill(os.getpid(), signal.SIGKILL))()])


def taken_for_a_damaged_file():
    try:
        pyarrow.allocate_buffer(HUGE)
    except pyarrow.ArrowException:
        raise harness.HarnessError("The file is damaged.") from None


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.usefixtures("toys")
@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda: bytearray(HUGE), "Memory ran out. Close other programs"),
        (lambda: np.empty(HUGE, np.int8), "Memory ran out, at a request for 1.00 TiB. Close"),
        (lambda: mmap.mmap(-1, HUGE, mmap.MAP_PRIVATE), "Memory ran out. Close"),
        (taken_for_a_damaged_file, "Memory ran out, at a request for 1,024.0 GiB. Close"),
        slow(in_torch, "Memory ran out, at a request for 1,024.0 GiB. Close"),
        slow(on_cuda, "The GPU's memory ran out, at a request for 20.00 GiB. Lower"),
        slow(in_lightgbm, "Memory ran out. Close"),
        slow(in_numba, "Memory ran out. Close"),
        slow(in_a_killed_worker, "A worker process was ended by SIGKILL, as happens when memory"),
    ],
)
def test_a_command_ends_with_one_message(work, message, cli, monkeypatch):
    if work is in_lightgbm and sys.platform == "darwin":
        pytest.skip("LightGBM cannot share a process with torch")
    monkeypatch.setattr(Names, "fit", lambda *_: work())
    with allocations_refused(beyond_megabytes=3000):
        ended = cli("run", "--approach=names", "--dataset=demo", "--sample=20", "--no-mlflow")
    assert ended.code == 1
    assert ended.err.splitlines()[-1].startswith(f"Error: {message}")


@pytest.mark.parametrize(
    "error",
    [
        RuntimeError("mat1 and mat2 shapes cannot be multiplied"),
        KeyError("CUDA out of memory"),
        harness.HarnessError("Unknown label 'std::bad_alloc'."),
        FileNotFoundError(2, "No such file or directory"),
    ],
)
def test_other_errors_are_left_as_they_are(error):
    assert out_of_memory(error) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("bytearray(2**60)", "^Memory ran out in toy. Close"),
        ("import os; print('  what():  std::bad_alloc', flush=True); os._exit(134)", "in toy"),
        ("import os; os.kill(os.getpid(), 9)", "^toy was ended by SIGKILL.*Close"),
    ],
)
def test_a_library_in_its_own_process_gets_the_same_message(code, message):
    with pytest.raises(OutOfMemoryError, match=message) as raised:
        Process("toy").run([sys.executable, "-c", code])
    assert "\n" not in str(raised.value)
