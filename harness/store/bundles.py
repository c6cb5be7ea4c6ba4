"""A bundle: one zip file with what others need to check runs, and with no text of the corpus.

It holds JSON and plain arrays only. They are read in place, and no member is ever extracted.
"""

from __future__ import annotations

import io
import json
import math
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from scipy import sparse

from harness.core.errors import HarnessError
from harness.core.limits import UNPACKED_BYTES
from harness.core.scores import Scores, sparse_scores
from harness.core.strings import one_line
from harness.data.names import SplitName
from harness.store.folders import RECORD
from harness.store.records import ChangedRecordError, Record, read_record, write_record
from harness.store.versions import FORMAT_VERSION, format_of
from harness.system.files import DAMAGED_ARRAYS, atomic, flush

ABOUT = "bundle.json"
MOST_RUNS, MOST_MEMBERS, UNPACKED_TIMES = 1000, 500_000, 50
MEMBER_BYTES, RECORD_BYTES = 1_000_000_000, 20_000_000
# A run's name becomes that of a folder.
_RUN = r"[A-Za-z0-9_-]{1,240}-[0-9a-f]{10}"
_MEMBER = re.compile(rf"{ABOUT}|{_RUN}/([\w-]+/)*([\w-]+\.(json|npy|txt|yaml))?")
_IDS = TypeAdapter(list[str])


class _Ranked(BaseModel):
    batches: int = Field(ge=1, le=MOST_MEMBERS)
    columns: int = Field(ge=1, lt=2**31)


class _Content(BaseModel):
    run: str = Field(pattern=f"^{_RUN}$")
    rankings: dict[SplitName, _Ranked]
    statistics: list[str]  # Their keys. Each one's file has its place here as its name.


class _About(BaseModel):
    format_version: int = FORMAT_VERSION
    runs: list[_Content] = Field(min_length=1, max_length=MOST_RUNS)


class Submission(NamedTuple):
    """What a bundle gets of one run."""

    record: Record
    statistics: Mapping[str, np.ndarray]
    rankings: Mapping[SplitName, tuple[Sequence[str], Iterable[Scores]]]  # With the documents' ids.
    notes: Mapping[str, str]  # Text files for people, by name.


def _holds_ids(key: str) -> bool:
    return key.rpartition("/")[2] == "ids" and "metric/" not in key


def write_bundle(file: Path, submissions: Iterable[Submission]) -> None:
    with atomic(file) as draft:
        with zipfile.ZipFile(draft, "w") as archive:
            about = _About(runs=[_write_run(archive, own) for own in submissions])
            _write(archive, ABOUT, about.model_dump_json(indent=1))
        flush(draft)


def _write(archive: zipfile.ZipFile, name: str, content: str | bytes | np.ndarray) -> None:
    """Scores hardly shrink. Left as they are, they keep a real bundle within UNPACKED_TIMES."""
    if isinstance(content, np.ndarray):
        np.save(buffer := io.BytesIO(), np.ascontiguousarray(content), allow_pickle=False)
        content = buffer.getvalue()
    method = zipfile.ZIP_STORED if name.endswith("-scores.npy") else zipfile.ZIP_DEFLATED
    member = zipfile.ZipInfo(name)  # With no date, so that the same runs give the same bytes.
    member.external_attr = 0o644 << 16
    archive.writestr(member, content, method, compresslevel=3)


def _write_run(archive: zipfile.ZipFile, submission: Submission) -> _Content:
    record, statistics, rankings, notes = submission
    with tempfile.TemporaryDirectory() as scratch:
        write_record(path := Path(scratch, RECORD), record)
        _write(archive, f"{record.run}/{RECORD}", path.read_bytes())
    for name, text in notes.items():
        _write(archive, f"{record.run}/{name}", text)
    for number, (key, array) in enumerate(statistics.items()):
        if _holds_ids(key):
            _write(archive, f"{record.run}/statistics/{number}.json", json.dumps(array.tolist()))
        else:
            _write(archive, f"{record.run}/statistics/{number}.npy", array)
    ranked = {}
    for split, (ids, batches) in rankings.items():
        _write(archive, f"{record.run}/{split}/ids.json", json.dumps(list(ids)))
        for number, scores in enumerate(map(sparse_scores, batches)):
            stem = f"{record.run}/{split}/{number}"
            _write(archive, f"{stem}-lengths.npy", np.diff(scores.indptr).astype(np.int32))
            _write(archive, f"{stem}-labels.npy", scores.indices.astype(np.int32))
            _write(archive, f"{stem}-scores.npy", scores.data)
            ranked[split] = _Ranked(batches=number + 1, columns=scores.shape[1])
    return _Content(run=record.run, rankings=ranked, statistics=list(statistics))


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except (*DAMAGED_ARRAYS, TypeError, OverflowError) as error:
        cause = one_line(error.args[0] if isinstance(error, KeyError) else error)
        if isinstance(error, ValidationError):
            problem = error.errors()[0]
            cause = one_line(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}")
        raise HarnessError(f"{file} is damaged ({cause[:200]}). Ask for it again.") from None


@dataclass(frozen=True)
class _Archive:
    file: Path
    members: zipfile.ZipFile

    def read(self, name: str, most: int = MEMBER_BYTES) -> bytes:
        if (size := self.members.getinfo(name).file_size) > most:
            raise HarnessError(f"{name} in {self.file} has over {most:,} bytes, the limit for it.")
        with self.members.open(name) as member:
            return member.read(size + 1)  # With no size, zipfile unpacks past the declared one.

    def array(self, name: str, kinds: str) -> np.ndarray:
        """np.load would ask for as much memory as a header claims."""
        stream = io.BytesIO(content := self.read(name))
        np.lib.format.read_magic(stream)
        shape, is_transposed, dtype = np.lib.format.read_array_header_1_0(stream)
        is_whole = math.prod(shape) * dtype.itemsize == len(content) - stream.tell()
        if dtype.kind not in kinds or dtype.itemsize > 8 or is_transposed or not is_whole:
            raise ValueError(f"{name} is not the array that it should be")
        array = np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape)
        return array.astype(dtype.newbyteorder("="))

    def ids(self, name: str) -> list[str]:
        return _IDS.validate_json(self.read(name))


@dataclass(frozen=True)
class Rankings:
    """A split's scores. They can be gone through many times, with one batch in memory."""

    _archive: _Archive
    _folder: str
    _batches: int
    columns: int

    @property
    def ids(self) -> list[str]:
        with _reading(self._archive.file):
            return self._archive.ids(f"{self._folder}/ids.json")

    def __iter__(self) -> Iterator[sparse.csr_array]:
        for number in range(self._batches):
            with _reading(self._archive.file):
                scores = self._batch(f"{self._folder}/{number}")
            yield scores

    def _batch(self, stem: str) -> sparse.csr_array:
        """Compiled code trusts every index."""
        lengths, labels = (
            self._archive.array(f"{stem}-{n}.npy", "i") for n in ("lengths", "labels")
        )
        values = self._archive.array(f"{stem}-scores.npy", "f")
        fits = lengths.ndim == 1 and len(lengths) and labels.shape == (lengths.sum(),)
        if not (fits and lengths.min() >= 0 and values.itemsize >= 4 and np.isfinite(values).all()):
            raise ValueError(f"{stem} holds no rankings")
        pointers = np.concatenate([[0], lengths.cumsum()])
        scores = sparse.csr_array((values, labels, pointers), (len(lengths), self.columns))
        scores.check_format()
        scores.sort_indices()
        if not scores.has_canonical_format:
            raise ValueError(f"{stem} ranks a label twice")
        return scores


class BundledRun:
    """One run of an open bundle. Nothing in it has been checked but its form."""

    def __init__(self, archive: _Archive, content: _Content) -> None:
        self._archive, self._name = archive, content.run
        self._places = {key: place for place, key in enumerate(content.statistics)}
        self.rankings = {
            split: Rankings(archive, f"{content.run}/{split}", own.batches, own.columns)
            for split, own in content.rankings.items()
        }

    def read_record(self) -> Record:
        name, file = f"{self._name}/{RECORD}", self._archive.file
        with tempfile.TemporaryDirectory() as scratch, _reading(file):
            (path := Path(scratch, RECORD)).write_bytes(self._archive.read(name, RECORD_BYTES))
            try:
                record = read_record(path)
            except ChangedRecordError:
                raise HarnessError(f"{name} in {file} has changed since it was bundled.") from None
            except HarnessError as error:
                message = one_line(error).replace(str(path), f"{name} in {file}")
                raise HarnessError(message[:600]) from None
            if record.run != self._name:
                raise ValueError(f"{name} is of another run")
        return record

    def statistic(self, key: str) -> np.ndarray | None:
        """None if the run has none with this key."""
        if key not in self._places:
            return None
        stem = f"{self._name}/statistics/{self._places[key]}"
        with _reading(self._archive.file):
            if _holds_ids(key):
                return np.array(self._archive.ids(f"{stem}.json"), object)
            return self._archive.array(f"{stem}.npy", "biuf")


@contextmanager
def open_bundle(file: Path) -> Iterator[list[BundledRun]]:
    if not file.is_file():
        raise HarnessError(f"There is no file {file}.")
    with file.open("rb") as stream:
        with _reading(file):
            archive = _Archive(file, zipfile.ZipFile(stream))
            _check_members(archive)
            stored: Any = json.loads(archive.read(ABOUT, RECORD_BYTES))
            format_of(stored, file)
            about = _About.model_validate(stored)
        yield [BundledRun(archive, content) for content in about.runs]


def _check_members(archive: _Archive) -> None:
    file, members = archive.file, archive.members.infolist()
    if ABOUT not in (names := {member.filename for member in members}):
        raise HarnessError(f"{file} was not made by `harness submit`: it has no {ABOUT}.")
    size = sum(member.file_size for member in members)
    if size > max(UNPACKED_BYTES, UNPACKED_TIMES * file.stat().st_size):
        raise HarnessError(f"{file} unpacks to over {UNPACKED_TIMES} times its size, the limit.")
    if len(members) > MOST_MEMBERS:
        raise HarnessError(f"{file} holds over {MOST_MEMBERS:,} files, the limit for a bundle.")
    if len(names) < len(members):
        raise ValueError("it has two files of one name")
    for member in members:
        # zipfile puts no bound on what the other methods unpack at once.
        is_plain = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if not (is_plain and _MEMBER.fullmatch(member.filename)):
            raise ValueError(f"no bundle has a file like {member.filename!r:.80}")
