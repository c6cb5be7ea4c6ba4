"""Find approaches through entry points, and import one only when it is used."""

from __future__ import annotations

import ast
import inspect
import sys
import uuid
from functools import cache
from importlib.metadata import EntryPoint
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from harness.core.errors import HarnessError
from harness.plugins.source_files import (
    OWN_PACKAGES,
    changed_while_running,
    data_files,
    helper_modules,
    import_class,
    plugin_hash,
)
from harness.system.entry_points import entry_point, registered

if TYPE_CHECKING:
    from harness.plugins.approach import Approach

GROUP = "harness.approaches"
ESTIMATOR_PREFIX = "sklearn:"  # Of the name of an approach that is made of an estimator.
# Named as an entry point would be: like any approach, it builds on the layers above this one.
_SCRIPT_LOADER = "harness.runs.adapters.script:load_script"
# The classes that this process was handed, by name, each with a hash if its code is known.
_given_classes: dict[str, tuple[type, str | None]] = {}
# One for each class object, so that its seeds share a row and an edited cell's do not.
_random_hashes: dict[type, str] = {}
# The installed plugins that are imported: their source files, with the hash that these had then.
_imported: dict[tuple[ModuleType | None, str], tuple[list[Path], str | None]] = {}


class Code(NamedTuple):
    """An approach's class, and what identifies it."""

    kind: type[Approach[Any]]
    # As declared. A plugin from outside adds "+" and a hash of its files.
    version: str
    # False where no file is sure to hold the code that runs. The hash is then a random one.
    is_known: bool = True


def name_of(approach: str | type) -> str:
    """The name to load an approach by. A class that is not installed is known by its own name."""
    if isinstance(approach, str):
        return approach
    if not isinstance(approach, type):
        kind = type(approach).__name__
        raise HarnessError(
            f"An approach is a name, a class or an estimator, and not an instance of {kind}."
        )
    for entry in registered(GROUP):
        # A package may hand on a class from one of its modules.
        if getattr(sys.modules.get(entry.module), entry.attr or "", None) is approach:
            return entry.name
    if (name := approach.__name__) in approach_names():
        raise HarnessError(f"An installed approach is called {name}. Give the class another name.")
    give_class(name, approach)
    return name


def give_class(name: str, kind: type, source_hash: str | None = None) -> None:
    _given_classes[name] = kind, source_hash


def is_given_class(name: str) -> bool:
    return name in _given_classes


def approach_names() -> list[str]:
    return sorted(registered(GROUP).names)


def are_all_built_in() -> bool:
    """Whether no installed approach comes from another package."""
    return all(map(_is_built_in, registered(GROUP)))


def file_approach(name: str) -> tuple[Path, str] | None:
    """The path and the class, if the name is of the form FILE.py:CLASS. FILE.yaml has no class."""
    if name.lower().endswith((".yaml", ".yml")):
        return Path(name).expanduser(), ""
    if name.endswith(".py"):
        raise HarnessError(f"Name the class too: {name}:CLASS.")
    file, _, kind = name.rpartition(":")
    return (Path(file).expanduser(), kind) if file.endswith(".py") else None


def with_file(name: str, file: str | Path) -> str:
    """The name of an approach in a file, with another path to that file."""
    own = file_approach(name)
    return f"{file}:{own[1]}" if own and own[1] else str(file)


def recorded_name(name: str) -> str:
    """The name in records, which holds no local path."""
    return with_file(name, own[0].name) if (own := file_approach(name)) else name


def version_of(name: str) -> str:
    return load_code(name).version


def load_approach(name: str) -> type[Approach[Any]]:
    return load_code(name).kind


def load_code(name: str) -> Code:
    in_file = file_approach(name)
    entry = None if in_file or is_given_class(name) else entry_point(GROUP, name, "approach")
    source_hash: str | None
    try:
        if in_file and in_file[0].suffix != ".py":
            loaded, source_hash = resolve_name(_SCRIPT_LOADER)(in_file[0])
        elif in_file:
            loaded, source_hash = import_class(*in_file)
        elif entry is None:
            loaded, source_hash = _given_classes[name]
        elif _is_built_in(entry):
            loaded, source_hash = entry.load(), None
        else:
            loaded, source_hash = _import_installed(name, entry)
    except HarnessError:
        raise
    except Exception as error:  # Importing a plugin runs its code, which can raise anything.
        raise HarnessError(f"Cannot import the approach {name!r}: {error!r}.") from error
    kind = _checked(loaded, name, entry.value if entry else name)
    if entry and _is_built_in(entry):
        return Code(kind, kind.info.version)
    if source_hash is None:
        return _unknown_code(kind) if kind in _random_hashes else as_new_code(kind)
    return Code(kind, f"{kind.info.version}+{source_hash[:6]}")


def _checked(loaded: Any, name: str, source: str) -> type[Approach[Any]]:
    from harness.plugins.approach import Approach

    if not (isinstance(loaded, type) and issubclass(loaded, Approach)):
        raise HarnessError(f"{source} is not a subclass of harness.Approach.")
    if inspect.isabstract(loaded):
        missing = ", ".join(sorted(loaded.__abstractmethods__))
        raise HarnessError(f"The approach {name!r} lacks these methods: {missing}.")
    return loaded


def as_new_code(kind: type[Approach[Any]]) -> Code:
    """A class whose code cannot be known, under a hash that no run has yet."""
    _random_hashes[kind] = uuid.uuid4().hex[:6]
    return _unknown_code(kind)


def _unknown_code(kind: type[Approach[Any]]) -> Code:
    return Code(kind, f"{kind.info.version}+{_random_hashes[kind]}", is_known=False)


def _is_built_in(entry: EntryPoint) -> bool:
    return entry.module.partition(".")[0] in OWN_PACKAGES


def _import_installed(name: str, entry: EntryPoint) -> tuple[Any, str | None]:
    """The class and its hash. It is imported once, so after an edit its code is unknown."""
    was_imported = entry.module in sys.modules
    kind, key = entry.load(), (sys.modules[entry.module], entry.value)
    if key not in _imported:
        files = [file := source_file(name).resolve()]
        if file.suffix == ".py":
            installed = (entry.dist.files if entry.dist else None) or ()
            packages = {entry.module.split(".")[0], *(Path(p.parts[0]).stem for p in installed)}
            files += helper_modules(file, entry.module, packages).values()
        is_unsure = was_imported and changed_while_running([*files, *data_files(kind, files)])
        _imported[key] = files, None if is_unsure else plugin_hash(kind, files)
    files, first_hash = _imported[key]
    return kind, first_hash if first_hash == plugin_hash(kind, files) else None


def declared_facts(name: str) -> dict[str, Any]:
    """The plain values in an approach's `ApproachInfo(...)`.

    They are read from the source, since a table or a list must not wait for torch.
    """
    file, wanted = source_file(name), entry_point(GROUP, name, "approach").attr
    for source in filter(Path.is_file, (file, file.with_name("approach.py"))):
        classes = (n for n in ast.parse(source.read_bytes()).body if isinstance(n, ast.ClassDef))
        for node in (node for found in classes if found.name == wanted for node in ast.walk(found)):
            if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("ApproachInfo"):
                given = ((str(keyword.arg), keyword.value) for keyword in node.keywords)
                return {key: value.value for key, value in given if isinstance(value, ast.Constant)}
    return {}


@cache
def built_in_version(name: str) -> str | None:
    """None for any other approach."""
    is_built_in = any(map(_is_built_in, registered(GROUP).select(name=name)))
    return declared_facts(name)["version"] if is_built_in else None


def is_outdated(name: str, version: str) -> bool:
    """Whether a built-in approach is past this version."""
    current = built_in_version(name)
    return bool(current and version.isdecimal() and int(version) < int(current))


def source_file(name: str) -> Path:
    """The plugin's module, found without running it."""
    if own := file_approach(name):
        return own[0]
    if is_given_class(name):
        module_of_class = sys.modules.get(_given_classes[name][0].__module__)
        return Path(getattr(module_of_class, "__file__", None) or "notebook")
    module = entry_point(GROUP, name, "approach").module
    try:
        spec = find_spec(module)
    except Exception as error:  # Its parent packages do get imported.
        raise HarnessError(f"Cannot import the approach {name!r}: {error!r}.") from error
    if spec is None or spec.origin is None:
        raise HarnessError(f"The module {module} of the approach {name!r} is not installed.")
    return Path(spec.origin)


def summary(name: str) -> list[str]:
    """Its paradigm, whose implementation it is, and the first line of its module's docstring."""
    try:
        facts = declared_facts(name)
        docstring = ast.get_docstring(ast.parse(source_file(name).read_bytes())) or ""
    except (HarnessError, OSError, SyntaxError) as error:
        return ["", "", f"Broken: {error}"]
    paradigm, implementation = (str(facts.get(key, "")) for key in ("paradigm", "implementation"))
    return [paradigm, implementation, docstring.partition("\n")[0]]
