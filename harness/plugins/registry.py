"""Find approaches through entry points, and import one only when it is used."""

from __future__ import annotations

import ast
import inspect
import sys
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.core.errors import HarnessError, unknown
from harness.plugins.source_files import OWN_PACKAGES, import_file, import_installed

if TYPE_CHECKING:
    from harness.plugins.approach import Approach

GROUP = "harness.approaches"
# The classes that this process was handed, by name, each with its hash at that time.
_given_classes: dict[str, tuple[type, str]] = {}


def name_of(approach: str | type) -> str:
    """The name to load an approach by. A class that is not installed is known by its own name."""
    if isinstance(approach, str):
        return approach
    from harness.plugins.live_code import class_hash

    if not isinstance(approach, type):
        kind = type(approach).__name__
        raise HarnessError(f"An approach is a name or a class, and not an instance of {kind}.")
    for entry in entry_points(group=GROUP):
        # A package may hand on a class from one of its modules.
        if getattr(sys.modules.get(entry.module), entry.attr or "", None) is approach:
            return entry.name
    if (name := approach.__name__) in approach_names():
        raise HarnessError(f"An installed approach is called {name}. Give the class another name.")
    _given_classes[name] = (approach, class_hash(approach))
    return name


def is_given_class(name: str) -> bool:
    return name in _given_classes


def approach_names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def _entry_point(name: str) -> EntryPoint:
    entries = {entry.value: entry for entry in entry_points(group=GROUP, name=name)}
    if not entries:
        raise unknown("approach", name, approach_names())
    if len(entries) > 1:
        raise HarnessError(
            f"The approach {name!r} is registered as {' and as '.join(sorted(entries))}. "
            "Uninstall or rename one."
        )
    return next(iter(entries.values()))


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
    """The declared version. A plugin from outside adds "+" and a hash of its source files."""
    approach_type, source_hash = _load(name)
    return f"{approach_type.version}+{source_hash[:6]}" if source_hash else approach_type.version


def load_approach(name: str) -> type[Approach[Any]]:
    return _load(name)[0]


def _load(name: str) -> tuple[type[Approach[Any]], str | None]:
    from harness.plugins.approach import Approach

    in_file = file_approach(name)
    entry = None if in_file or is_given_class(name) else _entry_point(name)
    source_hash: str | None
    try:
        if in_file:
            module, source_hash = import_file(in_file[0])
            loaded = getattr(module, in_file[1])
        elif entry:
            source_hash = _installed_source_hash(name, entry)
            loaded = entry.load()
        else:
            loaded, source_hash = _given_classes[name]
    except Exception as error:  # Importing a plugin runs its code, which can raise anything.
        raise HarnessError(f"Cannot import the approach {name!r}: {error!r}.") from error
    if not (isinstance(loaded, type) and issubclass(loaded, Approach)):
        raise HarnessError(
            f"{entry.value if entry else name} is not a subclass of harness.Approach."
        )
    if inspect.isabstract(loaded):
        missing = ", ".join(sorted(loaded.__abstractmethods__))
        raise HarnessError(f"The approach {name!r} lacks these methods: {missing}.")
    return loaded, source_hash


def _installed_source_hash(name: str, entry: EntryPoint) -> str | None:
    if entry.module.partition(".")[0] in OWN_PACKAGES:
        return None
    imported_from = getattr(sys.modules.get(entry.module), "__file__", None)
    file = Path(imported_from or source_file(name)).resolve()
    distribution = entry.dist.name if entry.dist else None
    return import_installed(entry.module, file, distribution) if file.suffix == ".py" else None


def source_file(name: str) -> Path:
    """The plugin's module, found without running it."""
    if own := file_approach(name):
        return own[0]
    if is_given_class(name):
        module_of_class = sys.modules.get(_given_classes[name][0].__module__)
        return Path(getattr(module_of_class, "__file__", None) or "notebook")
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
