"""Keep parsed corpora as Arrow columns, keyed by the bytes that they came from."""

from __future__ import annotations

import inspect
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
from filelock import FileLock

from harness.core.document_table import DocumentColumns, DocumentTable
from harness.core.errors import HarnessError
from harness.data.corpus import Corpus
from harness.data.examples import Examples
from harness.data.label_lists import LabelLists
from harness.data.names import SPLITS
from harness.system.files import atomic, digest, digest_files, remove
from harness.system.locations import cache_folder
from harness.system.progress import log

LAYOUT = "v5"
# An entry is a zip archive, which checks each member's CRC as it is read.
DAMAGED_ENTRY = (
    *(OSError, EOFError, ValueError, KeyError, TypeError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error, HarnessError),
)
_ABOUT = "corpus.json"


def cached_corpus(
    files: Sequence[Path], read: Callable[[], Corpus], reader: type | None = None
) -> Corpus:
    """With a `reader`, an edit of that class's module makes a new entry."""
    source = [Path(inspect.getfile(reader))] if reader else []
    key = digest_files([*files, *source])
    key = digest([key, reader.__qualname__]) if reader else key
    entry = cache_folder() / "corpora" / f"{LAYOUT}-{key}"
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_suffix(".lock")):
        if entry.exists():
            try:
                with zipfile.ZipFile(entry) as archive:
                    return read_corpus(archive)
            except DAMAGED_ENTRY as error:
                warn_of_damage(files[0], error)
                remove(entry)
        corpus = read()
        with atomic(entry) as draft, zipfile.ZipFile(draft, "w") as archive:
            write_corpus(corpus, archive)
        return corpus


def warn_of_damage(source: str | Path, error: Exception) -> None:
    log.warning("The cached copy of %s is damaged (%s). Reading anew.", source, error)


def write_corpus(corpus: Corpus, archive: zipfile.ZipFile) -> None:
    layouts = {}
    for split, examples in corpus.tables.items():
        documents, labels = examples.documents, examples.labels
        rows = {
            "id": documents.ids,
            "layout": pa.array(documents.source.layout_numbers),
            "features": documents.feature_texts,
            "labels": pa.LargeListArray.from_arrays(labels.starts, labels.codes),
        }
        _write_columns(archive, split, rows)
        _write_columns(archive, f"{split}-texts", documents.source.texts)
        _write_columns(archive, f"{split}-labels", {"names": labels.names})
        layouts[split] = documents.source.layouts
    about = {
        "fingerprint": corpus.fingerprint,
        "layouts": layouts,
        "label_names": dict(corpus.label_names),
        "dates": {id_: day.isoformat() for id_, day in corpus.dates.items()},
        "excluded": {id_: list(labels) for id_, labels in corpus.excluded.items()},
        "attributes": {name: dict(values) for name, values in corpus.attributes.items()},
    }
    archive.writestr(_ABOUT, json.dumps(about))


def read_corpus(archive: zipfile.ZipFile) -> Corpus:
    about, splits = json.loads(archive.read(_ABOUT)), {}
    for split in SPLITS:
        ids, numbers, features, lists = _read_columns(archive, split).values()
        texts = _read_columns(archive, f"{split}-texts")
        layouts = list(map(tuple, about["layouts"][split]))
        source = DocumentColumns(ids, texts, layouts, numbers.to_numpy(), features)
        starts = lists.offsets.to_numpy() if len(lists) else np.zeros(1, np.int64)
        names = _read_columns(archive, f"{split}-labels")["names"]
        labels = LabelLists(names, lists.values.to_numpy(), starts)
        splits[split] = Examples(DocumentTable(source), labels)
    dates = {id_: date.fromisoformat(day) for id_, day in about["dates"].items()}
    corpus = Corpus(splits, about["label_names"], dates, about["excluded"], about["attributes"])
    vars(corpus)["fingerprint"] = about["fingerprint"]
    return corpus


def _write_columns(archive: zipfile.ZipFile, name: str, columns: Mapping[str, pa.Array]) -> None:
    batch = pa.record_batch(dict(columns))
    with (
        archive.open(f"{name}.arrow", "w", force_zip64=True) as member,
        pa.ipc.new_stream(member, batch.schema) as stream,
    ):
        stream.write_batch(batch)


def _read_columns(archive: zipfile.ZipFile, name: str) -> dict[str, pa.Array]:
    batch = pa.ipc.open_stream(archive.read(f"{name}.arrow")).read_next_batch()
    return dict(zip(batch.schema.names, batch.columns, strict=True))
