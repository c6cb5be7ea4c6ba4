"""Run a command, and end it with all its children when the process that wants it is gone.

Usage: python supervisor.py PARENT_ID SCRATCH COMMAND...

The command cannot be asked to watch its parent: it may be in any language, or inside a solver that
holds Python's global lock. The kernel's own signal would come when the parent's *thread* ends.
"""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil

SIGNAL_OFFSET = 128  # A shell's way to say that a signal ended a command.


def end_family(process: psutil.Process) -> None:
    """Kill all that descends from this process."""
    with suppress(psutil.NoSuchProcess):
        for child in process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()


def main(parent_id: str, scratch: str, *command: str) -> int | str:
    try:
        child = subprocess.Popen(command, process_group=0)
    except OSError as error:
        return f"Cannot start {command[0]}: {error.strerror}."
    while child.returncode is None and os.getppid() == int(parent_id):
        with suppress(subprocess.TimeoutExpired):
            child.wait(0.2)
    end_family(psutil.Process())
    with suppress(OSError):  # The workers of a command that crashed descend from nobody.
        os.killpg(child.pid, signal.SIGKILL)
    if os.getppid() != int(parent_id):
        shutil.rmtree(scratch, ignore_errors=True)
    status = child.wait()
    return status if status >= 0 else SIGNAL_OFFSET - status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
