"""Fetch one checkpoint from an Internet Archive item."""

from __future__ import annotations

import os
import re
import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

# Python's own tarfile has no extraction filter before 3.11.4, and Debian 12 has 3.11.2.
from backports import tarfile
from filelock import FileLock

from harness.backbones.checkpoint import SETTINGS, VOCABULARY, WEIGHTS, checkpoint_files
from harness.core.errors import HarnessError
from harness.core.limits import check_unpacked, check_zip
from harness.core.strings import one_line
from harness.system.downloads import download, fetch_json
from harness.system.files import atomic, digest, remove
from harness.system.locations import cache_folder

URL = "https://archive.org"
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


class CheckpointNotFoundError(HarnessError):
    """The item was listed, but its files do not show which one is the checkpoint."""


def fetch_checkpoint(item: str, checkpoint: str, chosen_file: str | None = None) -> Path:
    """The checkpoint's folder. The item may hold it as loose files or inside an archive.

    `chosen_file` is the user's choice of that archive, or of one of those loose files.
    """
    name = f"{checkpoint}-{digest(chosen_file)}" if chosen_file else checkpoint
    folder = cache_folder() / "backbones" / item / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{name}.lock")):
        if not folder.is_dir():
            downloads = folder.with_name(f".{name}-downloads")
            with atomic(folder) as draft, atomic(downloads / "unpacked") as unpacked:
                unpacked.mkdir()
                _fetch(item, checkpoint, chosen_file, downloads, unpacked).rename(draft)
            remove(downloads)
    return folder


def _fetch(
    item: str, checkpoint: str, chosen_file: str | None, downloads: Path, unpacked: Path
) -> Path:
    base = (os.environ.get("HARNESS_ARCHIVE_URL") or URL).rstrip("/")
    files = _list_files(f"{base}/metadata/{item}")

    def get(name: str) -> Path:
        sha1 = files[name].get("sha1")
        url, target = f"{base}/download/{item}/{quote(name)}", downloads / PurePosixPath(name).name
        return download(url, target, f"sha1:{sha1}" if sha1 else None)

    def not_found(reason: str) -> CheckpointNotFoundError:
        return CheckpointNotFoundError(f"{reason} {item} holds: {one_line(', '.join(files))}.")

    if chosen_file and chosen_file not in files:
        raise not_found(f"There is no file {chosen_file!r}.")
    loose, archives = _candidates(list(files), checkpoint, chosen_file)
    if len({PurePosixPath(name).parent for name in loose}) == 1:
        (unpacked / checkpoint).mkdir()
        for path in [get(name) for name in loose]:
            path.rename(unpacked / checkpoint / path.name)
    elif len(archives) == 1:
        archive = get(archives[0])
        _unpack(archive, unpacked / archive.name)
    else:
        raise not_found(f"Cannot tell which file is {checkpoint}.")
    folders = [config.parent for config in unpacked.rglob("config.json")]
    if not (chosen_file and len(folders) == 1):
        folders = [f for f in folders if _mentions(f.relative_to(unpacked).as_posix(), checkpoint)]
    if len(folders) != 1:
        raise not_found(f"The download has {len(folders)} checkpoint folders named {checkpoint}.")
    checkpoint_files(folders[0])
    return folders[0]


def _mentions(path: str, checkpoint: str) -> bool:
    """Whether a path names the checkpoint, with either dashes or underscores."""
    pattern = "[-_]".join(map(re.escape, checkpoint.split("-")))
    return re.search(rf"(?<![a-z0-9]){pattern}(?![a-z0-9])", path.lower()) is not None


def _candidates(
    names: list[str], checkpoint: str, chosen_file: str | None
) -> tuple[list[str], list[str]]:
    """The loose files, and the archives, that may be the checkpoint."""
    patterns = (*SETTINGS, *VOCABULARY, *WEIGHTS)
    loose = [name for name in names if any(map(PurePosixPath(name).match, patterns))]
    archives = [name for name in names if name.lower().endswith(_ARCHIVES)]
    if chosen_file in archives:
        return [], [chosen_file]
    if chosen_file:
        folder = PurePosixPath(chosen_file).parent
        return [name for name in loose if PurePosixPath(name).parent == folder], []
    # An item's only archive may hold all its checkpoints.
    archives = [name for name in archives if _mentions(name, checkpoint)] or archives
    return [name for name in loose if _mentions(name, checkpoint)], archives


def _list_files(url: str) -> dict[str, Any]:
    reply = fetch_json(url)
    reply = reply if isinstance(reply, dict) else {"error": reply}
    # The archive gives both an error and an unknown item the status 200.
    if "error" in reply:
        raise HarnessError(f"{url} answered with an error: {one_line(reply['error'])[:200]}.")
    if not reply.get("files"):
        raise HarnessError(f"{url} answered without a list of files. Try again later.")
    return {file["name"]: file for file in reply["files"]}


def _unpack(archive: Path, target: Path) -> None:
    size = 0

    def checked(member: Any, folder: str) -> Any:
        nonlocal size
        size += member.size
        check_unpacked(size, archive)
        return tarfile.data_filter(member, folder)

    try:
        # zipfile drops ".." and drive letters itself; tarfile needs the filter for that.
        if archive.suffix.lower() == ".zip":
            check_zip(archive)
            shutil.unpack_archive(archive, target, "zip")
        else:
            with tarfile.open(archive) as packed:
                packed.extractall(target, filter=checked)
    except (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise HarnessError(f"Cannot unpack {archive.name}: {one_line(error)}.") from None
