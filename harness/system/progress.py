"""Progress and log lines, all on standard error."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterable
from typing import Any, TypeVar

from tqdm import tqdm

from harness.core.strings import without_passwords

T = TypeVar("T")
log = logging.getLogger("harness")


def _hide_passwords(record: logging.LogRecord) -> bool:
    record.msg, record.args = without_passwords(record.getMessage()), ()
    return True


log.addFilter(_hide_passwords)


def bar_options(description: str) -> dict[str, Any]:
    """Quick work shows no bar, and a log file gets an update a minute."""
    seconds = (0.2, 2) if sys.stderr.isatty() else (60, 60)
    return {"desc": description, "leave": False, "mininterval": seconds[0], "delay": seconds[1]}


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Iterate with a progress bar and an estimate of the time left."""
    return tqdm(items, total=total, **bar_options(description))


def work_bar(description: str | None, total_cost: float) -> tqdm[Any]:
    """A bar for tasks of unequal cost. Its estimate rests on all the work so far."""
    return tqdm(
        total=total_cost,
        disable=description is None,
        smoothing=0,
        miniters=0,
        bar_format="{l_bar}{bar}| [{elapsed}<{remaining}]",
        **bar_options(description or ""),
    )
