"""The last saved state of a run's training, from which the same command resumes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from harness.metrics.names import Metrics
from harness.plugins.notes import Notes
from harness.system import processes
from harness.system.files import atomic, digest, digest_files, read_json, remove, write_json
from harness.system.meter import Meter
from harness.system.progress import log

T = TypeVar("T")
_STATE, _PROGRESS = "state", "progress.json"


def _digest(progress: dict[str, Any], folder: Path) -> str:
    return digest([progress, digest_files([folder / _STATE])])


@dataclass
class Checkpoint:
    """Keeps an approach's state together with the run's history and costs up to that point."""

    folder: Path
    history: list[Metrics]
    meter: Meter
    notes: Notes
    # An approach may train several times, and one loop must not resume from another's state.
    _loop: int = 0

    def save(self, write: Callable[[Path], None]) -> None:
        """`write` gets the path of one file to fill."""
        if processes.is_worker():
            return
        newest = self.folder / f"{self._number() + 1:06}"
        with atomic(newest) as draft:
            draft.mkdir()
            write(draft / _STATE)
            progress = {
                "loop": self._loop,
                "history": self.history,
                "stages": self.meter.stages_so_far(),
                "peak_bytes": self.meter.peak_bytes,
                "warm_cache": self.notes.warm_cache,
                "cached_seconds": self.notes.cached_seconds,
            }
            write_json(draft / _PROGRESS, progress | {"digest": _digest(progress, draft)})
        for older in set(self.folder.iterdir()) - {newest}:
            remove(older)

    def restore(self, read: Callable[[Path], T]) -> T | None:
        """Call it once before a loop. It gives what `read` makes of the saved file, if any."""
        self._loop += 1
        if not (number := self._number()):
            return None
        newest = self.folder / f"{number:06}"
        try:
            progress = read_json(newest / _PROGRESS)
            whole = progress.pop("digest") == _digest(progress, newest)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            whole = False
        if not whole:
            log.warning("The checkpoint in %s is damaged. Training starts again.", self.folder)
        if not whole or progress["loop"] != self._loop:
            return None
        state = read(newest / _STATE)
        self.history[:] = progress["history"]
        # The earlier process paid for the setting-up that this one has just repeated.
        self.meter.resume_from(progress["stages"], progress["peak_bytes"])
        self.notes.warm_cache = progress["warm_cache"]
        self.notes.cached_seconds |= progress["cached_seconds"]
        place = f"after epoch {len(self.history)}" if self.history else "the first epoch"
        log.info("Resuming %s. --force starts again.", place)
        return state

    def _number(self) -> int:
        return max((int(path.name) for path in self.folder.glob("[0-9]" * 6)), default=0)
