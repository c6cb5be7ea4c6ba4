"""Keep a user's parsed corpus until anything changes that its reading depends on.

Each path has one entry, which the next reading replaces. Only its owner can open it.
"""

from __future__ import annotations

import json
import logging
import os
import sys
import threading
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import eurovoc
from eurovoc import SKOS_FORMATS, Thesaurus
from harness.core.vocabulary import Vocabulary
from harness.data.corpus import Corpus
from harness.data.corpus_cache import (
    DAMAGED_ENTRY,
    LAYOUT,
    read_corpus,
    warn_of_damage,
    write_corpus,
)
from harness.data.description import DatasetSettings
from harness.data.formats.registry import all_formats
from harness.data.formats.tables import plain_suffix
from harness.data.names import LabelSpaceName, SplitName
from harness.metrics.frequency import Propensity
from harness.system.files import atomic, digest, digest_files
from harness.system.locations import cache_folder
from harness.system.progress import log

_PART, _SOURCE, _READING = "own-corpora", "source.json", "reading.json"
# With those of the formats, the endings of all files that a built-in reader may open.
_OTHER_SUFFIXES = {".npz", ".key", *SKOS_FORMATS}
# Any larger file but a split's is known by its size and times. It may be huge, and never be read.
_LARGEST_HASHED = 20_000_000


class Reading(NamedTuple):
    """What a user's files come to."""

    corpus: Corpus
    vocabulary: Vocabulary | None  # That which they bring, where dataset.yaml names none.
    label_space: LabelSpaceName
    propensity: Propensity
    copies_left_out: int
    built_in: dict[str, Any]  # The properties of the built-in data set that it is a copy of.


def cached_reading(
    source: Path,
    folder: Path,
    files: Mapping[SplitName, Path],
    settings: DatasetSettings,
    thesaurus: Thesaurus | None,
    read: Callable[[], Reading],
) -> Reading:
    """The result of `read`, with the messages that it gave."""
    if not settings.cache or (key := _key(folder, files, settings, thesaurus)) is None:
        with suppress(OSError):
            _entry(source).unlink()
        return read()
    try:
        with zipfile.ZipFile(_entry(source)) as archive:
            if json.loads(archive.read(_SOURCE))["key"] == key:
                return _load(archive)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        pass
    except DAMAGED_ENTRY as error:
        warn_of_damage(source, error)
    with _recorded_messages() as messages:
        reading = read()
    if _key(folder, files, settings, thesaurus) == key:  # Nothing was changed meanwhile.
        try:
            _save(reading, messages, source, key)
        except OSError as error:
            log.info("%s is not cached: %s.", source, error.strerror or error)
    return reading


def _entry(source: Path) -> Path:
    user = os.getuid() if os.name == "posix" else 0
    return cache_folder() / _PART / f"{LAYOUT}-{digest([user, str(source.resolve())])}"


def _key(
    folder: Path,
    files: Mapping[SplitName, Path],
    settings: DatasetSettings,
    thesaurus: Thesaurus | None,
) -> str | None:
    """None where there is no telling what the reading depends on."""
    suffixes, own_suffixes = set(_OTHER_SUFFIXES), set(map(plain_suffix, files.values()))
    for name, format_ in all_formats(quietly=True).items():
        if type(format_).__module__.startswith("harness."):
            suffixes.update(format_.suffixes)
        elif name == settings.format or own_suffixes.intersection(format_.suffixes):
            return None  # A plugin may read any other file.
    if not all(path.is_file() or path.is_dir() for path in files.values()):
        return None  # A pipe can be read only once.
    places = {folder, *(path if path.is_dir() else path.parent for path in files.values())}
    try:
        found = (path for place in places for path in place.iterdir())
        beside = {path for path in found if plain_suffix(path) in suffixes and path.is_file()}
        contents = {str(path): _state(path) for path in beside.difference(files.values())}
        contents |= {str(path): digest_files([path]) for path in files.values() if path.is_file()}
    except OSError:
        return None
    return digest(
        {
            "code": _code_digest(),
            "folder": [str(folder), str(folder.resolve())],  # Messages and constants go by these.
            "splits": {split: str(path) for split, path in files.items()},
            "contents": contents,
            "settings": [settings.model_dump_json(), settings.model_dump_json(exclude_unset=True)],
            "labels": thesaurus and _spellings(thesaurus),
        }
    )


def _state(path: Path) -> Any:
    status = path.stat()
    with suppress(PermissionError):
        if status.st_size <= _LARGEST_HASHED:
            return digest_files([path])
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _spellings(thesaurus: Thesaurus) -> list[Any]:
    """All that decides which concept a label names."""
    deprecated = sorted(thesaurus.deprecated)
    return [thesaurus.fingerprint, thesaurus.id_of_uri, thesaurus.shared_notations, deprecated]


@cache
def _code_digest() -> str:
    package = Path(__file__).parents[1]
    folders = (package / "data", package / "core", Path(eurovoc.__file__).parent)
    sources = sorted(path for folder in folders for path in folder.rglob("*.py"))
    libraries = list(map(metadata.version, ("pyarrow", "openpyxl", "rdflib")))
    return digest([digest_files(sources), sys.version, libraries])


@contextmanager
def _recorded_messages() -> Iterator[list[tuple[int, str]]]:
    """Also those that are not shown now, since a later command may show them."""
    messages, thread = [], threading.get_ident()
    level, shown = log.level, log.getEffectiveLevel()

    def record(entry: logging.LogRecord) -> bool:
        if entry.thread == thread:
            messages.append((entry.levelno, entry.getMessage()))
        return entry.levelno >= shown

    log.addFilter(record)
    log.setLevel(min(shown, logging.INFO))
    try:
        yield messages
    finally:
        log.setLevel(level)
        log.removeFilter(record)


def _save(reading: Reading, messages: list[tuple[int, str]], source: Path, key: str) -> None:
    about = {
        "messages": messages,
        "vocabulary": reading.vocabulary and reading.vocabulary.arguments(),
        "label_space": reading.label_space,
        "propensity": reading.propensity.model_dump(),
        "copies_left_out": reading.copies_left_out,
        "built_in": reading.built_in,
    }
    with atomic(entry := _entry(source)) as draft:
        draft.touch(0o600)
        with zipfile.ZipFile(draft, "w") as archive:
            archive.writestr(_SOURCE, json.dumps({"path": str(source.resolve()), "key": key}))
            archive.writestr(_READING, json.dumps(about))
            write_corpus(reading.corpus, archive)
    _forget_deleted(entry.parent)


def _forget_deleted(entries: Path) -> None:
    """A corpus that its owner has deleted does not live on here."""
    for entry in entries.glob(f"{LAYOUT}-*"):
        with suppress(*DAMAGED_ENTRY):
            with zipfile.ZipFile(entry) as archive:
                source = Path(json.loads(archive.read(_SOURCE))["path"])
            if not source.exists():
                entry.unlink()


def _load(archive: zipfile.ZipFile) -> Reading:
    about = json.loads(archive.read(_READING))
    reading = Reading(
        read_corpus(archive),
        about["vocabulary"] and Vocabulary(*about["vocabulary"]),
        about["label_space"],
        Propensity(**about["propensity"]),
        about["copies_left_out"],
        about["built_in"],
    )
    for level, message in about["messages"]:
        log.log(level, "%s", message)
    return reading
