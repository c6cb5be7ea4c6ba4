"""Stop at a column of text that no approach would see."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import pyarrow.compute as pc

from harness.core.document_table import DocumentTable, joined_texts
from harness.core.errors import HarnessError
from harness.core.text_arrays import any_text
from harness.data.attributes import ATTRIBUTE_KEYS
from harness.data.formats.row_columns import RowColumns
from harness.data.formats.rows import prose_length, unread_keys
from harness.system.progress import log

# Names of authors and places are shorter than this on average, and a small part of the text.
_LONG_CELL, _LARGE_SHARE = 100, 0.5


def check_unread_columns(
    rows: RowColumns, documents: DocumentTable, sections: Sequence[str]
) -> None:
    """Such a column is not simply read, since it may give the labels away."""
    keys = {shape: unread_keys(shape, sections) for shape in rows.shapes}
    if not any(keys.values()):
        return
    lengths = Counter[str]()
    for fields in rows.fields:
        for key in keys[tuple(fields)]:
            lengths[key] += prose_length(fields[key])
    unread = [key for key, _ in lengths.most_common() if key not in ATTRIBUTE_KEYS]
    total = lengths.total() + pc.sum(pc.utf8_length(joined_texts(documents))).as_py()
    for key in unread:
        if lengths[key] > min(_LONG_CELL * len(rows), _LARGE_SHARE * total):
            has_body = any_text(documents.field("body"))
            line = f"sections: [{key}]" if has_body else f"columns: {{text: {key}}}"
            raise HarnessError(
                f"The column {key!r} holds {lengths[key] / total:.0%} of the text, and would not "
                f"be read. In a dataset.yaml, put '{line}' to read it, or "
                f"'ignore_columns: [{key}]' to leave it out."
            )
    if unread:
        log.info("Columns that are not read: %s.", ", ".join(map(repr, unread)))
