"""Real processes that start at once, as forks of a server that has imported the libraries."""

import multiprocessing
import os
import runpy
import sys
from contextlib import contextmanager
from functools import cache
from unittest import mock

from tests.services import kill_family
from tests.support import REPOSITORY


@cache
def processes():
    """The multiprocessing context. The first call starts its server."""
    if sys.platform == "win32":
        return multiprocessing.get_context("spawn")
    from multiprocessing import forkserver

    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.warm_up"])
    # The server outlives the test that starts it, so it must not keep that test's settings.
    with mock.patch.dict(os.environ, PYTHONPATH=str(REPOSITORY), HF_HUB_OFFLINE="1"):
        forkserver.ensure_running()
    return context


def _call(environment, function, arguments):
    os.environ.clear()
    os.environ.update(environment)
    function(*arguments)


def start(function, *arguments, environment=None):
    """Call `function` in a process with this one's folder, import path and environment."""
    environment = dict(os.environ) | (environment or {})
    process = processes().Process(target=_call, args=(environment, function, arguments))
    process.start()
    return process


def exit_code(process):
    """Wait for the process. One that hangs is killed."""
    process.join(300)
    if process.is_alive():
        kill_family(process)
        process.join()
    return process.exitcode


def _run_module(name, arguments, output):
    if output:
        os.dup2(os.open(output, os.O_WRONLY | os.O_CREAT), sys.stdout.fileno())
    sys.argv = [name, *map(str, arguments)]
    runpy.run_module(name, run_name="__main__", alter_sys=True)


@contextmanager
def module(name, *arguments, output=None, environment=None):
    """As `python -m NAME ARGUMENTS > OUTPUT`. The process ends with the block."""
    paths = {"PYTHONPATH": os.pathsep.join([str(REPOSITORY), *sys.path])}  # For its own children.
    process = start(_run_module, name, arguments, output, environment=paths | (environment or {}))
    try:
        yield process
    finally:
        if process.is_alive():
            kill_family(process)
        process.join()
