"""SQLite files for MLflow and Optuna."""

from __future__ import annotations

import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from harness.system.files import atomic


def _url(path: Path) -> str:
    return f"sqlite:///{path.as_posix()}"


def sqlite_url(path: Path, create_tables: Callable[[str], object]) -> str:
    """The address of a database, which appears only with all its tables. Hold a lock around this.

    Both libraries set theirs up in many steps, and never get over being killed between two.
    """
    if not path.exists():
        # They also keep the file open, and Windows neither moves nor deletes an open file.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            create_tables(_url(new := Path(scratch, path.name)))
            with atomic(path) as draft, closing(sqlite3.connect(new)) as database:
                draft.write_bytes(database.serialize())
    return _url(path)
