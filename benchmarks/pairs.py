"""Time ours and a peer's in turn, so that a machine's slow spells fall on both."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

from harness.system import hardware


def median_seconds(
    work: Mapping[str, Callable[[], Any]], rounds: int
) -> tuple[dict[str, float], dict[str, Any]]:
    """By name, the median time and the last result."""
    times: dict[str, list[float]] = {name: [] for name in work}
    results = {}
    for _ in range(rounds):
        for name, do in work.items():
            started = time.perf_counter()
            results[name] = do()
            times[name].append(time.perf_counter() - started)
    print(f"{f'Medians of {rounds}' if rounds > 1 else 'One round'} on {hardware.name('cpu')}")
    return {name: statistics.median(seconds) for name, seconds in times.items()}, results
