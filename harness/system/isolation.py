"""Keep a library that has its own OpenMP runtime out of this process, where two would clash.

On macOS, the wheels of torch, LightGBM and Faiss each load another copy of libomp, and a process
with two of them crashes (pytorch/pytorch#191933, faiss-wheels/faiss-wheels#73). No order of
imports is safe, and libomp says that KMP_DUPLICATE_LIB_OK may give wrong results.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

from harness.core.errors import HarnessError
from harness.system.orphans import exit_with_parent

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
        self._name, self._lock = build.__module__, threading.Lock()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        self._end = weakref.finalize(self, _end, self._process)
        self._call("", code, *arguments)

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):
            raise AttributeError(method)
        return partial(self._call, method)

    def _call(self, method: str, /, *arguments: Any, **options: Any) -> Any:
        process = self._process
        assert process.stdin and process.stdout
        with self._lock:
            try:
                pickle.dump((method, arguments, options), process.stdin, pickle.HIGHEST_PROTOCOL)
                process.stdin.flush()
                result, error = pickle.load(process.stdout)
            except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                self._end()
                raise HarnessError(
                    f"The helper process of {self._name} ended with status {process.returncode}. "
                    "It may have run out of memory."
                ) from None
            except BaseException:  # After Ctrl-C, the next call would get this one's answer.
                self._end()
                raise
        if error:
            raise error
        return result


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), process:
        process.kill()


def _serve() -> None:
    """The first request builds the object, and each later one calls a method of it."""
    exit_with_parent(os.getppid())
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers, built = os.fdopen(os.dup(1), "wb"), None
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        method, arguments, options = pickle.load(sys.stdin.buffer)
        result = None
        error: Exception | None = None
        try:
            if method:
                result = getattr(built, method)(*arguments, **options)
            else:
                built = pickle.loads(arguments[0])(*arguments[1:])
        except (HarnessError, OSError) as raised:
            error = raised
        except Exception as raised:  # To unpickle its class, the caller would import the library.
            error = RuntimeError(repr(raised))
        del arguments  # Training data can take several GB.
        pickle.dump((result, error), answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()


if __name__ == "__main__":
    _serve()
