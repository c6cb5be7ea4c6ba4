"""Calls between the harness and a library's script. Both sides use this file.

Usage in the library's environment: python channel.py SCRIPT SCRATCH

A message is a line of JSON, and an array goes through a file. Nothing is pickled, since the two
sides may have different versions of numpy. So this file imports nothing of the harness.
"""

from __future__ import annotations

import json
import os
import runpy
import sys
import traceback
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any


class ClosedError(Exception):
    """The other end is gone."""


class Channel:
    """One end. While it waits for an answer, it serves the calls that the other end makes."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], scratch: Path) -> None:
        self._incoming, self._outgoing, self._scratch = incoming, outgoing, scratch
        self.functions: dict[str, Callable[..., Any]] = {}  # Those that the other end may call.

    def call(self, function: str, /, **arguments: Any) -> Any:
        packed = {name: self._pack(value) for name, value in arguments.items()}
        self._send({"function": function, "arguments": packed})
        return self.serve()

    def serve(self) -> Any:
        """Return the next answer."""
        while (line := self._incoming.readline()).endswith(b"\n"):
            if "answer" in (message := json.loads(line)):
                return self._unpack(*message["answer"])
            arguments = {name: self._unpack(*value) for name, value in message["arguments"].items()}
            self._send({"answer": self._pack(self.functions[message["function"]](**arguments))})
            del line, message, arguments  # Training data can take several GB.
        raise ClosedError

    def _send(self, message: dict[str, Any]) -> None:
        try:
            self._outgoing.write(json.dumps(message).encode() + b"\n")
            self._outgoing.flush()
        except BrokenPipeError:
            raise ClosedError from None

    def _pack(self, value: Any) -> tuple[str, Any]:
        name = uuid.uuid4().hex
        if isinstance(value, Path):
            return "path", str(value.resolve())
        if callable(value):
            self.functions[name] = value
            return "function", name
        if hasattr(value, "tocsr"):
            from scipy import sparse

            sparse.save_npz(self._scratch / f"{name}.npz", value.tocsr(), compressed=False)
            return "sparse", f"{name}.npz"
        if getattr(value, "ndim", 0):
            import numpy as np

            np.save(self._scratch / f"{name}.npy", value, allow_pickle=False)
            return "array", f"{name}.npy"
        return "json", value

    def _unpack(self, kind: str, value: Any) -> Any:
        if kind == "path":
            return Path(value)
        if kind == "function":
            return partial(self.call, value)
        if kind == "json":
            return value
        if kind == "sparse":
            from scipy import sparse

            # The older class, which is the one that the libraries know.
            loaded = sparse.csr_matrix(sparse.load_npz(self._scratch / value))
        else:
            import numpy as np

            loaded = np.load(self._scratch / value)
        (self._scratch / value).unlink()
        return loaded


def main(script: str, scratch: str) -> None:
    """The first call, "create", makes the script's `Model`. The later ones are its methods."""
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), Path(scratch))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a library prints goes to the log, and not among the answers.
    sys.path.append(str(Path(script).parent))

    def create(**arguments: Any) -> None:
        model = runpy.run_path(script)["Model"](**arguments)
        methods = (name for name in dir(type(model)) if callable(getattr(type(model), name)))
        channel.functions |= {name: getattr(model, name) for name in methods}

    channel.functions["create"] = create
    try:
        channel.serve()
    except Exception as error:  # Users see the end of the log, so this file's frames are left out.
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
        sys.exit("".join(report.format()))


if __name__ == "__main__":
    main(*sys.argv[1:])
