"""What may leave this computer: a record without its owner's folders and passwords."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, TypeVar

from harness.core.strings import without_passwords
from harness.store.records import ImportRecord, RunRecord
from harness.system.files import digest

_Record = TypeVar("_Record", bound=RunRecord | ImportRecord)


def shareable(record: _Record) -> _Record:
    """A plugin's settings may name local files, and `paths` always does."""
    if not isinstance(record, RunRecord):
        return record
    settings = {name: getattr(record, name) for name in ("config", "overrides", "choices")}
    return record.model_copy(update=without_local_paths(settings) | {"paths": {}})  # type: ignore[return-value]


def without_local_paths(value: Any) -> Any:
    """Each path at any depth keeps its last name. A hash keeps two different paths apart."""
    if isinstance(value, dict):
        return {key: without_local_paths(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [without_local_paths(inner) for inner in value]
    if not isinstance(value, str):
        return value
    if _is_local_path(value):
        return f"<folder {digest(value)[:6]}>/{Path(value).name}"
    return without_passwords(value)


def _is_local_path(text: str) -> bool:
    """A pattern or the path of a URL may start with a slash too, but not in a folder of ours."""
    if text.startswith(("~/", "../", "..\\", "file://")):
        return True
    parts = Path(text).parts
    # Unlike Path.is_dir, this takes any text.
    return Path(text).is_absolute() and len(parts) > 2 and os.path.isdir(Path(*parts[:2]))  # noqa: PTH112
