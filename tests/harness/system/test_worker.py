import pickle
import threading

import pytest

from harness.system.worker import OutOfTimeError, Worker


def test_a_call_that_never_returns_is_stopped_with_its_process():
    worker = Worker("waiting")
    worker.build(pickle.dumps(threading.Event))
    assert worker.call("wait", (0,), {}, seconds=300) is False
    with pytest.raises(OutOfTimeError):
        worker.call("wait", (), {}, seconds=0.01)
    assert worker.process.returncode == -9
