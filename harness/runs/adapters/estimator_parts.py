"""What a scikit-learn estimator is made of: for its name, its settings and its identity."""

from __future__ import annotations

import inspect
import math
from collections.abc import Iterator
from typing import Any

import joblib
import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from harness.system.files import digest

_LIBRARIES = ("builtins", "numpy", "scipy", "sklearn")
_LONGEST_VALUE, _LONGEST_NAME = 40, 160


def is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def estimators_in(estimator: Any) -> list[Any]:
    """Itself, and those among its parameters at any depth."""
    return [estimator, *filter(is_estimator, estimator.get_params().values())]


def plain(value: Any) -> Any:
    """The value as JSON holds it. Raises a TypeError if that would lose something."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    is_number = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    if value is None or is_number or isinstance(value, str):
        return value
    raise TypeError(value)


def is_whole_number(estimator: Any, parameter: str) -> bool:
    """Whether it is an integer here, and its default is no float, as that of `C` in `C=10` is."""
    declared = inspect.signature(type(estimator).__init__).parameters.get(parameter)
    is_real = declared is not None and isinstance(declared.default, float)
    return type(getattr(estimator, parameter, None)) is int and not is_real


def _leaves(value: Any) -> Iterator[Any]:
    """Every class, key and value that it is built from, in a fixed order."""
    if is_estimator(value):
        yield value if isinstance(value, FrozenEstimator) else type(value)
        value = value.get_params(deep=False)
    if isinstance(value, dict):
        value = sorted(value.items(), key=lambda item: str(item[0]))
    elif isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        yield len(value)
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def _is_foreign(leaf: Any) -> bool:
    """Whether it can hold code or learned state that its parameters do not show."""
    if isinstance(leaf, FrozenEstimator) or inspect.ismethod(leaf):
        return True
    owner = leaf if isinstance(leaf, type) or inspect.isfunction(leaf) else type(leaf)
    return str(owner.__module__).partition(".")[0] not in _LIBRARIES


def fingerprint(estimator: Any) -> tuple[str, bool]:
    """A hash of all its parameters, and whether that holds beyond this process."""
    leaves = list(_leaves(estimator))
    return digest(list(map(_mark, leaves))), not any(map(_is_foreign, leaves))


def _mark(leaf: Any) -> str:
    if _is_scalar(leaf):
        return repr(leaf)
    return f"at {id(leaf)}" if _is_foreign(leaf) else str(joblib.hash(leaf))


def _is_scalar(value: Any) -> bool:
    return value is None or isinstance(value, str | int | float)


def title(estimator: Any) -> str:
    """Its steps, with the parameters that are not at their defaults."""
    return _cut(_written(estimator), _LONGEST_NAME)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 10]}...{digest(text)[:6]})"


def _written(value: Any) -> str:
    """Like `repr`, but with no address in memory, and on one line."""
    if isinstance(value, Pipeline):
        return " + ".join(_written(step) for _, step in value.steps)
    if is_estimator(value):
        defaults = inspect.signature(type(value).__init__).parameters
        given = value.get_params(deep=False).items()
        changed = [
            _written(own) if name == "estimator" else f"{name}={_written(own)}"
            for name, own in sorted(given, key=lambda item: item[0] != "estimator")
            if name != "memory"  # A local path.
            and (name not in defaults or _written(own) != _written(defaults[name].default))
        ]
        return f"{type(value).__name__}({', '.join(changed)})"
    if isinstance(value, list | tuple):
        text = f"[{', '.join(map(_written, value))}]"
        return text if any(map(_has_estimator, value)) else _cut(text, _LONGEST_VALUE)
    if isinstance(value, np.generic):
        value = value.item()
    if _is_scalar(value):
        return _cut(repr(value), _LONGEST_VALUE)
    if name := getattr(value, "__name__", None):
        return str(name)
    mark, is_stable = fingerprint(value)
    return f"{type(value).__name__}:{mark[:6]}" if is_stable else type(value).__name__


def _has_estimator(value: Any) -> bool:
    return any(map(is_estimator, value if isinstance(value, list | tuple) else [value]))
