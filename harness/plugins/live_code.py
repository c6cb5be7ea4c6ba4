"""A hash of an approach class that exists only in memory, as in a notebook.

A notebook's cells are in no file, and can be run again after an edit. So the hash covers the code
as it is loaded: the class, and each function, class and global value of the author's that it uses.
"""

from __future__ import annotations

import dis
import importlib
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from joblib.hashing import NumpyHasher
from pydantic import BaseModel

from harness.plugins.source_files import OWN_PACKAGES
from harness.system.files import digest

_PLAIN = (type(None), bool, int, float, complex, str, bytes, type(...))
_METHODS = (FunctionType, classmethod, staticmethod, property, cached_property)


def class_hash(approach_type: type) -> str:
    return digest(_Describer().describe(approach_type))


def _is_library(module: str) -> bool:
    if module == "__main__":
        return False
    if module.partition(".")[0] in OWN_PACKAGES | sys.stdlib_module_names:
        return True
    return _is_installed(getattr(sys.modules.get(module), "__file__", None))


def _is_installed(file: str | None) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file or "").parts)


def _authors_module(name: str) -> ModuleType | None:
    """The module that a function imports when it runs, unless that is a library."""
    top_level = name.partition(".")[0]
    spec = PathFinder.find_spec(top_level) if top_level and not _is_library(top_level) else None
    if spec and not _is_installed(spec.origin):
        with suppress(ImportError):
            return importlib.import_module(name)
    return None


class _ValueHasher(NumpyHasher):  # type: ignore[misc]
    """Pickle knows a function by its name only, so the code inside a value is described."""

    def __init__(self, describe: Callable[[Any], Any]) -> None:
        super().__init__()
        self._describe = describe

    def save(self, value: Any) -> None:
        is_code = isinstance(value, FunctionType | ModuleType) or (
            isinstance(value, type) and not _is_library(value.__module__)
        )
        super().save(digest(self._describe(value)) if is_code else value)


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


class _Describer:
    """Turns objects into JSON that holds no address, file name or line number."""

    def __init__(self) -> None:
        self._open: list[int] = []  # What is being described now, in case it refers to itself.

    def describe(self, value: Any, attributes: Sequence[str] = ()) -> Any:
        """Of a module, only the named `attributes` count."""
        if isinstance(value, _PLAIN):
            return repr(value)
        if id(value) in self._open:
            return self._open.index(id(value))
        self._open.append(id(value))
        try:
            return self._content(value, attributes)
        finally:
            self._open.pop()

    def _content(self, value: Any, attributes: Sequence[str]) -> Any:
        describe = self.describe
        match value:
            case ModuleType() if _is_library(value.__name__):
                return value.__name__
            case ModuleType():
                used = {name: vars(value)[name] for name in attributes if name in vars(value)}
                return {name: describe(member, attributes) for name, member in used.items()}
            case type():
                return self._class(value)
            case FunctionType():
                return self._function(value)
            case CodeType():
                return [value.co_code.hex(), value.co_names, describe(value.co_consts)]
            case MethodType():
                return describe([value.__func__, value.__self__])
            case property():
                return describe([value.fget, value.fset])
            case cached_property():
                return describe(value.func)
            case partial():
                return describe([value.func, value.args, value.keywords])
            case Mapping():
                return describe([*value.items(), getattr(value, "default_factory", None)])
            case list() | tuple():
                return [describe(item) for item in value]
            case set() | frozenset():
                return sorted(digest(describe(item)) for item in value)
        if callable(value) or isinstance(value, classmethod):
            with suppress(AttributeError):
                return describe(value.__wrapped__)
        if not _is_library(type(value).__module__) and hasattr(value, "__dict__"):
            return describe([type(value), vars(value)])
        try:
            return _ValueHasher(describe).hash(value)
        except Exception:  # It is or holds something that cannot be pickled, such as a lock.
            return [type(value).__qualname__, describe(getattr(value, "__dict__", None))]

    def _class(self, kind: type) -> Any:
        if _is_library(kind.__module__):
            return f"{kind.__module__}.{kind.__qualname__}"
        # The other attributes of a config class are pydantic's own.
        with_data = not issubclass(kind, BaseModel)
        fields = kind.model_fields.items() if issubclass(kind, BaseModel) else ()
        defaults = {name: [field.default, field.default_factory] for name, field in fields}
        members = {
            name: self.describe(member)
            for name, member in vars(kind).items()
            if isinstance(member, _METHODS) or (with_data and not name.startswith(("__", "_abc_")))
        }
        return [members, self.describe([defaults, kind.__bases__])]

    def _function(self, function: FunctionType) -> Any:
        public = {name: own for name, own in vars(function).items() if not name.startswith("_")}
        wrapped = self.describe([getattr(function, "__wrapped__", None), public])
        if _is_library(function.__globals__.get("__name__", "")):
            return [function.__qualname__, wrapped]
        codes = list(_with_inner(function.__code__))
        used: dict[str, Any] = {}
        for step in (step for code in codes for step in dis.get_instructions(code)):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                used[step.argval] = function.__globals__[step.argval]
            elif step.opname == "IMPORT_NAME":
                used[f"import {step.argval}"] = _authors_module(step.argval)
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):  # The variable has no value yet.
                used[name] = cell.cell_contents
        attributes = [name for code in codes for name in code.co_names]
        own = self.describe([function.__code__, function.__defaults__, function.__kwdefaults__])
        return [own, wrapped, {name: self.describe(v, attributes) for name, v in used.items()}]
