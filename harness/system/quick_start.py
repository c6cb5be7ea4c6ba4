"""Leave out work that a short command does not need. Both changes affect the whole process."""

from __future__ import annotations

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from harness.system.garbage import collector_paused


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Collect no garbage during imports and loading, where that takes a fifth of the time."""
    with collector_paused():
        try:
            yield
        finally:
            if not gc.get_freeze_count():
                gc.freeze()
                gc.unfreeze()  # All is now in the oldest generation, which is seldom collected.
            atexit.unregister(gc.freeze)
            atexit.register(gc.freeze)  # Ending the process frees them faster than Python would.


class _NoPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def keep_arrow_from_pandas() -> None:
    """Arrow imports pandas for its first array, only to ask whether it was given a Series.

    After this, it recognises no pandas object until `from_pandas` or `to_pandas` is called. So
    this is only for a process that runs no code of others.
    """
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([], pa.int8())
    finally:
        sys.meta_path.remove(finder)
