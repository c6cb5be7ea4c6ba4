"""The source files of a plugin from outside this project, which are part of a run's identity."""

from __future__ import annotations

import ast
import importlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import distributions
from importlib.util import cache_from_source, resolve_name
from pathlib import Path
from types import ModuleType

import cloudpickle
import psutil

from harness.system.files import digest_files

# These are identified by the versions that they declare.
OWN_PACKAGES = frozenset({"approaches", "eurovoc", "harness"})

# For each of an author's modules, a hash of it and its helpers when this process imported it.
_imported_versions: dict[str, tuple[Path, str]] = {}
_installed_hashes: dict[ModuleType, str] = {}
_added_folder: list[str] = []


def helper_modules(
    file: Path, module: str = "", root: Path | None = None, distribution: str | None = None
) -> dict[str, Path]:
    """The author's own modules that `file` imports, directly or through each other, by name.

    Imports are read from the source, so those inside functions count and no code runs. `module`
    is the name of `file`, and `root` the folder that this name is imported from.
    """
    root = (root or file.parent).resolve()
    search_path = [*sys.path, str(root)]
    helpers: dict[str, Path] = {}
    seen = {module}
    waiting = [(module, file)]
    while waiting:
        for name in _imported_names(*waiting.pop()):
            if name in seen:
                continue
            seen.add(name)
            path = _source_of(name, search_path)
            if path and path != file.resolve() and _is_authors(name, path, root, distribution):
                helpers[name] = path
                waiting.append((name, path))
    return dict(sorted(helpers.items()))


def import_root(module: str, file: Path) -> Path:
    """The folder from which `file` is imported under the dotted name `module`."""
    return file.parents[module.count(".") + (file.name == "__init__.py")]


def _imported_names(module: str, file: Path) -> Iterator[str]:
    """Each name that may be a module imported by `file`, with its parent packages."""
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    names = [package]
    for node in _import_statements(file.read_bytes(), file):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        else:
            with suppress(ImportError):  # A relative import outside a package.
                base = resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{base}.{alias.name}" for alias in node.names]
    for name in filter(None, names):
        top_level = name.partition(".")[0]
        if top_level not in OWN_PACKAGES and top_level not in sys.stdlib_module_names:
            yield from _with_parents(name)


@cache
def _import_statements(source: bytes, file: Path) -> list[ast.Import | ast.ImportFrom]:
    nodes = ast.walk(ast.parse(source, file))
    return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]


def _with_parents(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


def _source_of(name: str, search_path: Sequence[str]) -> Path | None:
    spec: ModuleSpec | None = None
    for part in name.split("."):
        if not (spec := PathFinder.find_spec(part, search_path)):
            return None
        search_path = list(spec.submodule_search_locations or ())
    is_source = spec and spec.origin and spec.origin.endswith(".py")
    return Path(spec.origin).resolve() if spec and spec.origin and is_source else None


def _is_authors(name: str, path: Path, root: Path, distribution: str | None) -> bool:
    """False for a library: a module that Python, or another distribution, has installed."""
    folder = import_root(name, path)
    prefixes = (Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix))
    if folder != root and any(folder.is_relative_to(prefix / "lib") for prefix in prefixes):
        return False
    owners = _installed_names(folder).get(name.partition(".")[0])
    return not owners or distribution in owners


@cache
def _installed_names(folder: Path) -> dict[str, set[str]]:
    """For each top-level module that was installed into a folder, the distributions that did."""
    owners: dict[str, set[str]] = {}
    for installed in distributions(path=[str(folder)]):
        files = (installed.read_text("RECORD") or "").splitlines()
        for name in {line.partition("/")[0].partition(".")[0] for line in files}:
            owners.setdefault(name, set()).add(installed.name)
    return owners


def import_file(path: Path) -> tuple[ModuleType, str]:
    """Import a file as it is now, with its helpers, and give a hash of them all."""
    _make_importable(path.resolve().parent)
    helpers = helper_modules(path)
    fingerprint = digest_files([path, *helpers.values()])
    _forget_stale_modules(helpers)
    module_name = f"_harness_plugin_{fingerprint}"
    if module_name not in sys.modules:
        module = sys.modules[module_name] = ModuleType(module_name)
        module.__file__ = str(path.resolve())
        try:
            # Compiled here, since cached bytecode can miss an edit made within the same second.
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[module_name]
            raise
        # No other process can import this name, so workers are sent the code itself.
        cloudpickle.register_pickle_by_value(module)
    return sys.modules[module_name], fingerprint


def import_installed(name: str, file: Path, distribution: str | None) -> str:
    """Import an installed plugin's module, and give a hash of it and its helpers.

    Both happen once in a process, so that an edit during a run changes neither.
    """
    if sys.modules.get(name) not in _installed_hashes:
        helpers = helper_modules(file, name, import_root(name, file), distribution)
        _forget_stale_modules({name: file} | helpers, distribution)
        _installed_hashes[importlib.import_module(name)] = digest_files([file, *helpers.values()])
    return _installed_hashes[sys.modules[name]]


def _make_importable(folder: Path) -> None:
    """Search the folder last, so that a file such as datasets.py there hides no library."""
    with suppress(IndexError, ValueError):
        sys.path.remove(_added_folder.pop())  # Another plugin's helpers may have the same names.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
        _added_folder.append(str(folder))
    importlib.invalidate_caches()


def _forget_stale_modules(modules: dict[str, Path], distribution: str | None = None) -> None:
    """A long-lived process, such as a notebook, must not run old code under a new hash."""
    process_start, stale_packages = psutil.Process().create_time(), set()
    for name, path in modules.items():
        files = [path, *helper_modules(path, name, import_root(name, path), distribution).values()]
        version = (path, digest_files(files))
        if name in _imported_versions:
            is_stale = _imported_versions[name] != version
        else:  # The user may have imported it, at any time since the process started.
            is_stale = name in sys.modules and any(f.stat().st_mtime > process_start for f in files)
        _imported_versions[name] = version
        if is_stale:
            stale_packages.add(name.partition(".")[0])
            with suppress(OSError):
                Path(cache_from_source(str(path))).unlink()
    # A package keeps its submodules as attributes, so it is forgotten as a whole.
    for name in [name for name in sys.modules if name.partition(".")[0] in stale_packages]:
        del sys.modules[name]
