"""An object that lives in a process of its own, which can be stopped at any moment."""

from __future__ import annotations

import logging
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import psutil

from harness.core.errors import HarnessError
from harness.system.memory import killed, out_of_memory
from harness.system.meter import family_bytes
from harness.system.orphans import exit_with_parent
from harness.system.progress import log

_SECONDS_BETWEEN_LOOKS = 0.25
_KILLED = -9


class OutOfTimeError(HarnessError):
    """A call was stopped, since it had used the time that it was given."""


class MemoryLimitError(HarnessError):
    """A call was stopped, since its processes together held more memory than they were given."""


class WorkerEndedError(HarnessError):
    """The process ended by itself, or by a signal from elsewhere."""


class Worker:
    """The first call is to `build`. The process ends with this object, or with its owner's.

    `name` is for messages. `variables` are added to its environment.
    """

    def __init__(self, name: str, variables: Mapping[str, str] | None = None) -> None:
        self._name, self._lock = name, threading.Lock()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **(variables or {}), "PYTHONPATH": os.pathsep.join(sys.path)},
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
        memory_bytes: float = math.inf,
    ) -> Any:
        """The result of one of the object's methods.

        The process ends after so many `seconds`, or when it and its children pass `memory_bytes`.
        """
        is_over, stops = threading.Event(), list[HarnessError]()
        who = f"The helper process of {self._name}"

        def watch() -> None:
            deadline = time.monotonic() + (math.inf if seconds is None else seconds)
            while not is_over.wait(min(deadline - time.monotonic(), _SECONDS_BETWEEN_LOOKS)):
                if time.monotonic() >= deadline:
                    stops.append(OutOfTimeError(f"{who} ran out of time."))
                elif memory_bytes < math.inf and _holds_more(self.process, int(memory_bytes)):
                    stops.append(MemoryLimitError(f"{who} passed its limit on memory."))
                if stops:
                    return _kill(self.process)

        watcher = threading.Thread(target=watch, daemon=True)
        with self._lock:
            if is_watched := seconds is not None or memory_bytes < math.inf:
                watcher.start()
            try:
                answer = self._exchange((method, arguments, options))
            finally:
                is_over.set()
                if is_watched:
                    watcher.join()
            if stops or answer is None:
                self.close()
        if stops:
            raise stops[0]
        if answer is None:
            if (status := self.process.returncode) == _KILLED:
                raise WorkerEndedError(killed(who))
            raise WorkerEndedError(f"{who} ended with status {status}.")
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


def log_as_owner(level: int) -> None:
    """In the worker: write the log to standard error, from its owner's `level` on."""
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(level)


def _family(process: subprocess.Popen[bytes]) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        if process.poll() is None:
            own = psutil.Process(process.pid)
            return [own, *own.children(recursive=True)]
    return []


def _holds_more(process: subprocess.Popen[bytes], limit: int) -> bool:
    """As a record's peak memory counts it."""
    with suppress(psutil.Error):
        return family_bytes(psutil.Process(process.pid), exact_above=limit) > limit
    return False


def _kill(process: subprocess.Popen[bytes]) -> None:
    """With all that descends from it. They are halted first, so that none starts another."""
    halted: set[psutil.Process] = set()
    while running := set(_family(process)) - halted:
        for member in running:
            with suppress(psutil.Error):
                member.suspend()
        halted |= running
    for member in sorted(halted, key=lambda member: member.pid == process.pid):
        with suppress(psutil.Error):
            member.kill()
    process.kill()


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
            error = out_of_memory(raised) or raised
        except Exception as raised:  # To unpickle its class, the caller would import the library.
            error = out_of_memory(raised) or RuntimeError(repr(raised))
        del arguments  # Training data can take several GB.
        pickle.dump((result, error), answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()


if __name__ == "__main__":
    _serve()
