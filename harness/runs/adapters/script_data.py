"""The files that a script reads, and the predictions that it writes."""

from __future__ import annotations

import hashlib
import json
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from harness.core.documents import Document, Split
from harness.core.errors import HarnessError
from harness.core.labels import LabelSpace
from harness.core.scores import scores_from_entries
from harness.evaluation.outside.columns import LabelColumns
from harness.evaluation.predictions import read_predictions


def write_lines(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{json.dumps(row)}\n" for row in rows)


def _content(document: Document) -> dict[str, str]:
    ready = {"features": features} if (features := document.features) else {}
    return {"title": document.title, "text": document.text} | ready


def document_rows(documents: Iterable[Document]) -> Iterator[dict[str, Any]]:
    """They are numbered, since a corpus's own ids can give labels away, as "sport/12" does."""
    return ({"id": str(n)} | _content(document) for n, document in enumerate(documents, 1))


def labelled_rows(split: Split, labels: LabelSpace) -> Iterator[dict[str, Any]]:
    for row, fields in enumerate(document_rows(split.documents)):
        yield fields | {"labels": labels.ids_at(split.columns_of(row))}


def label_rows(labels: LabelSpace) -> Iterator[dict[str, Any]]:
    for term in labels.terms:
        yield {"id": term.id, "name": term.name, "alternative_names": term.alternative_names}


def blind_order(documents: Sequence[Document]) -> list[int]:
    """The rows in an order that only their content decides. A corpus may be sorted by label."""
    keys = [hashlib.sha256(ascii(_content(document)).encode()).digest() for document in documents]
    return sorted(range(len(documents)), key=keys.__getitem__)


def read_scores(path: Path, order: Sequence[int], labels: LabelSpace) -> sparse.csr_array:
    """The scores in the batch's own order. `order` has the row of each numbered document."""
    waiting = {str(number): row for number, row in enumerate(order, 1)}
    rows, sizes, entries, values = array("i"), array("i"), array("i"), array("d")
    spellings: dict[str, int] = {}
    for place, (id_, predicted, given_scores, _) in read_predictions(path):
        if id_ not in waiting:
            raise HarnessError(f"{place}: the document {id_!r} is repeated, or was not asked for.")
        rows.append(waiting.pop(id_))
        sizes.append(len(predicted))
        entries.extend(spellings.setdefault(label, len(spellings)) for label in predicted)
        values.extend(given_scores)
    if waiting:
        line = json.dumps({"id": next(iter(waiting)), "labels": []})
        raise HarnessError(
            f"{path} lacks {len(waiting):,} of the {len(order):,} documents. One that gets no "
            f"label needs a line too, such as {line}."
        )
    columns = LabelColumns(labels).of(written := list(spellings))
    if len(outside := np.flatnonzero(columns >= len(labels))):
        raise HarnessError(
            f"{path} has {len(outside):,} unknown labels, such as {written[outside[0]]!r}. Give "
            "each label by its id in labels.jsonl."
        )
    scores = scores_from_entries(
        np.repeat(rows, sizes),
        columns[np.asarray(entries)],
        np.asarray(values),
        (len(order), len(labels)),
    )
    if scores.nnz < len(entries):
        raise HarnessError(f"{path} gives a document one label twice, in two spellings.")
    return scores
