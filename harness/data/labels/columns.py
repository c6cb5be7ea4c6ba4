"""Tables with a 0/1 column for each label."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.core.errors import HarnessError
from harness.core.limits import check_label_column
from harness.data.formats.cells import zero_or_one
from harness.data.formats.jsonl import Row, column_name
from harness.data.formats.rows import COLUMNS, LABEL_KEYS
from harness.system.progress import log

_REMEDY = "Correct it, or name the label columns with 'label_columns: [...]' in a dataset.yaml."
_QUESTION = re.compile(r"(?i:is|has|was)(?:[ _-]|[A-Z][a-z])|(?i:(?:.*[ _-])?flag$)")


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
    ones = [[bool(zero_or_one(f.get(key))) for _, f in train] for key in map(column_name, columns)]
    if flags := _flags(columns, np.array(ones)):
        others = [column for column in columns if column not in flags]
        raise HarnessError(
            f"The 0/1 column {next(iter(flags))!r} may be no label: {next(iter(flags.values()))}. "
            f"If it is none, put 'label_columns: [{_listed(others)}]' in a dataset.yaml. If it is "
            "one, add it to that list."
        )
    log.info(
        "These %d columns of 0s and 1s are read as labels: %s.", len(columns), _listed(columns)
    )
    return columns


def _listed(columns: Sequence[str]) -> str:
    """As the items of a YAML list."""
    shown = [name if name.isidentifier() else json.dumps(name) for name in columns[:50]]
    return ", ".join([*shown, "..."] if len(columns) > 50 else shown)


def _flags(columns: Sequence[str], ones: np.ndarray) -> dict[str, str]:
    """The columns that are unlike the others, each with the reason. `ones` is columns by rows."""
    shares, per_row = ones.mean(axis=1), ones.sum(axis=0)
    if np.all(per_row == 1):
        return {}
    all_ask, usual = all(map(_QUESTION.match, columns)), np.quantile(shares, 0.5, method="lower")
    flags = {}
    for column, own, share in zip(columns, ones, shares, strict=True):
        if len(columns) > 2 and np.all(per_row - own == 1):
            flags[column] = "without it, every document has exactly one label"
        elif share > max(0.5, 2 * usual):
            flags[column] = f"{share:.0%} of the documents have it, and far fewer the others"
        elif _QUESTION.match(column) and not all_ask:
            flags[column] = "it is named like a flag"
    return flags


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
            check_label_column(label, place)  # Each row that has the label repeats its name.
            labels.append(label)
    return place, {k: v for k, v in others.items() if k not in LABEL_KEYS} | {"labels": labels}
