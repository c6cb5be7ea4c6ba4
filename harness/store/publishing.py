"""Put a finished run into the results folder, so that a fault or a kill loses neither it nor
the run that it replaces.
"""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from harness.system.files import flush, flush_tree, remove

_DRAFT, _REPLACED, _IN_USE = ".partial-", ".replaced-", ".in-use"
_NOT_FOR_GIT = """\
# Models and scores are large, and can give away the corpus. Records are enough for every table.
*/model/
*/scores/
studies/*.db*
mlflow.db*
.*
!.gitignore
"""


def make_results_folder(results: Path) -> None:
    results.mkdir(parents=True, exist_ok=True)
    if not any(results.iterdir()):
        (results / ".gitignore").write_text(_NOT_FOR_GIT, "utf-8")


def _renaming(results: Path) -> FileLock:
    return FileLock(results / ".publish.lock")


@contextmanager
def drafting(results: Path) -> Iterator[Path]:
    """An empty folder to write a run in. It also clears the drafts that killed runs have left."""
    draft = results / f"{_DRAFT}{uuid.uuid4().hex[:8]}"
    with _renaming(results):
        for other in filter(Path.is_dir, results.glob(f"{_DRAFT}*")):
            with suppress(Timeout, OSError):  # Its run still holds the lock, or is removing it.
                FileLock(other / _IN_USE, timeout=0).acquire().lock.release()
                remove(other)
        (draft / "run").mkdir(parents=True)
        (in_use := FileLock(draft / _IN_USE)).acquire()
    try:
        yield draft / "run"
    finally:
        in_use.release()
        shutil.rmtree(draft, ignore_errors=True)


def link_into(draft: Path, folder: Path) -> None:
    """Give a draft the files of a run. They are shared, so unlink one before writing it anew."""

    def link(source: str, target: str) -> None:
        try:
            os.link(source, target)
        except OSError:  # Not every file system has links.
            shutil.copy2(source, target)

    shutil.copytree(folder, draft, symlinks=True, copy_function=link, dirs_exist_ok=True)


def publish(draft: Path, folder: Path) -> None:
    """Swap whole folders, so that no run is ever made of old and new parts."""
    own = {path.name for path in draft.iterdir()}
    for path in folder.glob("*"):  # What the user keeps there stays.
        if path.name not in own:
            (shutil.copytree if path.is_dir() else shutil.copy2)(path, draft / path.name)
    flush_tree(draft)
    with _renaming(folder.parent):
        _settle(folder.parent)
        try:
            if folder.exists():
                folder.rename(folder.with_name(_REPLACED + folder.name))
            draft.rename(folder)
            flush(folder.parent)
        finally:
            _settle(folder.parent)


def withdraw(folder: Path) -> None:
    """Delete a run, with no moment at which a part of it is left."""
    with drafting(folder.parent) as draft:
        folder.rename(draft / folder.name)


def recover(results: Path) -> None:
    """Put back a run that had been moved aside when its process was killed."""
    if any(results.glob(f"{_REPLACED}*")):
        with suppress(PermissionError), _renaming(results):  # A reader may not be allowed to.
            _settle(results)


def _settle(results: Path) -> None:
    for aside in list(results.glob(f"{_REPLACED}*")):
        if (folder := aside.with_name(aside.name.removeprefix(_REPLACED))).exists():
            remove(aside)
        else:
            aside.rename(folder)
