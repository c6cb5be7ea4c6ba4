"""The file is a zip of two parts: what describes the documents, and what describes the run.

Each part is an index in JSON, and then the compressed planes that it points to. The documents'
part is the same for all runs on a data set, so a results folder can hold it once for them all.
Earlier runs have one NumPy array for each statistic instead.
"""

from __future__ import annotations

import hashlib
import io
import json
import math
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from harness.core.errors import HarnessError
from harness.core.strings import one_line
from harness.store.statistics.codes import CODES, Target, codes_to_try
from harness.store.statistics.streams import compress, decompress, entropy, from_planes, to_planes
from harness.system.files import DAMAGED_ARRAYS, atomic, digest_files

SHARED_FOLDER = "documents"
_RUN, _DOCUMENTS = "run", "documents"
_PREFIX = re.compile(r"(validation/)?[^/]+/|")
_OF_DOCUMENTS = re.compile(r"(?!metric/)(.*[/-])?(ids|gold|gold_weights|gold-counts|labels)")
_LONGEST_INDEX = 1 << 24
# No array of the most documents and gold labels that a data set may have is larger.
_MOST_CELLS = 1 << 31
_DAMAGE = (*DAMAGED_ARRAYS, TypeError, IndexError, AttributeError)


class MissingStatisticsError(HarnessError):
    """The file is not there, or the part that it shares with other runs."""


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _split(key: str) -> tuple[str, str]:
    """An evaluation's prefix, and the statistic's name."""
    found = _PREFIX.match(key)
    assert found
    return found[0], key[found.end() :]


class _Under(Mapping[str, np.ndarray]):
    """The arrays whose keys have a prefix, without it."""

    def __init__(self, arrays: Mapping[str, np.ndarray], prefix: str) -> None:
        self._arrays, self._prefix = arrays, prefix

    def __getitem__(self, name: str) -> np.ndarray:
        return self._arrays[self._prefix + name]

    def __contains__(self, name: object) -> bool:
        return f"{self._prefix}{name}" in self._arrays

    def __iter__(self) -> Iterator[str]:
        return (k.removeprefix(self._prefix) for k in self._arrays if k.startswith(self._prefix))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _smallest_code(array: np.ndarray, target: Target) -> tuple[str, list[tuple[int, list[bytes]]]]:
    """The code's name, and the length and the planes of each of its streams."""
    found = {}
    for name in codes_to_try(target.name):
        with suppress(KeyError, ValueError, IndexError):  # Not every run has what a guess needs.
            streams = [own.astype(np.int64) for own in CODES[name].encode(array, target)]
            if CODES[name].decode(streams, target).tobytes() == array.tobytes():
                found[name] = streams
    if not (found and array.dtype == bool):  # One number for each rank would take long.
        found["plain"] = CODES["plain"].encode(array, target)
    planes = {name: [(len(s), to_planes(s)) for s in streams] for name, streams in found.items()}
    return min(planes.items(), key=lambda own: sum(entropy(stream) for _, stream in own[1]))


def _packed(keys: Sequence[str], arrays: Mapping[str, np.ndarray], **about: str) -> bytes:
    body, places = bytearray(), dict[bytes, list[int]]()

    def place(plane: bytes) -> list[int]:
        if plane not in places:
            body.extend(packed := compress(plane))
            places[plane] = [len(body) - len(packed), len(body)]
        return places[plane]

    index: dict[str, list[Any]] = {}
    for key in sorted(keys):
        array, (prefix, name) = np.ascontiguousarray(arrays[key]), _split(key)
        if name == "ids":
            text = json.dumps(array.tolist(), separators=(",", ":")).encode()
            index[key] = ["text", len(text), place(text)]
            continue
        target = Target(name, array.dtype, array.shape, _Under(arrays, prefix))
        code, streams = _smallest_code(array, target)
        stored = [[count, *map(place, planes)] for count, planes in streams]
        index[key] = [code, array.dtype.name, array.shape, stored]
    head = compress(json.dumps(about | {"arrays": index}, separators=(",", ":")).encode())
    return len(head).to_bytes(4, "little") + head + body


def _write_parts(path: Path, parts: Mapping[str, bytes]) -> None:
    with atomic(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # With no date, so that bytes repeat.


def write_statistics(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Arrays hold numbers or booleans, but for those named "ids", which hold strings."""
    shared = [key for key in arrays if _OF_DOCUMENTS.fullmatch(_split(key)[1])]
    documents = _packed(shared, arrays)
    run = _packed([key for key in arrays if key not in shared], arrays, documents=_hash(documents))
    _write_parts(path, {_RUN: run, _DOCUMENTS: documents})


class _Part:
    def __init__(self, content: bytes) -> None:
        end = 4 + int.from_bytes(content[:4], "little")
        self.content, self._body = content, memoryview(content)[end:]
        self.about = json.loads(decompress(content[4:end], _LONGEST_INDEX))
        self.index: dict[str, list[Any]] = dict(self.about["arrays"])
        self._ids: dict[str, tuple[str, ...]] = {}

    @cached_property
    def hash(self) -> str:
        return _hash(self.content)

    def _plane(self, place: Sequence[int], most: int) -> bytes:
        return decompress(bytes(self._body[place[0] : place[1]]), min(most, _MOST_CELLS))

    def ids(self, key: str) -> tuple[str, ...]:
        if key not in self._ids:
            _, length, place = self.index[key]
            self._ids[key] = tuple(json.loads(self._plane(place, length)))
        return self._ids[key]

    def array(self, key: str, others: Mapping[str, np.ndarray]) -> np.ndarray:
        code, dtype, shape, stored = self.index[key]
        if np.dtype(dtype).kind not in "biuf":
            raise ValueError(f"{key} holds no numbers")
        if max(math.prod(shape), *(count for count, *_ in stored)) > _MOST_CELLS:
            raise ValueError(f"{key} is too large")
        streams = [
            from_planes([self._plane(place, count + 1) for place in places], count)
            for count, *places in stored
        ]
        prefix, name = _split(key)
        target = Target(name, np.dtype(dtype), tuple(shape), _Under(others, prefix))
        return CODES[code].decode(streams, target)


# The runs on one data set then also share its ids and counts in memory.
_documents_part = lru_cache(maxsize=16)(_Part)


@lru_cache(maxsize=16)
def _shared_part(path: Path, _state: tuple[int, ...]) -> _Part:
    """Read once for all runs that need it, and again only if its file's state changes."""
    return _documents_part(path.read_bytes())


@lru_cache(maxsize=8)
def _unpacked(part: _Part, key: str, others: Statistics) -> np.ndarray:
    """The latest few are kept, since several metrics and guesses read the same arrays."""
    array = part.array(key, others)
    array.flags.writeable = False
    return array


@lru_cache(maxsize=16)
def _ids_in_array(content: bytes) -> tuple[str, ...]:
    return tuple(np.load(io.BytesIO(content)).tolist())


def _shared_path(path: Path, name: str) -> Path:
    if not re.fullmatch(r"[0-9a-f]{16}", name):
        raise ValueError("it names no part for its documents")
    return path.absolute().parent.parent / SHARED_FOLDER / f"{name}.bin"


class Statistics(Mapping[str, np.ndarray]):
    """The arrays of a file by their keys. Each is unpacked when it is asked for."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, path: Path) -> None:
        self._path = path
        if not path.is_file():
            raise MissingStatisticsError(f"{path} is missing. Repeat its run.")
        with self._reading():
            self._archive = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
            names = self._archive.namelist()
            self._run = _Part(self._archive.read(_RUN)) if _RUN in names else None
            self._keys = dict.fromkeys(name.removesuffix(".npy") for name in names)
            if self._run:
                self._keys = dict.fromkeys([*self._documents.index, *self._run.index])

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise HarnessError(
                f"The statistics in {self._path.parent} are damaged ({one_line(error)}). "
                "Repeat the run with --force."
            ) from None

    @cached_property
    def _documents(self) -> _Part:
        assert self._run
        shared = _shared_path(self._path, name := self._run.about["documents"])
        if _DOCUMENTS in self._archive.namelist():
            part = _documents_part(self._archive.read(_DOCUMENTS))
        elif shared.is_file():
            state = shared.stat()
            part = _shared_part(shared, (state.st_ino, state.st_size, state.st_mtime_ns))
        else:
            raise MissingStatisticsError(
                f"The statistics in {self._path.parent} need {SHARED_FOLDER}/{shared.name} from "
                "the results folder that the run was copied out of. Copy that too."
            )
        if part.hash != name:
            raise ValueError("the part on their documents has changed")
        return part

    def parts(self) -> dict[str, bytes]:
        """Empty for an earlier file."""
        return {_RUN: self._run.content, _DOCUMENTS: self._documents.content} if self._run else {}

    def ids(self, key: str) -> tuple[str, ...]:
        """The strings of a key that ends in "ids"."""
        if key not in self:
            raise KeyError(key)
        with self._reading():
            if self._run:
                return self._documents.ids(key)
            return _ids_in_array(self._archive.read(f"{key}.npy"))

    def under(self, prefix: str) -> Mapping[str, np.ndarray]:
        """The arrays of one evaluation."""
        return _Under(self, prefix)

    def __getitem__(self, key: str) -> np.ndarray:
        if key not in self:
            raise KeyError(key)
        if _split(key)[1] == "ids":
            return np.array(self.ids(key), object)  # An array of strings pads each to the longest.
        with self._reading():
            if self._run:
                part = self._run if key in self._run.index else self._documents
                return _unpacked(part, key, self)
            array: np.ndarray = np.load(io.BytesIO(self._archive.read(f"{key}.npy")))
            return array

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def statistics_digest(path: Path) -> str:
    """What a record holds. The run's part has the hash of the other, wherever that one lies."""
    with zipfile.ZipFile(path) as archive:
        if _RUN in archive.namelist():
            return _hash(archive.read(_RUN))
    return digest_files([path])


def check_statistics(path: Path, recorded: str | None) -> None:
    """Raise one of DAMAGED_ARRAYS unless the file has the `recorded` digest."""
    if recorded is None:  # The earliest records have no hashes, but zip has its own.
        with zipfile.ZipFile(path) as archive:
            is_intact = not archive.testzip()
    else:
        is_intact = path.is_file() and statistics_digest(path) == recorded
    if not is_intact:
        raise ValueError(f"{path.name} is missing or has changed")
    Statistics(path)  # It checks the documents' part.


def copy_statistics(path: Path, target: Path) -> None:
    """Write a copy that needs no other file."""
    if parts := Statistics(path).parts():
        _write_parts(target, parts)
    else:
        with atomic(target) as draft:
            draft.write_bytes(path.read_bytes())


def share_documents(paths: Sequence[Path]) -> None:
    """Keep the documents' part once for all `paths`, which are every such file of one results
    folder. Parts that none of them needs are deleted. The records stay as they are.
    """
    needed = set()
    for path in paths:
        if parts := Statistics(path).parts():
            needed.add(shared := _shared_path(path, _hash(parts[_DOCUMENTS])))
            with atomic(shared) as draft:
                draft.write_bytes(parts[_DOCUMENTS])
            _write_parts(path, {_RUN: parts[_RUN]})
    for folder in {shared.parent for shared in needed}:
        for unused in set(folder.glob("*.bin")) - needed:
            unused.unlink()
