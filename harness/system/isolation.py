"""Keep a library that has its own OpenMP runtime out of this process, where two would clash.

On macOS, the wheels of torch, LightGBM and Faiss each load another copy of libomp, and a process
with two of them crashes (pytorch/pytorch#191933, faiss-wheels/faiss-wheels#73). No order of
imports is safe, and libomp says that KMP_DUPLICATE_LIB_OK may give wrong results.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from harness.system.worker import Worker

T = TypeVar("T")
RUNTIMES_CLASH = sys.platform == "darwin"


def isolated(build: Callable[..., T], *arguments: Any) -> T:
    """Make an object of a library that has its own OpenMP runtime, such as LightGBM or Faiss.

    On macOS the object lives in a process of its own, since two such runtimes crash one process.

    Parameters
    ----------
    build : function
        Imports the library in its body, and returns the object. Its module is not imported there.
    *arguments
        For `build`. They are pickled, as are the arguments and results of the object's methods.

    Returns
    -------
    object
        Use only its methods.

    Raises
    ------
    HarnessError
        If that process dies.
    """
    return cast(T, _Remote(build, arguments)) if RUNTIMES_CLASH else build(*arguments)


class _Remote:
    def __init__(self, build: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        import cloudpickle

        # By value, since importing the function's package may import torch.
        cloudpickle.register_pickle_by_value(module := sys.modules[build.__module__])
        try:
            code = cloudpickle.dumps(build)
        finally:
            cloudpickle.unregister_pickle_by_value(module)
        self._worker = Worker(build.__module__)
        self._process = self._worker.process
        self._worker.build(code, *arguments)

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):
            raise AttributeError(method)
        return lambda *arguments, **options: self._worker.call(method, arguments, options)
