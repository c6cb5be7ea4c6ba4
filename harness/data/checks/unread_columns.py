"""Stop at a column of text that no approach would see."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from harness.core.errors import HarnessError
from harness.data.attributes import ATTRIBUTE_KEYS
from harness.data.formats.jsonl import Row
from harness.data.formats.rows import Example, unread_prose
from harness.system.progress import log

# Names of authors and places are shorter than this on average, and a small part of the text.
_LONG_CELL, _LARGE_SHARE = 100, 0.5


def check_unread_columns(
    rows: Sequence[Row], examples: Sequence[Example], sections: Sequence[str]
) -> None:
    """Such a column is not simply read, since it may give the labels away."""
    lengths = Counter[str]()
    for _, fields in rows:
        lengths.update(unread_prose(fields, sections))
    unread = [key for key, _ in lengths.most_common() if key not in ATTRIBUTE_KEYS]
    total = lengths.total() + sum(len(example.document.text) for example in examples)
    for key in unread:
        if lengths[key] > min(_LONG_CELL * len(rows), _LARGE_SHARE * total):
            has_body = any(example.document.body for example in examples)
            line = f"sections: [{key}]" if has_body else f"columns: {{text: {key}}}"
            raise HarnessError(
                f"The column {key!r} holds {lengths[key] / total:.0%} of the text, and would not "
                f"be read. In a dataset.yaml, put '{line}' to read it, or "
                f"'ignore_columns: [{key}]' to leave it out."
            )
    if unread:
        log.info("Columns that are not read: %s.", ", ".join(map(repr, unread)))
