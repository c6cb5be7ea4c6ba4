"""The hash of a corpus's content. Stored records hold it, so its bytes must never change.

A document's parts are its split's name, its id, each of `TEXT_FIELDS`, its sorted labels, and then
any other sections, features, date and excluded labels, each behind a mark. What is hashed for it is
`f"{[len(part) for part in parts]}{''.join(parts)}"`.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.core.document_table import DocumentTable, Layout, document_ids
from harness.core.text_arrays import (
    TEXT,
    all_bytes,
    any_text,
    byte_offsets,
    empty_texts,
    is_filled,
    joined,
    spans_of_size,
    text_array,
)
from harness.data.examples import Examples
from harness.data.names import SplitName
from harness.data.sections import TEXT_FIELDS

_BYTES_AT_ONCE = 8_000_000


def content_hash(
    splits: Mapping[SplitName, Examples],
    dates: Mapping[str, date],
    excluded: Mapping[str, Sequence[str]],
) -> str:
    content = hashlib.sha256()
    for name, examples in splits.items():
        label_lengths = _lengths(examples.labels.names)
        label_bytes = examples.labels.sums(np.diff(byte_offsets(examples.labels.names)))
        sizes = 100 + label_bytes + examples.documents.text_bytes
        for span in spans_of_size(sizes, _BYTES_AT_ONCE):
            part = examples.take(np.arange(span.start, span.stop))
            documents, labels = part.documents, part.labels
            first = [documents.ids, *map(documents.field, TEXT_FIELDS)]
            last = _last_parts(documents, dates, excluded)
            lengths = [
                *(_lengths(texts) if any_text(texts) else ", 0" for texts in first),
                labels.joined(label_lengths),
                *(own for own, _ in last),
            ]
            texts = [*filter(any_text, first), labels.joined(labels.names), *(t for _, t in last)]
            content.update(all_bytes(joined([f"[{len(name)}", *lengths, f"]{name}", *texts])))
    return content.hexdigest()[:16]


def _lengths(texts: pa.Array) -> pa.Array:
    """Each as the next item of a printed list, and "" for a null."""
    numbers = pc.utf8_length(texts).cast(TEXT)
    return pc.binary_replace_slice(numbers, 0, 0, ", ").fill_null("")


def _marked(mark: str, texts: pa.Array) -> pa.Array:
    """Null where the text is empty."""
    return pc.if_else(is_filled(texts), joined([mark, texts]), pa.scalar(None, TEXT))


def _last_parts(
    documents: DocumentTable, dates: Mapping[str, date], excluded: Mapping[str, Sequence[str]]
) -> list[tuple[pa.Array, pa.Array]]:
    """The lengths and the texts of the parts after the labels."""

    def sections(part: DocumentTable, layout: Layout) -> list[pa.Array]:
        marked = (_marked(f"\3{n}\3", part.field(n)) for n in layout if n not in TEXT_FIELDS)
        return [empty_texts(len(part)), *marked]

    def section_lengths(part: DocumentTable, layout: Layout) -> pa.Array:
        nothing, *own = sections(part, layout)
        return joined([nothing, *map(_lengths, own)])

    parts = []
    if documents.source.texts.keys() - TEXT_FIELDS:
        texts = documents.by_layout(lambda part, layout: joined(sections(part, layout)))
        parts.append((documents.by_layout(section_lengths), texts))
    if any_text(features := documents.feature_texts):
        parts.append((_lengths(marked := _marked("\0", features)), marked))
    ids = document_ids(documents) if dates or excluded else []
    if dates:
        parts.append((_lengths(marked := text_array([f"\1{dates[id_]}" for id_ in ids])), marked))
    if excluded:
        lists = [[f"\2{label}" for label in sorted(excluded.get(id_, ()))] for id_ in ids]
        lengths = ["".join(f", {len(label)}" for label in own) for own in lists]
        parts.append((text_array(lengths), text_array(list(map("".join, lists)))))
    return parts
