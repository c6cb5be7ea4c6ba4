"""An object that lives in a process of its own, which can be stopped at any moment."""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from typing import Any

import psutil

from harness.core.errors import HarnessError
from harness.system.orphans import exit_with_parent


class OutOfTimeError(HarnessError):
    """A call was stopped, since it had used the time that it was given."""


class Worker:
    """The first call is to `build`. The process ends with this object, or with its owner's.

    `name` is for messages.
    """

    def __init__(self, name: str) -> None:
        self._name, self._lock = name, threading.Lock()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self.close = weakref.finalize(self, _end, self.process)

    def build(self, pickled_function: bytes, *arguments: Any, seconds: float | None = None) -> None:
        """Make the object, by calling a function there."""
        self.call("", (pickled_function, *arguments), {}, seconds)

    def call(
        self,
        method: str,
        arguments: tuple[Any, ...],
        options: dict[str, Any],
        seconds: float | None = None,
    ) -> Any:
        """The result of one of the object's methods. After so many `seconds`, the process ends."""
        is_late = threading.Event()

        def stop() -> None:
            is_late.set()
            _kill(self.process)

        timer = threading.Timer(min(seconds or 0, threading.TIMEOUT_MAX), stop)
        with self._lock:
            if seconds is not None:
                timer.start()
            try:
                answer = self._exchange((method, arguments, options))
            finally:
                timer.cancel()
                if seconds is not None:
                    timer.join()
            if is_late.is_set() or answer is None:
                self.close()
        if is_late.is_set():
            raise OutOfTimeError(f"The helper process of {self._name} ran out of time.")
        if answer is None:
            raise HarnessError(
                f"The helper process of {self._name} ended with status {self.process.returncode}. "
                "It may have run out of memory."
            )
        result, error = answer
        if error:
            raise error
        return result

    def _exchange(self, request: Any) -> tuple[Any, Exception | None] | None:
        """None if the process has ended."""
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(request, self.process.stdin, pickle.HIGHEST_PROTOCOL)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            return None
        except BaseException:  # After Ctrl-C, the next call would get this one's answer.
            self.close()
            raise


def _kill(process: subprocess.Popen[bytes]) -> None:
    """With all that descends from it."""
    descendants = []
    if process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            descendants = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    for descendant in descendants:
        with suppress(psutil.NoSuchProcess):
            descendant.kill()


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        _kill(process)


def _serve() -> None:
    """The first request builds the object, and each later one calls a method of it."""
    exit_with_parent(os.getppid())
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers, built = os.fdopen(os.dup(1), "wb"), None
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        method, arguments, options = pickle.load(sys.stdin.buffer)
        result = None
        error: Exception | None = None
        try:
            if method:
                result = getattr(built, method)(*arguments, **options)
            else:
                built = pickle.loads(arguments[0])(*arguments[1:])
        except (HarnessError, OSError) as raised:
            error = raised
        except Exception as raised:  # To unpickle its class, the caller would import the library.
            error = RuntimeError(repr(raised))
        del arguments  # Training data can take several GB.
        pickle.dump((result, error), answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()


if __name__ == "__main__":
    _serve()
