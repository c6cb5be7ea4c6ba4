"""Recognise that memory ran out, which each library reports in its own way."""

from __future__ import annotations

import errno
import re
from collections.abc import Iterator

from harness.core.errors import HarnessError

_REMEDY = (
    "Close other programs, or use a machine with more memory. A run needs less with fewer "
    "documents, as with --set sample.train=10000, or with a lower setting such as top or "
    "batch_size."
)
_GPU_REMEDY = (
    "Lower the approach's batch_size or max_length, end other programs on the GPU, or pass "
    "--device cpu."
)
# The libraries' whole phrases, since another error may quote a document that speaks of memory.
_ON_GPU = re.compile(
    r"(CUDA|HIP|XPU|MPS backend) out of memory|(CUDA|HIP) error: out of memory"
    r"|CU(BLAS|DNN|SPARSE)_STATUS_ALLOC_FAILED"
)
_REFUSED = re.compile(
    r"DefaultCPUAllocator: (can't allocate|not enough) memory"  # torch
    r"|std::bad_alloc|^bad allocation$"  # C++, as in LightGBM. The second is on Windows.
    r"|^memory allocation of \d+ bytes failed"  # Rust
    r"|^(\w+\.)*\w*MemoryError(:|$)",  # The end of another process's traceback
    re.MULTILINE,
)
_KILLED = re.compile(r"exit codes of the workers are \{.*SIGKILL")  # joblib
# Under a limit such as `ulimit -v`, what fails is often a thread's stack or a library's code.
_NOT_STARTED = re.compile(
    r"can't start new thread|Failed to launch worker thread"
    r"|failed to map segment from shared object"
)
_SIZE = re.compile(r"(?:allocate|alloc of size|allocation of) ([\d.]+) ?([KMGTPE]iB)?")


class OutOfMemoryError(HarnessError):
    """The system refused memory, or ended a process to free some."""


def out_of_memory(error: BaseException) -> OutOfMemoryError | None:
    """The message for an error that means that memory ran out, and None for any other.

    What led to the error counts too, since a reader may have taken it for a damaged file.
    """
    for each in _with_causes(error):
        if isinstance(each, OutOfMemoryError):
            return each
        text = str(each)
        if isinstance(each, MemoryError) or getattr(each, "errno", None) == errno.ENOMEM:
            return _refused(text)
        if isinstance(each, (HarnessError, ValueError, LookupError)):  # These quote their input.
            continue
        if _KILLED.search(text):
            return killed("A worker process")
        if found := _NOT_STARTED.search(text):
            return OutOfMemoryError(f"Memory seems to have run out ({found[0]}). {_REMEDY}")
        if shortage := out_of_memory_in(text):
            return shortage
    return None


def out_of_memory_in(text: str, name: str | None = None) -> OutOfMemoryError | None:
    """The same from a message, or from the last lines that the process `name` printed."""
    if _ON_GPU.search(text):
        return _refused(text, name, on_gpu=True)
    return _refused(text, name) if _REFUSED.search(text) else None


def killed(name: str) -> OutOfMemoryError:
    """The error for a child process that SIGKILL ended, when the harness did not send it."""
    return OutOfMemoryError(
        f"{name} was ended by SIGKILL, as happens when memory runs out. {_REMEDY}"
    )


def _refused(text: str, name: str | None = None, *, on_gpu: bool = False) -> OutOfMemoryError:
    what = "The GPU's memory" if on_gpu else "Memory"
    where = f" in {name}" if name else ""
    when = f", at a request for {size}" if (size := _size_in(text)) else ""
    return OutOfMemoryError(f"{what} ran out{where}{when}. {_GPU_REMEDY if on_gpu else _REMEDY}")


def _size_in(text: str) -> str | None:
    if not (found := _SIZE.search(text)):
        return None
    amount, unit = found[1].rstrip("."), found[2]
    if unit:
        return f"{amount} {unit}"
    if not amount.isdigit() or int(amount) < 2**20:  # Only the last straw.
        return None
    return f"{int(amount) / 2**30:,.1f} GiB" if int(amount) >= 2**30 else f"{int(amount) >> 20} MiB"


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
