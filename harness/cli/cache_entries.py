"""See and clear what the harness has put in its cache folder."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from harness.backbones import known_backbones
from harness.plugins.separate.environment import CACHE_PART
from harness.system.locations import cache_folder

# HARNESS_CACHE may name a folder that holds other things, so only our own names count.
_ENTRY = re.compile(r"(\.partial-[0-9a-f]{8}-)?(v\d+-[0-9a-f]{16}|[0-9a-f]{16}\.npz)")
_STATES = re.compile(r"[0-9a-f]{16}")
_ENVIRONMENT = re.compile(r".+-[0-9a-f]{16}")


def cache_entries() -> dict[str, list[Path]]:
    """The files and folders of each part, with the drafts that killed runs have left."""
    items = {entry.get("archive_item") for entry in known_backbones().values()}
    parts: dict[str, list[Path]] = {}
    for path in sorted(cache_folder().glob("*/*")):
        part = path.parent.name
        if (
            _ENTRY.fullmatch(path.name)
            or (part == "states" and _STATES.fullmatch(path.name))
            or (part == CACHE_PART and _ENVIRONMENT.fullmatch(path.name))
            or (part == "backbones" and path.name in items)
        ):
            parts.setdefault(part, []).append(path)
    return parts


def bytes_in(entries: Iterable[Path]) -> int:
    total = 0
    for path in (inner for entry in entries for inner in (entry, *entry.rglob("*"))):
        with suppress(FileNotFoundError):  # A run may be renaming its drafts.
            total += path.stat().st_size if path.is_file() else 0
    return total
