"""The version and checksum of what is stored. All kinds of stored data share one version."""

from __future__ import annotations

from typing import Any

from harness.core.errors import HarnessError
from harness.system.files import digest

FORMAT_VERSION = 2


def sealed(content: dict[str, Any]) -> dict[str, Any]:
    """With a checksum of its values, which a change of line ends or indentation does not break."""
    values = {key: value for key, value in content.items() if key != "checksum"}
    return values | {"checksum": digest(values)}


def is_intact(stored: dict[str, Any]) -> bool:
    """Format 1 has no checksum."""
    is_unsealed = stored["format_version"] == 1 and "checksum" not in stored
    return is_unsealed or stored.get("checksum") == sealed(stored)["checksum"]


def format_of(content: Any, source: object) -> int:
    """The version that some stored JSON states. A later one than this code's is refused."""
    version = content.get("format_version") if isinstance(content, dict) else None
    if not isinstance(version, int) or version < 1:
        raise ValueError("it states no format version")
    if version > FORMAT_VERSION:
        raise HarnessError(f"{source} has format {version}. Upgrade xmc-harness to read it.")
    return version
