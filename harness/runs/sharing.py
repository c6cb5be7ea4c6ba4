"""What may leave this computer: a record without its owner's folders and passwords."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from harness.core.strings import without_passwords
from harness.store.records import ImportRecord, RunRecord
from harness.system.files import digest
from harness.system.locations import cache_folder, data_folder

_Record = TypeVar("_Record", bound=RunRecord | ImportRecord)
# From a root, a home or a drive to the path's last separator. An address's "//" is none.
_FOLDERS = re.compile(r"""(?<![\w:/.\\-])(?:~|[A-Za-z]:)?[/\\](?:[^\s'"/\\]+[/\\])+""")


def shareable(record: _Record) -> _Record:
    """A plugin's settings may name local files, and `paths` always does."""
    if not isinstance(record, RunRecord):
        return record
    settings = {name: getattr(record, name) for name in ("config", "overrides", "choices")}
    changes = without_local_paths(settings) | {"paths": {}}
    # A sentence may quote an error, as where `auto` says why it left a member out.
    changes["choices"] = map_strings(
        lambda text: without_paths(text) if " " in text else text,
        changes["choices"],
    )
    return record.model_copy(update=changes)


def map_strings(change: Callable[[str], str], value: Any) -> Any:
    """JSON with each string changed, at any depth. Keys stay."""
    if isinstance(value, dict):
        return {key: map_strings(change, inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(change, inner) for inner in value]
    return change(value) if isinstance(value, str) else value


def without_local_paths(value: Any) -> Any:
    """Each value that is a path keeps its last name. A hash keeps two different paths apart."""

    def hidden(text: str) -> str:
        if _is_local_path(text):
            return f"<folder {digest(text)[:6]}>/{Path(text).name}"
        return without_passwords(text)

    return map_strings(hidden, value)


def without_paths(text: str, known: Iterable[Path] = ()) -> str:
    """Each path in a sentence keeps its last name. The `known` folders may have spaces."""
    folders = [*known, Path.cwd(), cache_folder(), data_folder(), Path(tempfile.gettempdir())]
    for folder in sorted({*folders, Path.home()}, key=lambda path: -len(str(path))):
        if folder.is_absolute() and folder.name:
            text = re.sub(rf"(?<![\w.]){re.escape(str(folder))}(?![\w-])", "/in/a-folder", text)
    return _FOLDERS.sub("", text)


def _is_local_path(text: str) -> bool:
    """A pattern or the path of a URL may start with a slash too, but not in a folder of ours."""
    if text.startswith(("~/", "../", "..\\", "file://")):
        return True
    parts = Path(text).parts
    # Unlike Path.is_dir, this takes any text.
    return Path(text).is_absolute() and len(parts) > 2 and os.path.isdir(Path(*parts[:2]))  # noqa: PTH112
