"""Turn the rows of a file into documents and labels."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, repeat
from typing import Any, NamedTuple

from harness.core import limits
from harness.core.errors import HarnessError
from harness.data.formats.cells import written_list, zero_or_one
from harness.data.formats.jsonl import Row
from harness.data.formats.row_columns import RowColumns
from harness.data.formats.row_columns import one_of as one_of
from harness.data.sections import TEXT_FIELDS, Document
from harness.system.progress import log

_ID_KEYS = ("id", "celex_id")
LABEL_KEYS = ("labels", "eurovoc_concepts", "concepts", "label")
EXCLUDED_KEY, FEATURES_KEY = "excluded_labels", "ready_features"
_TEXT_KEYS: dict[str, tuple[str, ...]] = {name: (name,) for name in TEXT_FIELDS} | {
    "body": ("body", "main_body", "text")
}

COLUMNS = (
    "id",
    "title",
    "text",
    "labels",
    *_ID_KEYS[1:],
    *LABEL_KEYS[1:],
    *TEXT_FIELDS[1:],
    "main_body",
)
# With those of the EU's legal corpora, which no approach reads.
_KNOWN_KEYS = {*COLUMNS, EXCLUDED_KEY, FEATURES_KEY, "split", "uri", "type", "document_type"}
_MOST_NAMED = 10  # Unread columns, in the warnings about one file.
_CONTENT_KEYS = {key for keys in _TEXT_KEYS.values() for key in keys} - {"title"}
# Where a row has nothing but a title besides, one of these is plainly its text.
OTHER_BODY_KEYS = ("abstract", "content", "description", "summary", "full_text")
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d{1,2})?"
FEATURES = re.compile(rf"((?:\s*+\d{{1,9}}:{_NUMBER}(?!\S))*+)\s*+")
_PROSE = re.compile(r"[^\W\d] [^\W\d]|[^\x00-\x7f]")
# A soft hyphen, a zero-width space, direction marks, a word joiner and a byte-order mark.
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_BRACKETED_URI = re.compile(r"\A<(\w+://[^\s<>]+)>\Z")


@cache
def _text_keys(sections: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    """The columns that can hold each field. A corpus's own `sections` follow the title."""
    return {
        name: (name,) for name in ("title", *sections) if name not in TEXT_FIELDS[1:]
    } | _TEXT_KEYS


class Example(NamedTuple):
    """A document with its labels.

    Parameters
    ----------
    document : Document
        The text, without its labels.
    labels : tuple of str
        The ids of its labels.
    """

    document: Document
    labels: tuple[str, ...]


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


def has_ids(rows: RowColumns) -> bool:
    """Whether any row has one."""
    has_column = not rows.keys.isdisjoint(_ID_KEYS)
    return has_column and any(map(has_id, rows))


def has_id(row: Row) -> bool:
    return any(row[1].get(key) not in (None, "") for key in _ID_KEYS)


def document_id(row: Row) -> str:
    place, fields = row
    return identifier(one_of(fields, _ID_KEYS, place), "the document's 'id'", place)


def document_ids_in(rows: RowColumns) -> list[str]:
    cells = rows.column(_ID_KEYS)
    with suppress(TypeError):
        if all(ids := list(map(str.strip, cells))):
            return ids
    return list(map(identifier, cells, repeat("the document's 'id'"), rows.places))


def _other_body(keys: Collection[str], sections: Collection[str]) -> tuple[str, ...]:
    if not _CONTENT_KEYS.isdisjoint(keys):
        return ()
    others = tuple(key for key in OTHER_BODY_KEYS if key in keys and key not in sections)
    return others if len(others) == 1 else ()


def unread_keys(keys: Collection[str], sections: Collection[str]) -> list[str]:
    return sorted({*keys} - _KNOWN_KEYS - {*sections, *_other_body(keys, sections)})


def prose_length(cell: Any) -> int:
    """A code, a date or an address counts as 0."""
    return len(text) if _PROSE.search(text := str(cell or "")) else 0


def text_columns(rows: RowColumns, sections: Collection[str]) -> dict[str, list[str]]:
    """The title, the body and each section that any row has, in reading order."""
    keys = _text_keys(tuple(sections))
    bodies = {shape: _other_body(shape, sections) or keys["body"] for shape in rows.shapes}
    for shape, body in bodies.items():
        if {FEATURES_KEY, *body, *chain(*keys.values())}.isdisjoint(shape):
            raise HarnessError(
                f"{rows.place_of(shape)} has no 'title' or 'text'. Its keys: {', '.join(shape)}. "
                "Rename the column, or put 'columns: {text: NAME}' in a dataset.yaml."
            )
    columns, body_keys = {}, set(bodies.values())
    for name, own in (keys | {"body": min(body_keys, default=())}).items():
        if name == "body" and len(body_keys) > 1:
            own_keys = map(bodies.__getitem__, map(tuple, rows.fields))
            columns[name] = _texts(map(one_of, rows.fields, own_keys, rows.places), name, rows)
        elif not rows.keys.isdisjoint(own):
            columns[name] = _texts(rows.column(own), name, rows)
        elif name in ("title", "body"):
            columns[name] = [""] * len(rows)
    longest = (max(map(len, texts), default=0) for texts in columns.values())
    if sum(longest) > limits.DOCUMENT_CHARACTERS:
        for place, *texts in zip(rows.places, *columns.values(), strict=True):
            limits.check_document(sum(map(len, texts)), place)
    return columns


def _texts(cells: Iterable[Any], name: str, rows: RowColumns) -> list[str]:
    return [
        cell if type(cell) is str and cell[:1] != "[" and "\r" not in cell else _text(cell, name, p)
        for cell, p in zip(cells, rows.places, strict=True)
    ]


def ready_features(row: Row) -> str:
    if not FEATURES.fullmatch(features := str(row[1].get(FEATURES_KEY) or "")):
        raise HarnessError(f"{row[0]}: {FEATURES_KEY!r} must be of the form '5:0.2 9:1.5'.")
    return " ".join(features.split())


def _document(row: Row, id_: str, sections: Collection[str]) -> Document:
    texts = {name: own[0] for name, own in text_columns(RowColumns([row]), sections).items()}
    return Document.of_fields(id_, texts, ready_features(row))


def documents_from(rows: Iterable[Row], sections: Collection[str] = ()) -> Iterator[Document]:
    """Documents to label. One without an id gets its position, counted from 1."""
    named: set[str] = set()
    for number, row in enumerate(rows, 1):
        id_ = document_id(row) if has_id(row) else str(row[1].get("document_id") or number)
        document = _document(row, id_, sections)
        lacks_text = "body" in sections and _CONTENT_KEYS.isdisjoint(row[1]) and not document.body
        unread = unread_keys(row[1], [*sections, "document_id"])
        for key in unread:
            if lacks_text and prose_length(row[1][key]) > len(document.title):
                raise HarnessError(
                    f"{row[0]} has no 'text', and its column {key!r} is not read. In a "
                    f"dataset.yaml, put 'columns: {{text: {key}}}' or 'ignore_columns: [{key}]'."
                )
        if len(named) < _MOST_NAMED and (new := [key for key in unread if key not in named]):
            named.update(new)
            log.warning(
                "These columns are not read: %s. If one holds the text or the ids, rename it to "
                "'text' or 'id'.",
                ", ".join(new[:_MOST_NAMED]) + (" and others" if new[_MOST_NAMED:] else ""),
            )
        yield document


def label_cells(rows: RowColumns) -> list[Any]:
    for shape in filter(frozenset(LABEL_KEYS).isdisjoint, rows.shapes):
        raise HarnessError(
            f"{rows.place_of(shape)} has no 'labels'. Its keys: {', '.join(shape)}. Rename the "
            "column, or name it in a dataset.yaml: under 'columns', or under 'label_columns' if "
            "each label has a 0/1 column. A split with no labels goes under 'ignore_splits'."
        )
    return ["" if cell is None else cell for cell in rows.column(LABEL_KEYS)]


def label_cell(row: Row) -> Any:
    return label_cells(RowColumns([row]))[0]


def normal_label(label: str) -> str:
    """One spelling for labels that look alike: composed accents, plain spaces, a bare URI."""
    if label.isascii() and label.isalnum():
        return label
    visible = _INVISIBLE.sub("", unicodedata.normalize("NFC", label))
    return _BRACKETED_URI.sub(r"\1", " ".join(visible.split()))


def multi_hot_error(place: str) -> HarnessError:
    return HarnessError(
        f"{place} has its labels as a row of 0s and 1s, or of scores. List the names or ids of "
        "the document's own labels instead, or give each label a 0/1 column of its own."
    )


def checked_labels(labels: Any, place: str) -> list[str]:
    if not isinstance(labels, list):
        raise HarnessError(
            f"{place} needs 'labels' as text or a list, not {labels!s:.40}. In a spreadsheet, "
            "format the column as text."
        )
    if len(labels) > 2 and all(zero_or_one(label) is not None for label in labels):
        raise multi_hot_error(place)
    ids = [identifier(label, "a label", place) for label in labels]
    if broken := [id_ for id_ in ids if "\n" in id_]:
        raise HarnessError(
            f"{place}: the label {broken[0]!r} holds a line break. Divide labels with ';'."
        )
    return list(filter(None, map(normal_label, ids)))


def example_from(
    row: Row, labels: Iterable[str], id_: str | None = None, sections: Collection[str] = ()
) -> Example:
    document = _document(row, document_id(row) if id_ is None else id_, sections)
    return Example(document, tuple(sorted(set(labels))))
