"""The machine and software that a run uses, and what it costs them."""

from __future__ import annotations

import ctypes
import platform
import re
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from harness.errors import HarnessError

_DISTRIBUTION = "xmc-harness"
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """Stop glibc from handing each freed tensor back to the kernel.

    Faulting those pages in again can cost as much as the arithmetic on them. Blocks over 32 MB
    are still handed back, so the peak hardly grows.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 512 << 20)


def resolve_device(requested: str, *, has_backbone: bool) -> str:
    """`auto` is CUDA where there is one and a backbone to put on it, else the CPU."""
    if requested == "cpu" or (requested == "auto" and not has_backbone):
        return "cpu"
    import torch

    if requested == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.ones(1, device=requested).item()
    except (AssertionError, ImportError, RuntimeError) as error:
        reason = str(error).partition("\n")[0][:120]
        raise HarnessError(f"Cannot use the device {requested!r} ({reason}). Try cpu.") from None
    return requested


def hardware(device: str) -> dict[str, Any]:
    from joblib import cpu_count

    processor, gpu = platform.processor() or platform.machine(), None
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = named[1]
    if device.startswith("cuda"):
        import torch

        gpu = torch.cuda.get_device_name(device)
    return {
        "processor": processor,
        "cores": cpu_count(),
        "memory_bytes": psutil.virtual_memory().total,
        "gpu": gpu,
        "system": f"{platform.system()} {platform.machine()}",
    }


def name(device: str) -> str:
    """What decides how long work takes."""
    found = hardware(device)
    return found["gpu"] or f"{found['cores']} x {found['processor']}"


def package_versions() -> dict[str, str]:
    required = [line for line in metadata.requires(_DISTRIBUTION) or () if "extra ==" not in line]
    plugins = [e.dist.name for e in metadata.entry_points(group="harness.approaches") if e.dist]
    versions = {"python": platform.python_version()}
    for name in sorted({*plugins, *(re.split(r"[^\w.-]", line)[0] for line in required)}):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def source_commit() -> str | None:
    """The checkout's commit, with `-dirty` if its code has changes. None for an installed copy."""
    checkout = Path(__file__).parents[2]
    if not (checkout / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        # A run that was killed while git held its lock would block the user's next commit.
        command = ["git", "--no-optional-locks", "-C", str(checkout), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        changes = git("status", "--porcelain", "approaches", "configs", "eurovoc", "harness")
        return git("rev-parse", "HEAD") + ("-dirty" if changes else "")
    except (OSError, subprocess.CalledProcessError):
        return None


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

    def go_on_from(self, stages: dict[str, float], peak_bytes: int) -> None:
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
                    family = [process, *process.children(recursive=True)]
                    used = sum(member.memory_info().rss for member in family)
                    self.peak_bytes = max(self.peak_bytes, used)
                if done.wait(0.25):
                    return

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
