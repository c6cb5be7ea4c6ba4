"""Go through the files of a tar archive."""

from __future__ import annotations

import tarfile
from collections.abc import Iterator
from io import BufferedReader, RawIOBase
from pathlib import Path, PurePosixPath
from typing import IO, Any

from harness.core.errors import HarnessError
from harness.core.limits import check_unpacked
from harness.data.formats.jsonl import DAMAGED_FILE

_DAMAGED_ARCHIVE = (*DAMAGED_FILE, tarfile.TarError)


def _damaged(path: Path, error: Exception) -> HarnessError:
    return HarnessError(
        f"Cannot read {path}: {error}. If it is cut short, delete it and try again."
    )


class _Member(RawIOBase):
    """One file of an archive. Damage also shows while the caller reads it."""

    def __init__(self, stream: IO[bytes], archive: Path) -> None:
        self._stream, self._archive = stream, archive

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            content = self._stream.read(len(buffer))
        except _DAMAGED_ARCHIVE as error:
            raise _damaged(self._archive, error) from None
        buffer[: len(content)] = content
        return len(content)


def tar_files(path: Path) -> Iterator[tuple[PurePosixPath, IO[bytes]]]:
    """As a stream, since jumping about in a packed archive unpacks it again and again."""
    try:
        with tarfile.open(path, "r|*") as archive:
            for member in archive:
                check_unpacked(member.offset_data + member.size, path)
                if member.isfile() and (stream := archive.extractfile(member)):
                    yield PurePosixPath(member.name), BufferedReader(_Member(stream, path))
    except _DAMAGED_ARCHIVE as error:
        raise _damaged(path, error) from None
