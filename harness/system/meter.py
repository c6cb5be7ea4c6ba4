"""Measure the time and memory of a run."""

from __future__ import annotations

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil


def family_bytes(process: psutil.Process, exact_above: int = 0) -> int:
    """The resident memory of a process and its descendants. What forks share counts once.

    That takes a walk through their pages, which is saved where the plain sum is at most
    `exact_above`. Outside Linux, it is always the plain sum.
    """
    sizes, commands = {}, defaultdict(list)
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):  # It may just have ended.
            sizes[member] = member.memory_info().rss
            commands[tuple(member.cmdline())].append(member)
    total = sum(sizes.values())
    if total > exact_above and psutil.LINUX:
        for forks in (members for members in commands.values() if len(members) > 1):
            shares = 0
            for member in forks:
                with suppress(psutil.Error):
                    shares += member.memory_full_info().pss
            own = [sizes[member] for member in forks]
            # Unrelated processes take shares of the libraries too.
            total += max(shares, *own) - sum(own)
    return total


class Meter:
    """Wall time by stage, and the peak memory of this process and its workers together."""

    def __init__(self) -> None:
        self.stages: dict[str, float] = {}
        self.peak_bytes = 0
        self._current: str | None = None
        self._since = time.perf_counter()

    def _switch(self, stage: str | None) -> None:
        now = time.perf_counter()
        if self._current:
            self.stages[self._current] = self.stages.get(self._current, 0) + now - self._since
        self._current, self._since = stage, now

    def stages_so_far(self) -> dict[str, float]:
        self._switch(self._current)
        return dict(self.stages)

    def resume_from(self, stages: dict[str, float], peak_bytes: int) -> None:
        """Count on from an earlier process's times, in place of this one's so far."""
        self._switch(self._current)
        self.stages, self.peak_bytes = dict(stages), max(self.peak_bytes, peak_bytes)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """A stage inside another pauses the outer one, so that the times add up."""
        outer = self._current
        self._switch(name)
        try:
            yield
        finally:
            self._switch(outer)

    @contextmanager
    def watching_memory(self) -> Iterator[None]:
        done = threading.Event()

        def watch() -> None:
            process = psutil.Process()
            while True:
                with suppress(psutil.Error):
                    self.peak_bytes = max(self.peak_bytes, family_bytes(process, self.peak_bytes))
                if done.wait(0.25):
                    return

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
