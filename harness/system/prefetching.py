"""Prepare the next batch while the last one is worked on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def prefetched(items: Iterable[T]) -> Iterator[T]:
    """The same items and errors, made one ahead in another thread. Not for a plugin's code."""
    waiting = iter(items)
    with ThreadPoolExecutor(1) as pool:
        coming: Future[list[T]] = pool.submit(list, islice(waiting, 1))
        while ready := coming.result():
            coming = pool.submit(list, islice(waiting, 1))
            yield ready.pop()
