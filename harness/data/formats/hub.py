"""A data set on the Hugging Face Hub."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

from harness.core.errors import HarnessError
from harness.core.strings import one_line
from harness.data.formats.jsonl import Row, column_name
from harness.data.formats.tables import typed_rows
from harness.data.names import FILE_STEMS, SPLITS, SplitName
from harness.system.progress import log

# The branch on which the Hub keeps a Parquet copy of each data set, with a folder for each subset.
_PARQUET_COPY = "refs/convert/parquet"


def hub_rows(
    name: str, subset: str | None, revision: str | None, named_columns: Collection[str]
) -> dict[SplitName, list[Row]]:
    import datasets

    options = {"revision": revision} if revision else {}
    if subset and revision == _PARQUET_COPY:
        options["data_dir"], subset = subset, None
    try:
        dataset = datasets.load_dataset(name, subset, **options)
    except Exception as error:  # The Hub and each file format fail in their own ways.
        reason = one_line(error)[:300]
        if "script" in reason:
            reason += f" Its Parquet copy is hub:{name}:{subset or 'SUBSET'}@{_PARQUET_COPY}."
        raise HarnessError(f"Cannot load the data set {name} from the Hub: {reason}") from None
    return {
        split: list(typed_rows(dataset_records(dataset[stem], named_columns), f"{name}, {stem}"))
        for split in SPLITS
        for stem in FILE_STEMS[split]
        if stem in dataset
    }


def dataset_records(split: Any, named_columns: Collection[str]) -> Iterator[dict[str, Any]]:
    """A nested column becomes several, with names such as text.en."""
    split = split.flatten()
    chosen = [c for c in split.column_names if "." in c and column_name(c) in named_columns]
    # Of a text in many languages, the other languages are not read at all.
    parents = tuple(f"{column.partition('.')[0]}." for column in chosen)
    split = split.select_columns(
        [c for c in split.column_names if c in chosen or not c.startswith(parents)]
    )
    absent = 0
    for record in _with_class_names(split):
        if chosen and all(record[column] is None for column in chosen):
            absent += 1
        else:
            yield record
    if absent:
        log.warning("%d documents have no %s, and are left out.", absent, " or ".join(chosen))


def _with_class_names(split: Any) -> Iterator[dict[str, Any]]:
    """The Hub stores a class as its position in a list of names."""
    names = {
        column: class_names
        for column, kind in split.features.items()
        if (class_names := getattr(getattr(kind, "feature", kind), "names", None))
    }
    for record in split:
        for column, known in names.items():
            numbers = record[column] if isinstance(record[column], list) else [record[column]]
            record[column] = [known[n] for n in numbers if n is not None and n >= 0]
        yield record
