"""Keep parsed corpora as Arrow files, keyed by the bytes that they came from."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

from filelock import FileLock

from harness.core.documents import Document
from harness.core.errors import HarnessError
from harness.data.corpus import Corpus
from harness.data.formats.rows import Example
from harness.data.names import SPLITS
from harness.system.files import atomic, digest, digest_files, read_json, remove, write_json
from harness.system.locations import cache_folder
from harness.system.progress import log

_LAYOUT = "v4"
_EXTRAS = "extras.json"


def cached_corpus(
    files: Sequence[Path], read: Callable[[], Corpus], reader: type | None = None
) -> Corpus:
    """With a `reader`, an edit of that class's module makes a new entry."""
    source = [Path(inspect.getfile(reader))] if reader else []
    key = digest_files([*files, *source])
    key = digest([key, reader.__qualname__]) if reader else key
    entry = cache_folder() / "corpora" / f"{_LAYOUT}-{key}"
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_suffix(".lock")):
        if entry.is_dir():
            try:
                return _load(entry)
            except (OSError, ValueError, KeyError, TypeError, HarnessError) as error:
                log.warning("The cached copy of %s is damaged (%s). Reading anew.", files[0], error)
                remove(entry)
        corpus = read()
        with atomic(entry) as draft:
            _save(corpus, draft)
        return corpus


def _save(corpus: Corpus, folder: Path) -> None:
    import datasets

    datasets.disable_progress_bars()
    for split, examples in corpus.splits.items():
        if not examples:
            continue
        columns = {
            "id": [document.id for document, _ in examples],
            "names": [list(document.fields) for document, _ in examples],
            "texts": [list(document.fields.values()) for document, _ in examples],
            "features": [document.features for document, _ in examples],
            "labels": [list(labels) for _, labels in examples],
        }
        datasets.Dataset.from_dict(columns).save_to_disk(str(folder / split))
    dates = {id_: day.isoformat() for id_, day in corpus.dates.items()}
    excluded = {id_: list(labels) for id_, labels in corpus.excluded.items()}
    attributes = {name: dict(values) for name, values in corpus.attributes.items()}
    write_json(folder / _EXTRAS, [dict(corpus.label_names), dates, excluded, attributes])
    (folder / "fingerprint").write_text(_checksum(corpus))


def _checksum(corpus: Corpus) -> str:
    return corpus.fingerprint + (digest(dict(corpus.label_names)) if corpus.label_names else "")


def _load(folder: Path) -> Corpus:
    import datasets

    splits = {}
    for split in (split for split in SPLITS if (folder / split).exists()):
        columns = datasets.Dataset.load_from_disk(str(folder / split)).to_dict()
        fields = map(dict, map(zip, columns["names"], columns["texts"]))
        documents = map(Document.of_fields, columns["id"], fields, columns["features"])
        splits[split] = list(map(Example, documents, map(tuple, columns["labels"])))
    names, written_dates, excluded, attributes = read_json(folder / _EXTRAS)
    dates = {id_: date.fromisoformat(day) for id_, day in written_dates.items()}
    corpus = Corpus(splits, names, dates, excluded, attributes)
    if _checksum(corpus) != (folder / "fingerprint").read_text():
        raise ValueError("its fingerprint changed")
    return corpus
