"""The YAML file that makes an approach of a script. Reading it executes nothing."""

from __future__ import annotations

import glob
import os
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, JsonValue, create_model, model_validator

from harness.core.config import Config, validate
from harness.core.errors import HarnessError, unknown
from harness.core.search import Search
from harness.plugins.info import ApproachInfo
from harness.plugins.separate.environment import Environment
from harness.plugins.source_files import data_files, helper_modules
from harness.runs.settings import RunSettings

# What the harness puts into a step's folder, or expects there.
TRAIN, VALIDATION, LABELS = "train.jsonl", "validation.jsonl", "labels.jsonl"
DOCUMENTS, PREDICTIONS = "documents.jsonl", "predictions.jsonl"
SETTINGS, MODEL = "settings.json", "model"
_STEP_FILES = {TRAIN, VALIDATION, LABELS, DOCUMENTS, PREDICTIONS, SETTINGS, MODEL}
_TAKEN = {"seed", "threads", "device", "on_domains", "on_datasets", "written_for"}
_TAKEN |= set(RunSettings.model_fields)
_SHELL_WORDS = {"|", "||", "&", "&&", ";", "<", ">", ">>", "2>", "2>&1"}


def _words(command: Any) -> Any:
    words = shlex.split(command) if isinstance(command, str) else command
    if not isinstance(words, list):
        return words
    if operator := next((w for w in words if isinstance(w, str) and w in _SHELL_WORDS), None):
        raise ValueError(f"no shell runs it, so {operator} has no effect. Put that into a script")
    return [str(word) if type(word) in (int, float) else word for word in words]


_Command = Annotated[tuple[str, ...], BeforeValidator(_words), Field(min_length=1)]
_Texts = Annotated[tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class ScriptFile(ApproachInfo):
    """Its content: the facts of any approach, with the commands and their settings."""

    train: _Command
    predict: _Command
    settings: dict[str, JsonValue] = {}  # noqa: RUF012  # pydantic copies it
    requirements: _Texts = ()
    without_dependencies: _Texts = ()
    files: _Texts = ()
    version: str = Field(default="1", coerce_numbers_to_str=True, pattern=r"^[^+]+$")
    documents_per_batch: int = Field(default=10_000, ge=1)  # Each batch starts a process.

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, values: dict[str, Any]) -> dict[str, Any]:
        """A key is left with no value when the lines under it are commented out."""
        return {k: v for k, v in values.items() if v is not None or k not in cls.model_fields}

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if self.model_fields_set & {"environment", "runs_setting"}:
            raise ValueError("use requirements, not environment, and leave out runs_setting")
        if taken := sorted(_TAKEN & self.settings.keys()):
            raise ValueError(f"the harness has its own setting {taken[0]!r}. Rename or drop yours")
        for key in self.search_space:
            if (name := key.partition(".")[0]) not in self.settings:
                raise ValueError(f"search_space: {unknown('setting', name, self.settings)}"[:-1])
        return self

    def info(self, path: Path) -> ApproachInfo:
        facts = self.model_dump(include=set(ApproachInfo.model_fields) - {"files"})
        packages = self.model_dump(include={"requirements", "without_dependencies"})
        if any(packages.values()):
            name = re.sub(r"\W", "_", path.stem)
            facts["environment"] = validate(Environment, packages | {"name": name}, path.name)
        return validate(ApproachInfo, facts | {"runs_setting": ""}, path.name)

    def config_type(self) -> type[Config]:
        return _section(self.settings, self.search_space, "")

    def own_files(self, folder: Path) -> list[Path]:
        """All that decides its results, as paths from the YAML file's `folder` or absolute ones."""
        # An option's value may follow an equals sign.
        words = {w for word in (*self.train, *self.predict) for w in (word, word.partition("=")[2])}
        named = (Path(word) for word in words if os.path.isfile(folder / word))  # noqa: PTH113
        found = {path for path in named if path.parts[0] not in _STEP_FILES}
        for script in [path for path in found if path.suffix == ".py"]:
            found.update(_used_by(script, folder))
        for pattern in self.files:
            matching = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
            declared = [
                Path(name, path.relative_to(folder / name))
                for name in matching
                for path in (folder / name, *(folder / name).rglob("*"))
                if path.is_file() and "__pycache__" not in path.parts
            ]
            if not declared:
                raise HarnessError(f"The files {pattern!r} are declared, and {folder} has none.")
            if clashing := [path for path in declared if path.parts[0] in _STEP_FILES]:
                raise HarnessError(
                    f"The declared file {clashing[0]} has a name that the harness needs. Move it."
                )
            found.update(declared)
        return sorted({Path(os.path.normpath(path)) for path in found})


def _used_by(script: Path, folder: Path) -> list[Path]:
    """The modules beside a Python script that it imports, and the files that those name."""
    file = (folder / script).resolve()
    with suppress(SyntaxError):  # It may be written for another version of Python.
        helpers = helper_modules(file, search_path=[]).values()
        modules = [file, *(path for path in helpers if path.is_relative_to(file.parent))]
        inside = (p for p in (*modules[1:], *data_files(None, modules)) if file.parent in p.parents)
        used = (script.parent / path.relative_to(file.parent) for path in inside)
        return [path for path in used if path.parts[0] not in _STEP_FILES]
    return []


def _section(defaults: Mapping[str, Any], space: Mapping[str, Search], prefix: str) -> type[Config]:
    """A config class in which each setting has the type of its default."""
    fields: dict[str, Any] = {}
    for name, default in defaults.items():
        if not re.fullmatch(r"[A-Za-z][\w-]*", name) or hasattr(Config, name):
            raise HarnessError(f"A setting cannot be called {name!r}. Rename it.")
        kind: Any = type(default) if isinstance(default, bool | int | float | str) else JsonValue
        search = space.get(prefix + name)
        searched = (search.choices or (search.low, search.high)) if search else ()
        if kind is int and any(isinstance(value, float) and value % 1 for value in searched):
            kind = float
        elif search and search.choices and {type(value) for value in searched} - {kind, int}:
            kind = JsonValue
        if isinstance(default, dict) and default:
            kind = _section(default, space, f"{prefix}{name}.")
        fields[name] = (kind, default)
    return create_model("ScriptConfig", __base__=Config, **fields)
