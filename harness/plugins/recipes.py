"""Recipes: named YAML settings for an approach, and `--set` changes to them."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from harness.core.config import parse_yaml, read_yaml
from harness.core.errors import HarnessError, unknown
from harness.plugins import registry
from harness.system.locations import CONFIGS

PLAIN = "default"


@lru_cache(maxsize=256)
def _parsed(path: Path, _content: bytes) -> dict[str, Any]:
    """A leaderboard asks for the same recipes for each row, and YAML is slow to parse."""
    return read_yaml(path)


def recipes_of(approach: str) -> dict[str, dict[str, Any]]:
    """Shipped recipes, or those in a `recipes` folder beside a plugin's module."""
    folders: tuple[Path, ...] = (
        CONFIGS / approach,
        registry.source_file(approach).parent / "recipes",
    )
    if registry.is_given_class(approach):  # Its module may be a script, with another's recipes.
        folders = ()
    paths = (path for folder in folders for path in sorted(folder.glob("*.yaml")))
    recipes = {path.stem: copy.deepcopy(_parsed(path, path.read_bytes())) for path in paths}
    if not any(recipe.get("default") for recipe in recipes.values()):
        recipes.setdefault(PLAIN, {"description": "The config's own defaults"})["default"] = True
    return recipes


def read_recipe(approach: str, name: str | None, file: Path | None) -> tuple[str, dict[str, Any]]:
    """The name and values of the chosen recipe, or of the default one."""
    if file and name:
        raise HarnessError("Give --recipe or --config, not both.")
    if file:
        # The prefix keeps a user's paper.yaml from passing for the shipped recipe.
        return f"file:{file.name}", read_yaml(file)
    recipes = recipes_of(approach)
    name = name or next(key for key, recipe in recipes.items() if recipe.get("default"))
    if name not in recipes:
        raise unknown(f"{approach} recipe", name, recipes)
    return name, recipes[name]


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals or not key.strip():
            raise HarnessError(f"--set takes KEY=VALUE, such as epochs=3, not {assignment!r}.")
        overrides[key.strip()] = parse_yaml(value, f"--set {key}")
    return overrides


def apply_overrides(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Set dotted keys, such as `router.lists`, in a copy of nested values."""
    changed = copy.deepcopy(dict(values))
    for key, value in overrides.items():
        # The keys of `search` are dotted paths themselves.
        *parents, last = key.split(".", 1 if key.startswith("search.") else -1)
        section = changed
        for parent in parents:
            if section.get(parent) is None:
                section[parent] = {}
            section = section[parent]
            if not isinstance(section, dict):
                raise HarnessError(f"Cannot set {key}: {parent} has no keys. Set it as a whole.")
        section[last] = value
    return changed
