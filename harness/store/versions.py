"""The version of what is stored. Records, scores, models, packs and studies share it."""

from __future__ import annotations

from typing import Any

from harness.core.errors import HarnessError

FORMAT_VERSION = 2


def format_of(content: Any, source: object) -> int:
    """The version that some stored JSON states. A later one than this code's is refused."""
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int) or version < 1:
        raise ValueError("it states no format version")
    if version > FORMAT_VERSION:
        raise HarnessError(f"{source} has format {version}. Upgrade xmc-harness to read it.")
    return version
