"""Do independent pieces of work here, one after another, or on the workers of a Dask scheduler."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from harness.core.errors import HarnessError
from harness.system.memory import killed, out_of_memory
from harness.system.progress import log

T = TypeVar("T")
R = TypeVar("R")


class TaskRunner(Protocol):
    def __call__(
        self, work: Callable[[T], R], pieces: Sequence[T]
    ) -> Iterator[tuple[int, R | HarnessError]]:
        """Each piece's position and result, as it ends. A user's mistake is a result too."""
        ...


def _attempt(work: Callable[[T], R], piece: T) -> R | HarnessError:
    try:
        return work(piece)
    except HarnessError as error:
        return error
    except Exception as error:
        if shortage := out_of_memory(error):
            return shortage
        raise


def _here(work: Callable[[T], R], pieces: Sequence[T]) -> Iterator[tuple[int, R | HarnessError]]:
    return enumerate(_attempt(work, piece) for piece in pieces)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise HarnessError('--scheduler needs Dask. Install the extra "cluster".') from None
    try:
        return Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HarnessError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None


@contextmanager
def task_runner(scheduler: str | None) -> Iterator[TaskRunner]:
    if scheduler is None:
        yield _here
        return
    with _connect(scheduler) as client:
        from distributed import KilledWorker, as_completed

        def on_workers(
            work: Callable[[T], R], pieces: Sequence[T]
        ) -> Iterator[tuple[int, R | HarnessError]]:
            # Dask itself gives the piece of a worker that died to another.
            futures = {
                client.submit(_attempt, work, p, pure=False): n for n, p in enumerate(pieces)
            }
            for future in as_completed(futures, loop=client.loop):
                try:
                    result = future.result()
                except KilledWorker:  # It ended several workers, one after another.
                    result = killed("A worker")
                except Exception as error:  # Whatever a worker raised.
                    result = HarnessError(f"A worker failed: {error!r}")
                yield futures[future], result

        if not client.nthreads():
            log.info("The scheduler has no workers yet. Waiting for one.")
        yield on_workers
