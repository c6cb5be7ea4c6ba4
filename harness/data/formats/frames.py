"""The rows of a table in memory: a pandas DataFrame, or a `datasets` Dataset or DatasetDict."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from harness.core.errors import HarnessError
from harness.data.formats.hub import dataset_records
from harness.data.formats.jsonl import Row, column_name
from harness.data.formats.tables import typed_rows
from harness.data.names import SplitName, split_named


def _is_instance(value: object, module: str, kind: str) -> bool:
    """A library that was never imported has made nothing, and importing it takes a second."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], kind))


def is_frame(value: object) -> bool:
    return _is_instance(value, "pandas", "DataFrame") or _is_instance(value, "datasets", "Dataset")


def frame_rows(frame: Any, name: str, named_columns: Collection[str]) -> Iterator[Row]:
    if _is_instance(frame, "datasets", "Dataset"):
        return typed_rows(dataset_records(frame.with_format(None), named_columns), name)
    if not is_frame(frame):
        raise HarnessError(
            f"{name} must be a pandas DataFrame or a datasets.Dataset, not {type(frame).__name__}."
        )
    columns = [column_name(column) for column in frame.columns]
    if repeated := [column for column in columns if columns.count(column) > 1]:
        raise HarnessError(f"{name} has two columns called {repeated[0]!r}. Keep one.")
    if column_name(frame.index.name) in set(named_columns) - set(columns):
        frame = frame.reset_index()
    records = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return typed_rows(({k: _plain(cell) for k, cell in r.items()} for r in records), name)


def _plain(cell: Any) -> Any:
    """Parquet gives a list of labels as an array, and Python code often as a tuple or a set."""
    if isinstance(cell, np.ndarray | np.generic):
        cell = cell.tolist()
    if isinstance(cell, set | frozenset):
        cell = sorted(cell, key=str)
    return [_plain(part) for part in cell] if isinstance(cell, list | tuple) else cell


def split_rows(source: Any, named_columns: Collection[str]) -> dict[SplitName, list[Row]]:
    """One table is the training split, unless its column `split` says otherwise."""
    if not isinstance(source, Mapping):
        return {"train": list(frame_rows(source, "The table", named_columns))}
    rows: dict[SplitName, list[Row]] = {}
    for key, frame in source.items():
        if (split := split_named(str(key))) in rows:
            raise HarnessError(f"There are two tables for the {split} split. Keep one.")
        rows[split] = list(frame_rows(frame, f"The table {key!r}", named_columns))
    return rows
