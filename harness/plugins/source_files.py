"""The files of a plugin from outside this project, whose bytes are part of a run's identity."""

from __future__ import annotations

import ast
import importlib
import os
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import PathFinder
from importlib.util import cache_from_source, resolve_name
from pathlib import Path
from types import ModuleType

import cloudpickle

from harness.core.errors import HarnessError
from harness.system.files import digest_files

# These are identified by the versions that they declare.
OWN_PACKAGES = frozenset({"approaches", "eurovoc", "harness"})
# The "module" and "folder" of the plugin file that was imported last.
_latest: dict[str, str] = {}


def helper_modules(file: Path, module: str = "", packages: Collection[str] = ()) -> dict[str, Path]:
    """The author's own modules that `file` imports, directly or through each other, by name.

    `module` is the name of `file`. Whatever is installed counts as a library, apart from the
    top-level `packages` of the plugin's own distribution.
    """
    # An editable installation can import a package whose folder is not on `sys.path`.
    root = file.parents[module.count(".") + (file.name == "__init__.py")]
    helpers: dict[str, Path] = {}
    waiting = [(module, file)]
    while waiting:
        for name in set(_imported_names(*waiting.pop())) - {module, *helpers}:
            path = _source_of(name, [*sys.path, str(root)])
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


def data_files(modules: list[Path], patterns: Iterable[str]) -> list[Path]:
    """The files that the first module declares, and those beside a module that it names."""
    files = {path for module in modules for path in _files_named_in(module)}
    for pattern in patterns:
        folder = Path(Path(pattern).anchor or modules[0].parent)
        matching = folder.glob(pattern.removeprefix(Path(pattern).anchor))
        if not (found := {path for path in matching if path.is_file()}):
            raise HarnessError(f"{modules[0]} declares the files {pattern!r}, and there are none.")
        files |= found
    return sorted(files - set(modules))


def _files_named_in(module: Path) -> Iterator[Path]:
    """Only a module that uses `__file__` can find files beside itself."""
    nodes = _nodes(module.read_bytes(), module)
    if any(isinstance(node, ast.Name) and node.id == "__file__" for node in nodes):
        texts = (node.value for node in nodes if isinstance(node, ast.Constant))
        paths = (module.parent / text for text in texts if isinstance(text, str))
        yield from (path for path in paths if os.path.isfile(path))  # noqa: PTH113  # Never raises.


def import_file(path: Path) -> tuple[ModuleType, list[Path]]:
    """Import a file as it is now, with its helpers. Gives the module, and all their files."""
    path = path.resolve()
    _make_importable(path.parent)
    helpers = helper_modules(path)
    files = [path, *helpers.values()]
    # The module may read its data files as it is imported.
    name = f"_harness_plugin_{digest_files([*files, *data_files(files, ())])}"
    if _latest.get("module") != name:
        # A notebook must not run the old code of an edited helper under the new hash.
        own = {key: file for key, file in helpers.items() if file.is_relative_to(path.parent)}
        packages = {key.partition(".")[0] for key in own}
        for key in [key for key in sys.modules if key.partition(".")[0] in packages]:
            del sys.modules[key]
        for file in own.values():
            with suppress(OSError):  # Python overlooks an edit that is made within one second.
                Path(cache_from_source(str(file))).unlink()
        _latest["module"] = name
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        # No other process can import this name, so workers are sent the code itself.
        cloudpickle.register_pickle_by_value(module)
    return sys.modules[name], files


def _make_importable(folder: Path) -> None:
    """Search the folder last, so that a file such as datasets.py there hides no library."""
    with suppress(KeyError, ValueError):
        sys.path.remove(_latest.pop("folder"))  # Another plugin's helpers may have the same names.
    if str(folder) not in sys.path:
        sys.path.append(_latest.setdefault("folder", str(folder)))
    importlib.invalidate_caches()
