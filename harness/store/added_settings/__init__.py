"""Settings that a stored config may lack, with the value that it then ran with.

Each approach has a YAML file here, of dotted keys. A config that has a setting keeps its own value.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

from harness.core.config import read_yaml

Settings = dict[str, Any]
PART = {"approach", "config", "version"}


@cache
def _by_approach() -> dict[str, Settings]:
    return {path.stem: read_yaml(path) for path in Path(__file__).parent.glob("*.yaml")}


def sections(value: Any, *, into_parts: bool = False) -> Iterator[Settings]:
    """The value and each dictionary inside it, outermost first."""
    if isinstance(value, dict):
        yield value
        stops = value.keys() >= PART and not into_parts
        value = [inner for key, inner in value.items() if not (stops and key == "config")]
    for inner in value if isinstance(value, list) else ():
        yield from sections(inner, into_parts=into_parts)


def approaches_in(name: str, version: str, config: Settings) -> list[tuple[str, str, Settings]]:
    """The approach itself, and each one inside it."""
    parts = (part for part in sections(config, into_parts=True) if part.keys() >= PART)
    return [(name, version, config), *((p["approach"], p["version"], p["config"]) for p in parts)]


def added_to(approach: str, settings: Settings) -> Iterator[tuple[Settings, str, Any]]:
    """Each place that may lack a value: the section, the key and the value."""
    for path, value in _by_approach().get(approach, {}).items():
        *parents, key = path.split(".")
        section: Any = settings
        for parent in parents:
            section = section and section.get(parent)
        if section is not None:
            yield section, key, value


def with_added_settings(stored: dict[str, Any]) -> dict[str, Any]:
    """A record or a model's description, whose config has every setting of today."""
    if stored.get("imported"):
        return stored
    config = deepcopy(stored["config"])
    for name, _, settings in approaches_in(stored["approach"], stored["approach_version"], config):
        for section, key, value in added_to(name, settings):
            section.setdefault(key, deepcopy(value))
    return stored | {"config": config}
