"""Fail a test whose block needs more memory than it should.

    with memory_cap(megabytes=300):
        assert cli("errors", run.folder).code == 0

The block runs in the test's own process, so fixtures work and nothing has to start. What it
imports or compiles for the first time counts too: do that before the block, or leave room for it.
Processes that the block starts are not measured.
"""

import ctypes
import re
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow
import pytest

MEGABYTE = 2**20
# Threads and allocators reserve far more than they use: Arrow's takes a gigabyte at once.
_RESERVED_MEGABYTES = 2048


def _megabytes(field):
    status = Path("/proc/self/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+) kB", status)[1]) / 1024


@contextmanager
def allocations_refused(*, beyond_megabytes):
    """The system refuses this process more memory than it has now and so much more."""
    if sys.platform != "linux":
        pytest.skip("Only Linux enforces a cap on memory")
    import resource

    before = resource.getrlimit(resource.RLIMIT_DATA)
    limit = int((_megabytes("VmData") + beyond_megabytes) * MEGABYTE)
    limit = min([limit, *(own for own in before if own != resource.RLIM_INFINITY)])
    resource.setrlimit(resource.RLIMIT_DATA, (limit, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


@contextmanager
def memory_cap(*, megabytes):
    """Fail if the block raises the resident memory by more than so much, at any moment.

    A request for gigabytes more is refused, so that a failing test cannot take the machine down.
    """
    with allocations_refused(beyond_megabytes=megabytes + _RESERVED_MEGABYTES):
        # Otherwise the block could reuse, unseen, what earlier tests have freed.
        pyarrow.default_memory_pool().release_unused()
        with suppress(AttributeError):  # Only glibc has it.
            ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        start = _megabytes("VmRSS")
        yield
        used = _megabytes("VmHWM") - start
    if used > megabytes:
        pytest.fail(f"The block took {used:,.0f} MB of memory, and its cap is {megabytes:,} MB.")
