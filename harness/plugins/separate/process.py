"""A command that keeps a log, fails with one message, and does not outlive the harness."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import psutil

from harness.core.errors import HarnessError
from harness.plugins.separate import supervisor
from harness.system import progress
from harness.system.memory import killed, out_of_memory_in

LOG_ENDS = "Its log ends:"  # Of what follows in a message, a suite keeps only the exception.
_LOG_BYTES, _LOG_LINES, _LINE_CHARACTERS = 20_000, 12, 300
_LINES_OF_AN_ERROR = 5  # Those of CUDA are the longest.
_QUIET_SECONDS = 10
_started: ContextVar[weakref.WeakSet[Process]] = ContextVar("started")


@contextmanager
def ending_processes() -> Iterator[None]:
    """End what the block starts. A process left over would add its memory to the next run's."""
    token = _started.set(processes := weakref.WeakSet[Process]())
    try:
        yield
    finally:
        _started.reset(token)
        for process in list(processes):
            process.close()


class Process:
    """`name` is for messages. `scratch` is a folder that lasts as long as the process."""

    def __init__(self, name: str) -> None:
        self.name, self.scratch = name, Path(tempfile.mkdtemp(prefix="harness-"))
        self.log = self.scratch / "log.txt"
        self._running: list[subprocess.Popen[bytes]] = []
        self.close = weakref.finalize(self, _close, self._running, self.scratch, os.getpid())
        if (started := _started.get(None)) is not None:
            started.add(self)

    def start(
        self,
        command: Sequence[str | Path],
        *,
        variables: Mapping[str, str] | None = None,
        folder: Path | None = None,
        with_pipes: bool = False,
    ) -> subprocess.Popen[bytes]:
        """All that it prints goes to the log, unless its input and output are to be pipes."""
        watcher = [sys.executable, "-P", supervisor.__file__, str(os.getpid()), str(self.scratch)]
        with self.log.open("wb") as log:
            started = subprocess.Popen(
                [*watcher, *map(str, command)],
                stdin=subprocess.PIPE if with_pipes else subprocess.DEVNULL,
                stdout=subprocess.PIPE if with_pipes else log,
                stderr=log,
                env=variables,
                cwd=folder or self.scratch,
                start_new_session=True,  # Ctrl-C is for the harness, which then ends the process.
            )
        self._running.append(started)
        return started

    def run(
        self,
        command: Sequence[str | Path],
        *,
        variables: Mapping[str, str] | None = None,
        folder: Path | None = None,
    ) -> None:
        """Wait for a command, and raise its `failure` unless it succeeds."""
        started = self.start(command, variables=variables, folder=folder)
        try:
            status = started.wait()
        finally:
            _end(self._running.pop())
        if status:
            raise self.failure(status)

    @contextmanager
    def showing_log(self, whose: str) -> Iterator[None]:
        """Say where the log is, if training takes a while. A study has hundreds of short fits."""
        message = f"While it trains, {whose} log is {self.log}."
        timer = threading.Timer(_QUIET_SECONDS, progress.log.info, ["%s", message])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def failure(self, status: int) -> HarnessError:
        outcome = f"ended with status {status}"
        with suppress(ValueError):
            cause = signal.Signals(-status if status < 0 else status - supervisor.SIGNAL_OFFSET)
            outcome = f"was ended by {cause.name}"
            if cause.name == "SIGKILL":
                return killed(self.name)
        tail = self.end_of_log()
        # An earlier line may tell of a shortage that the process got over.
        last_lines = "\n".join(line.strip() for line in tail.splitlines()[-_LINES_OF_AN_ERROR:])
        if shortage := out_of_memory_in(last_lines, self.name):
            return shortage
        return HarnessError(
            f"{self.name} {outcome}. " + (f"{LOG_ENDS}\n{tail}" if tail else "Its log is empty.")
        )

    def end_of_log(self) -> str:
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - _LOG_BYTES))
            lines = [line for line in log.read().decode(errors="replace").splitlines() if line]
        # A terminal would obey the control codes of progress bars.
        plain = ("".join(filter(str.isprintable, line)) for line in lines[-_LOG_LINES:])
        return "\n".join(f"  {line[:_LINE_CHARACTERS]}" for line in plain)


def _end(started: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError, psutil.NoSuchProcess), started:
        if started.poll() is None:
            supervisor.end_family(psutil.Process(started.pid))
            started.kill()


def _close(running: list[subprocess.Popen[bytes]], scratch: Path, owner_id: int) -> None:
    if os.getpid() == owner_id:  # A forked copy of the owner must not end them.
        for started in running:
            _end(started)
        shutil.rmtree(scratch, ignore_errors=True)
