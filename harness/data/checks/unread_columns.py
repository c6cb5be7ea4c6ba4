"""Tell the user which columns of a corpus no approach will see."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from harness.data.attributes import ATTRIBUTE_KEYS
from harness.data.formats.jsonl import Row
from harness.data.formats.rows import KNOWN_KEYS, Example
from harness.system.progress import log

# Dates, codes and addresses are shorter than this on average, and a small part of the text.
_LONG_CELL, _LARGE_SHARE = 100, 0.5


def report_unread_columns(
    rows: Sequence[Row], examples: Sequence[Example], sections: Sequence[str]
) -> None:
    lengths, read = Counter[str](), {*KNOWN_KEYS, *sections}
    for _, fields in rows:
        lengths.update({key: len(str(fields[key] or "")) for key in fields.keys() - read})
    read_length = sum(len(example.document.text) for example in examples)
    has_body = any(example.document.body for example in examples)
    minor = []
    for key, length in sorted(lengths.items()):
        share = length / max(read_length + lengths.total(), 1)
        if length > _LONG_CELL * len(rows) or share > _LARGE_SHARE:
            log.warning(
                "The column %r holds %.0f%% of the text, and is not read, so the metrics will be "
                "too low. To read it, put '%s' in a dataset.yaml.",
                *(
                    key,
                    100 * share,
                    f"sections: [{key}]" if has_body else f"columns: {{text: {key}}}",
                ),
            )
        elif key not in ATTRIBUTE_KEYS:
            minor.append(repr(key))
    if minor:
        log.warning("Columns that are not read: %s.", ", ".join(minor))
