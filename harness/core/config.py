"""Typed configs, and reading them from YAML."""

from __future__ import annotations

import difflib
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent

from harness.core import limits
from harness.core.errors import HarnessError
from harness.core.strings import one_line


class Config(BaseModel):
    """Settings that refuse unknown keys and cannot change once checked."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        validate_default=True,
        revalidate_instances="always",  # So that a run also resolves `auto` inside a default.
    )

    @model_validator(mode="before")
    @classmethod
    def _fill_defaults(cls, values: Any) -> Any:
        """Setting one key of a nested section leaves its other keys at their defaults."""
        if not isinstance(values, dict):
            return values
        defaults = {name: field.default for name, field in cls.model_fields.items()}
        return {key: _merged(defaults.get(key), value) for key, value in values.items()}


def _merged(default: Any, value: Any) -> Any:
    if isinstance(default, BaseModel) and isinstance(value, dict):
        kept = {key: getattr(default, key) for key in default.model_fields_set}
        return kept | {key: _merged(getattr(default, key, None), v) for key, v in value.items()}
    return value


ConfigT = TypeVar("ConfigT", bound=Config)
_AUTO_MEMBER = ("literal['auto']",)


def parse_yaml(text: str | bytes, source: str) -> Any:
    """YAML 1.2, in which `1e-3` is a number, `no` is text and a repeated key is an error."""
    if len(text) > limits.CONFIG_BYTES:
        raise HarnessError(f"{source} is past the limit of {limits.CONFIG_BYTES / 1e3:g} kB.")
    try:
        _check_shape(text, source)
        return YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{source}, line {mark.line + 1}" if mark else source
        reason = getattr(error, "problem", None) or one_line(error)
        raise HarnessError(f"{place} is not valid YAML: {reason}.") from None
    except (ValueError, TypeError, KeyError) as error:  # Such as the date 2020-13-01.
        raise HarnessError(
            f"{source} has a value that cannot be read ({error}). Put text in quotes."
        ) from None


def _check_shape(text: str | bytes, source: str) -> None:
    """Aliases let a few lines stand for billions of values, so count before anything is built."""
    values, sizes = 0.0, dict[str | None, float]()
    unclosed: list[tuple[str | None, float]] = []
    for event in YAML(typ="safe", pure=True).parse(text):
        if isinstance(event, AliasEvent):
            values += sizes.get(event.anchor, 1)
        elif isinstance(event, CollectionStartEvent):
            unclosed.append((event.anchor, values))
            sizes[event.anchor] = math.inf  # For an alias inside the very value that it names.
        elif isinstance(event, CollectionEndEvent):
            anchor, before = unclosed.pop()
            sizes[anchor] = values - before
        values += 1
        if values > limits.CONFIG_VALUES or len(unclosed) > limits.CONFIG_DEPTH:
            raise HarnessError(
                f"{source}, line {event.start_mark.line + 1} is past the limit of "
                f"{limits.CONFIG_VALUES:,} values or {limits.CONFIG_DEPTH} levels."
            )


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = parse_yaml(file.read(limits.CONFIG_BYTES + 1), str(path))
    except OSError as error:
        raise HarnessError(f"Cannot read {path}: {error.strerror}.") from None
    if not isinstance(content, dict | None):
        raise HarnessError(f"{path} must hold lines of the form 'key: value'.")
    return content or {}


def validate(
    model: type[ConfigT],
    values: Mapping[str, Any],
    source: str,
    context: Mapping[str, Any] | None = None,
) -> ConfigT:
    """Check values against a config class, naming every bad key in one message.

    A run's `context` has the "sections" of its corpus, and its text "analysis".
    """
    try:
        return model.model_validate(values, context=context)
    except ValidationError as error:
        problems = []
        # A setting that may also be "auto" fails once for that word, and once for its own type.
        or_auto = {own["loc"][:-1] for own in error.errors() if own["loc"][-1:] == _AUTO_MEMBER}
        for problem in error.errors():
            if (place := problem["loc"])[-1:] == _AUTO_MEMBER:
                continue
            key = ".".join(map(str, place[:-1] if place[:-1] in or_auto else place))
            if problem["type"] == "extra_forbidden":
                close = difflib.get_close_matches(key, model.model_fields, n=1)
                hint = f" (did you mean {close[0]!r}?)" if close else ""
                problems.append(f"unknown key {key!r}{hint}")
            else:
                reason = problem["msg"].removeprefix("Value error, ")
                reason += ", or auto" if place[:-1] in or_auto else ""
                problems.append(f"{key}: {reason}" if key else reason)
        keys = ", ".join(model.model_fields) or "none"
        raise HarnessError(
            f"Bad settings for {source}: {'; '.join(problems)}. Its keys: {keys}."
        ) from None
