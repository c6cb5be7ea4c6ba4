"""Tables with a 0/1 column for each label."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from harness.core.errors import HarnessError
from harness.data.formats.cells import zero_or_one
from harness.data.formats.jsonl import Row, column_name
from harness.data.formats.rows import COLUMNS, LABEL_KEYS
from harness.system.progress import log

_REMEDY = "Correct it, or name the label columns with 'label_columns: [...]' in a dataset.yaml."


def _is_empty(cell: Any) -> bool:
    return cell is None or not str(cell).strip()


def find_label_columns(train: Sequence[Row]) -> list[str]:
    """Where no column holds the labels, those of mostly 0s and 1s, named as they were written.

    A column with a few other values counts too, so that it is refused and not dropped.
    """
    keys = list(dict.fromkeys(key for _, fields in train for key in fields))
    if not set(keys).isdisjoint(LABEL_KEYS):
        return []
    columns = []
    for key in keys:
        filled = [fields[key] for _, fields in train if not _is_empty(fields.get(key))]
        binary_count = sum(zero_or_one(cell) is not None for cell in filled)
        if key not in (*COLUMNS, "split") and binary_count > len(filled) / 2:
            columns.append(getattr(key, "written", key))
    if len(columns) < 2:
        return []
    log.warning(
        "These %d columns of 0s and 1s are read as labels: %s. If one is no label, name the others "
        "with 'label_columns: [...]' in a dataset.yaml.",
        *(len(columns), ", ".join(columns[:30]) + (", ..." if len(columns) > 30 else "")),
    )
    return columns


def with_label_list(row: Row, label_columns: Sequence[str]) -> Row:
    """The row with one `labels` list in place of its label columns."""
    place, fields = row
    others, labels = dict(fields), []
    for label in label_columns:
        if (key := column_name(label)) not in fields:
            raise HarnessError(
                f"{place} has no column {label!r}. If this split is not labelled, name it under "
                "'ignore_splits' in a dataset.yaml."
            )
        cell = others.pop(key, None)
        if zero_or_one(cell) is None and not _is_empty(cell):
            raise HarnessError(f"{place}: {label!r} must be 0 or 1, not {cell!r:.40}. {_REMEDY}")
        if zero_or_one(cell):
            labels.append(label)
    return place, {k: v for k, v in others.items() if k not in LABEL_KEYS} | {"labels": labels}
