"""Fetch one checkpoint from an Internet Archive item."""

from __future__ import annotations

import os
import re
import shutil
import tarfile
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

import requests
from filelock import FileLock

from harness.backbones.checkpoint import SETTINGS, VOCABULARY, WEIGHTS, checkpoint_files
from harness.core.errors import HarnessError
from harness.core.limits import check_unpacked, check_zip
from harness.system.downloads import TIMEOUT_SECONDS, describe_failure, download, require_online
from harness.system.files import atomic, remove
from harness.system.locations import cache_folder

URL = "https://archive.org"
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")


def fetch_checkpoint(item: str, checkpoint: str) -> Path:
    """The checkpoint's folder. The item may hold it as loose files or inside an archive."""
    folder = cache_folder() / "backbones" / item / checkpoint
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{checkpoint}.lock")):
        if not folder.is_dir():
            downloads = folder.with_name(f".{checkpoint}-downloads")
            with atomic(folder) as draft, atomic(downloads / "unpacked") as unpacked:
                _fetch(item, checkpoint, downloads, unpacked)
                _locate(unpacked, item, checkpoint).rename(draft)
                unpacked.mkdir(exist_ok=True)
            remove(downloads)
    return folder


def _names(path: str, checkpoint: str) -> bool:
    """Whether a path names the checkpoint, with either dashes or underscores."""
    pattern = "[-_]".join(map(re.escape, checkpoint.split("-")))
    return re.search(rf"(?<![a-z0-9]){pattern}(?![a-z0-9])", path.lower()) is not None


def _fetch(item: str, checkpoint: str, downloads: Path, unpacked: Path) -> None:
    base = (os.environ.get("HARNESS_ARCHIVE_URL") or URL).rstrip("/")
    files = _list_files(f"{base}/metadata/{item}")

    def get(name: str) -> Path:
        sha1 = files[name].get("sha1")
        url, target = f"{base}/download/{item}/{quote(name)}", downloads / PurePosixPath(name).name
        return download(url, target, f"sha1:{sha1}" if sha1 else None)

    named = [name for name in files if _names(name, checkpoint)]
    wanted = (*SETTINGS, *VOCABULARY, *WEIGHTS)
    loose = [name for name in named if any(map(PurePosixPath(name).match, wanted))]
    archives = [name for name in files if name.lower().endswith(_ARCHIVES)]
    # An item's only archive may hold all its checkpoints.
    archives = [name for name in archives if name in named] or archives
    if len({PurePosixPath(name).parent for name in loose}) == 1:
        (unpacked / checkpoint).mkdir(parents=True)
        for path in [get(name) for name in loose]:
            path.rename(unpacked / checkpoint / path.name)
    elif len(archives) == 1:
        archive = get(archives[0])
        _unpack(archive, unpacked / archive.name)
    else:
        listing = ", ".join(files) or "nothing"
        raise HarnessError(f"Cannot tell which file is {checkpoint}. {item} holds: {listing}.")


def _list_files(url: str) -> dict[str, Any]:
    require_online(url)
    try:
        response = requests.get(url, timeout=TIMEOUT_SECONDS)
        response.raise_for_status()
        return {file["name"]: file for file in response.json().get("files", [])}
    except requests.RequestException as error:
        raise HarnessError(f"Could not list {url}: {describe_failure(error)}.") from None


def _unpack(archive: Path, target: Path) -> None:
    size = 0

    def checked(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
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
            shutil.unpack_archive(archive, target, "tar", filter=checked)
    except (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise HarnessError(f"Cannot unpack {archive.name}: {error}.") from None


def _locate(unpacked: Path, item: str, checkpoint: str) -> Path:
    found = [
        config.parent
        for config in unpacked.rglob("config.json")
        if _names(config.parent.relative_to(unpacked).as_posix(), checkpoint)
    ]
    if len(found) != 1:
        raise HarnessError(f"{item} holds {len(found)} checkpoint folders named {checkpoint}.")
    checkpoint_files(found[0])
    return found[0]
