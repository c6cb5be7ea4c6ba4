"""A data set on the Hugging Face Hub."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from harness.core.errors import HarnessError
from harness.core.strings import one_line
from harness.data.names import FILE_STEMS, SPLITS, SplitName
from harness.data.readers.jsonl import Row
from harness.data.readers.tables import typed_rows


def hub_rows(name: str, subset: str | None) -> dict[SplitName, list[Row]]:
    import datasets

    try:
        dataset = datasets.load_dataset(name, subset)
    except Exception as error:  # The Hub and each file format fail in their own ways.
        reason = one_line(error)[:300]
        raise HarnessError(f"Cannot load the data set {name} from the Hub: {reason}") from None
    return {
        split: list(typed_rows(_with_class_names(dataset[stem]), f"{name}, {stem}"))
        for split in SPLITS
        for stem in FILE_STEMS[split]
        if stem in dataset
    }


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
