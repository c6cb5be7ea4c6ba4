"""Progress and log lines, all on standard error."""

import logging
import sys
from collections.abc import Iterable
from typing import Any, TypeVar

from tqdm import tqdm

T = TypeVar("T")
log = logging.getLogger("harness")


def bar_options(description: str) -> dict[str, Any]:
    """Quick work shows no bar, and a log file gets an update a minute."""
    seconds = (0.2, 2) if sys.stderr.isatty() else (60, 60)
    return {"desc": description, "leave": False, "mininterval": seconds[0], "delay": seconds[1]}


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Iterate with a progress bar and an estimate of the time left."""
    return tqdm(items, total=total, **bar_options(description))
