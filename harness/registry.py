"""Find approaches through entry points, and import one only when it is used."""

from __future__ import annotations

import ast
import inspect
import sys
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from harness.errors import HarnessError, unknown
from harness.files import digest_files

if TYPE_CHECKING:
    from harness.approach import Approach

GROUP = "harness.approaches"


def approach_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def _entry_point(name: str) -> EntryPoint:
    found = {entry.value: entry for entry in entry_points(group=GROUP, name=name)}
    if not found:
        raise unknown("approach", name, approach_names())
    if len(found) > 1:
        raise HarnessError(
            f"The approach {name!r} is registered as {' and as '.join(sorted(found))}. "
            "Uninstall or rename one."
        )
    return next(iter(found.values()))


def file_approach(name: str) -> tuple[Path, str] | None:
    """The path and the class, if the name is of the form FILE.py:CLASS."""
    if name.endswith(".py"):
        raise HarnessError(f"Name the class too: {name}:CLASS.")
    file, _, kind = name.rpartition(":")
    return (Path(file).expanduser(), kind) if file.endswith(".py") else None


def recorded_name(name: str) -> str:
    """The name in records, which holds no local path."""
    return f"{own[0].name}:{own[1]}" if (own := file_approach(name)) else name


def version_of(name: str) -> str:
    """A lone file is work in progress, so each edit of it makes a new run."""
    version = load_approach(name).version
    return f"{version}+{digest_files([own[0]])[:6]}" if (own := file_approach(name)) else version


def _import_file(path: Path) -> ModuleType:
    module_name = f"_harness_plugin_{digest_files([path])}"
    if module_name not in sys.modules:
        module = sys.modules[module_name] = ModuleType(module_name)
        module.__file__ = str(path.resolve())
        try:
            # Compiled here, since cached bytecode can miss an edit made within the same second.
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[module_name]
            raise
    return sys.modules[module_name]


def load_approach(name: str) -> type[Approach[Any]]:
    from harness.approach import Approach

    own = file_approach(name)
    entry = None if own else _entry_point(name)
    try:
        loaded = getattr(_import_file(own[0]), own[1]) if own else entry and entry.load()
    except Exception as error:  # Importing a plugin runs its code, which can raise anything.
        raise HarnessError(f"Cannot import the approach {name!r}: {error!r}.") from error
    if not (isinstance(loaded, type) and issubclass(loaded, Approach)):
        raise HarnessError(
            f"{entry.value if entry else name} is not a subclass of harness.Approach."
        )
    if inspect.isabstract(loaded):
        missing = ", ".join(sorted(loaded.__abstractmethods__))
        raise HarnessError(f"The approach {name!r} lacks these methods: {missing}.")
    return loaded


def source_file(name: str) -> Path:
    """The plugin's module, found without running it."""
    if own := file_approach(name):
        return own[0]
    module = _entry_point(name).module
    try:
        spec = find_spec(module)
    except Exception as error:  # Its parent packages do get imported.
        raise HarnessError(f"Cannot import the approach {name!r}: {error!r}.") from error
    if spec is None or spec.origin is None:
        raise HarnessError(f"The module {module} of the approach {name!r} is not installed.")
    return Path(spec.origin)


def summary(name: str) -> str:
    """The first line of the plugin module's docstring."""
    try:
        docstring = ast.get_docstring(ast.parse(source_file(name).read_bytes())) or ""
    except (HarnessError, OSError, SyntaxError) as error:
        return f"Broken: {error}"
    return docstring.partition("\n")[0]
