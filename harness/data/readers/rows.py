"""Turn the rows of a file into documents and labels."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from harness.core.documents import TEXT_FIELDS, Document, TextField
from harness.core.errors import HarnessError
from harness.core.limits import check_document
from harness.data.readers.cells import written_list
from harness.data.readers.jsonl import Row
from harness.system.progress import log

_ID_KEYS = ("id", "celex_id")
_LABEL_KEYS = ("labels", "eurovoc_concepts", "concepts", "label")
_TEXT_KEYS: dict[TextField, tuple[str, ...]] = {name: (name,) for name in TEXT_FIELDS} | {
    "body": ("body", "main_body", "text")
}

COLUMNS = (
    "id",
    "title",
    "text",
    "labels",
    *_ID_KEYS[1:],
    *_LABEL_KEYS[1:],
    *TEXT_FIELDS[1:],
    "main_body",
)
# With EURLEX57K's own, which no approach reads.
_KNOWN_KEYS = {*COLUMNS, "split", "uri", "type", "document_type"}


@cache
def _warn_of_unread(key: str) -> None:
    log.warning("The column %r is not read. Text belongs under 'title' and 'text'.", key)


class Example(NamedTuple):
    document: Document
    labels: tuple[str, ...]


def one_of(fields: Mapping[str, Any], keys: tuple[str, ...], place: str) -> Any:
    given = [key for key in keys if fields.get(key) is not None]
    given = [key for key in given if fields[key] != ""] or given[:1]
    if any(fields[key] != fields[given[0]] for key in given[1:]):
        raise HarnessError(f"{place} has both {given[0]!r} and {given[1]!r}. Keep one.")
    return fields[given[0]] if given else None


def _text(value: Any, key: str, place: str) -> str:
    if isinstance(value, str) and re.match(r"""\[\s*['"\]]""", value):
        value = items if (items := written_list(value)) is not None else value
    parts = value if isinstance(value, list) else ["" if value is None else value]
    if not all(isinstance(part, str) for part in parts):
        raise HarnessError(f"{place}: {key!r} must be text or a list of texts, not {value!s:.40}.")
    return re.sub(r"\r\n?", "\n", "\n".join(parts))


def identifier(value: Any, what: str, place: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise HarnessError(f"{place}: {what} must be text or a whole number, not {value!r}.")
    return value.strip()


def has_id(row: Row) -> bool:
    return any(row[1].get(key) not in (None, "") for key in _ID_KEYS)


def document_id(row: Row) -> str:
    place, fields = row
    return identifier(one_of(fields, _ID_KEYS, place), "the document's 'id'", place)


def _document(row: Row, id_: str) -> Document:
    place, fields = row
    values = {name: one_of(fields, keys, place) for name, keys in _TEXT_KEYS.items()}
    if all(fields.keys().isdisjoint(keys) for keys in _TEXT_KEYS.values()):
        raise HarnessError(f"{place} has no 'title' or 'text'. Its keys: {', '.join(fields)}.")
    for key in fields.keys() - _KNOWN_KEYS:
        _warn_of_unread(key)
    texts = {str(name): _text(value, name, place) for name, value in values.items()}
    check_document(sum(map(len, texts.values())), place)
    return Document(id_, **texts)


def documents_from(rows: Iterable[Row]) -> Iterator[Document]:
    """Documents to label. One without an id gets its position, counted from 1."""
    for number, row in enumerate(rows, 1):
        yield _document(row, document_id(row) if has_id(row) else str(number))


def label_cell(row: Row) -> Any:
    place, fields = row
    if fields.keys().isdisjoint(_LABEL_KEYS):
        raise HarnessError(
            f"{place} has no 'labels'. Its keys: {', '.join(fields)}. Rename the column, or name "
            "it under 'columns' in a dataset.yaml."
        )
    return "" if (cell := one_of(fields, _LABEL_KEYS, place)) is None else cell


def example_from(row: Row, labels: Any, id_: str | None = None) -> Example:
    place = row[0]
    if not isinstance(labels, list):
        raise HarnessError(
            f"{place} needs 'labels' as text or a list, not {labels!s:.40}. In a spreadsheet, "
            "format the column as text."
        )
    ids = {identifier(label, "a label", place) for label in labels}
    if broken := [id_ for id_ in ids if "\n" in id_]:
        raise HarnessError(
            f"{place}: the label {broken[0]!r} holds a line break. Divide labels with ';'."
        )
    if len(labels) > 2 and ids <= {"0", "1"}:
        raise HarnessError(f"{place} has its labels as a row of 0s and 1s. List their ids instead.")
    return Example(_document(row, document_id(row) if id_ is None else id_), tuple(sorted(ids)))
