"""Make a worker process end when the process that started it is killed."""

from __future__ import annotations

import ctypes
import os
import signal
import sys
import threading
from contextlib import suppress

_PR_SET_PDEATHSIG = 1


def exit_with_parent(parent_id: int) -> None:
    """Call this first in the worker."""
    if sys.platform == "linux":
        # The kernel's signal also ends a solver that holds Python's global lock for minutes.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))

    def wait_and_exit() -> None:
        import psutil

        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent_id).wait()
        os._exit(1)

    # For other systems, and for a parent that died before this call.
    threading.Thread(target=wait_and_exit, daemon=True).start()
