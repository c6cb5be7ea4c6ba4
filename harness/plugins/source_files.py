"""The files of a plugin from outside this project, whose bytes are part of a run's identity."""

from __future__ import annotations

import ast
import glob
import importlib
import inspect
import os
import sys
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import PathFinder
from importlib.util import cache_from_source, resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle
import psutil

from harness.core.errors import HarnessError
from harness.system.files import digest, digest_files

# These are identified by the versions that they declare.
OWN_PACKAGES = frozenset({"approaches", "eurovoc", "harness"})
_imported: dict[tuple[Path, str], tuple[Any, str]] = {}  # Each class, with its hash.
# The "file" and "folder" of the plugin file that was imported last.
_latest: dict[str, str] = {}


def helper_modules(
    file: Path,
    module: str = "",
    packages: Collection[str] = (),
    search_path: list[str] | None = None,
) -> dict[str, Path]:
    """The author's own modules that `file` imports, directly or through each other, by name.

    `module` is the name of `file`. Whatever is installed counts as a library, apart from the
    top-level `packages` of the plugin's own distribution. `search_path` replaces `sys.path`.
    """
    # An editable installation can import a package whose folder is not on `sys.path`.
    root = file.parents[module.count(".") + (file.name == "__init__.py")]
    folders = [*(sys.path if search_path is None else search_path), str(root)]
    helpers: dict[str, Path] = {}
    waiting = [(module, file)]
    while waiting:
        for name in set(_imported_names(*waiting.pop())) - {module, *helpers}:
            path = _source_of(name, folders)
            if path is None or path == file:
                continue
            is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
            if not is_installed or name.partition(".")[0] in packages:
                helpers[name] = path
                waiting.append((name, path))
    return dict(sorted(helpers.items()))


@lru_cache(maxsize=256)
def _nodes(source: bytes, file: Path) -> list[ast.AST]:
    return list(ast.walk(ast.parse(source, file)))


def _imported_names(module: str, file: Path) -> Iterator[str]:
    """Each name that may be a module imported by `file`, with its parent packages."""
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    names = [package]
    for node in _nodes(file.read_bytes(), file):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # A relative import outside a package.
                base = resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{base}.{alias.name}" for alias in node.names]
    for parts in (name.split(".") for name in names if name):
        if parts[0] not in OWN_PACKAGES | sys.stdlib_module_names:
            yield from (".".join(parts[:depth]) for depth in range(1, len(parts) + 1))


def _source_of(name: str, search_path: list[str]) -> Path | None:
    origin = ""
    for part in name.split("."):
        if not (spec := PathFinder.find_spec(part, search_path)):
            return None
        origin, search_path = spec.origin or "", list(spec.submodule_search_locations or ())
    return Path(origin).resolve() if origin.endswith(".py") else None


def data_files(kind: Any, modules: list[Path]) -> list[Path]:
    """The files that a plugin's class declares, and those beside a module that it names."""
    files = {path for module in modules for path in _files_named_in(module)}
    patterns = getattr(getattr(kind, "info", None), "files", ())
    for pattern in patterns:
        # From the module of the class that declared it, which may be a parent in another folder.
        *_, owner = (
            c for c in kind.__mro__ if pattern in getattr(vars(c).get("info"), "files", ())
        )
        module = Path(inspect.getfile(owner))
        matching = glob.glob(pattern, root_dir=module.parent, recursive=True)  # noqa: PTH207
        places = (module.parent / name for name in matching)
        found = [path for place in places for path in (place, *place.rglob("*")) if path.is_file()]
        if not found:
            raise HarnessError(f"{module} declares the files {pattern!r}, and there are none.")
        files.update(path for path in found if "__pycache__" not in path.parts)
    return sorted(files - set(modules))


def plugin_hash(kind: Any, modules: list[Path]) -> str:
    data = data_files(kind, modules)
    return digest([digest_files(modules), digest_files(data)]) if data else digest_files(modules)


def changed_while_running(files: Iterable[Path]) -> bool:
    """If so, what this process has imported from them may not be what they hold now."""
    started = psutil.Process().create_time()
    return any(path.stat().st_mtime > started for path in files)


def _files_named_in(module: Path) -> Iterator[Path]:
    """Only a module that uses `__file__` can find files beside itself."""
    nodes = _nodes(module.read_bytes(), module) if module.suffix == ".py" else []
    if any(isinstance(node, ast.Name) and node.id == "__file__" for node in nodes):
        texts = (node.value for node in nodes if isinstance(node, ast.Constant))
        paths = (module.parent / text for text in texts if isinstance(text, str))
        yield from (path for path in paths if os.path.isfile(path))  # noqa: PTH113  # Never raises.


def import_class(path: Path, name: str) -> tuple[Any, str]:
    """Import a class from a file as that is now, with its helpers and data, and hash them all."""
    path = path.resolve()
    _make_importable(path.parent)
    helpers = helper_modules(path)
    modules = [path, *helpers.values()]
    kind, known_hash = _imported.get((path, name), (None, None))
    with suppress(HarnessError):  # A file that it declared may be gone, with its declaration.
        if _latest.get("file") == str(path) and plugin_hash(kind, modules) == known_hash:
            return kind, str(known_hash)
    _forget(helpers, path.parent)
    module = ModuleType(f"_harness_plugin_{uuid.uuid4().hex}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    # No other process can import this name, so workers are sent the code itself.
    cloudpickle.register_pickle_by_value(module)
    kind = getattr(module, name)
    _imported[path, name], _latest["file"] = (kind, plugin_hash(kind, modules)), str(path)
    return _imported[path, name]


def _forget(helpers: dict[str, Path], folder: Path) -> None:
    """A notebook must not run the old code of an edited helper under the new hash."""
    if not changed_while_running(helpers.values()):  # One elsewhere may be a large library.
        helpers = {name: file for name, file in helpers.items() if file.is_relative_to(folder)}
    packages = {name.partition(".")[0] for name in helpers}
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]
    for file in helpers.values():
        with suppress(OSError):  # Python overlooks an edit that is made within one second.
            Path(cache_from_source(str(file))).unlink()


def _make_importable(folder: Path) -> None:
    """Search the folder last, so that a file such as datasets.py there hides no library."""
    with suppress(KeyError, ValueError):
        sys.path.remove(_latest.pop("folder"))  # Another plugin's helpers may have the same names.
    if str(folder) not in sys.path:
        sys.path.append(_latest.setdefault("folder", str(folder)))
    importlib.invalidate_caches()
