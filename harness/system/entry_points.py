"""Find what is registered in a group of entry points, without importing it."""

from __future__ import annotations

import sys
from functools import lru_cache
from importlib.metadata import EntryPoint, EntryPoints, entry_points
from pathlib import Path
from typing import Any

from harness.core.errors import HarnessError, unknown


@lru_cache(maxsize=8)
def _scan(group: str, _folders: tuple[tuple[str, int], ...]) -> EntryPoints:
    return entry_points(group=group)


def registered(group: str) -> EntryPoints:
    """A scan reads every installed package, so it is repeated only after an installation."""
    folders = [Path(entry).absolute() for entry in sys.path if Path(entry).exists()]
    return _scan(group, tuple((str(folder), folder.stat().st_mtime_ns) for folder in folders))


def entry_point(group: str, name: str, kind: str) -> EntryPoint:
    """`kind` is what the group holds, for messages."""
    entries = {entry.value: entry for entry in registered(group).select(name=name)}
    if not entries:
        raise unknown(kind, name, registered(group).names)
    if len(entries) > 1:
        raise HarnessError(
            f"The {kind} {name!r} is registered as {' and as '.join(sorted(entries))}. "
            "Uninstall or rename one."
        )
    return next(iter(entries.values()))


def imported(entry: EntryPoint, kind: str) -> Any:
    try:
        return entry.load()
    except Exception as error:  # Importing a plugin runs its code, which can raise anything.
        raise HarnessError(f"Cannot import the {kind} {entry.name!r}: {error!r}.") from error
