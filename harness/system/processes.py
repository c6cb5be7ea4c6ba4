"""Several processes on one run, as `accelerate launch` starts them.

The first does all that a lone process would. The workers only share its training batches.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import Any, TypeVar

from harness.core.errors import HarnessError

T = TypeVar("T")
# Workers wait for as long as the first process validates or scores.
_PATIENCE = timedelta(days=2)


_is_alone = ContextVar("is_alone", default=False)


@contextmanager
def alone() -> Iterator[None]:
    """For work in which the workers take no part, so that nothing waits for them."""
    token = _is_alone.set(True)
    try:
        yield
    finally:
        _is_alone.reset(token)


def count() -> int:
    if _is_alone.get():
        return 1
    # A batch system may set WORLD_SIZE for processes that have nothing to do with each other.
    return int(os.environ.get("WORLD_SIZE", 1)) if "LOCAL_RANK" in os.environ else 1


def rank() -> int:
    return int(os.environ["RANK"]) if count() > 1 else 0


def is_worker() -> bool:
    return rank() > 0


def join(device: str) -> str:
    """Connect to the others, and return this process's own device."""
    if count() == 1:
        return device
    from accelerate import PartialState

    state: Any = PartialState(cpu=device == "cpu", timeout=_PATIENCE)
    return "cpu" if device == "cpu" else str(state.device)


def gather(value: T) -> list[T]:
    """Each process's value, by rank, once all have come this far."""
    if count() == 1:
        return [value]
    from accelerate.utils import gather_object

    return gather_object([value])


def broadcast_from_main(value: T) -> T:
    """The first process's value, once all have come this far."""
    return gather(value)[0]


def wait_for_all() -> None:
    broadcast_from_main(None)


def require_one(command: str) -> None:
    if count() > 1:
        raise HarnessError(
            f"Only `run` works under accelerate. Spread `{command}` with --scheduler."
        )
