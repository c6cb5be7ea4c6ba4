"""Write a data set's splits for other tools."""

from __future__ import annotations

import json
from pathlib import Path

from harness.core.config import validate
from harness.core.documents import TEXT_FIELDS
from harness.core.errors import HarnessError
from harness.data.dataset import Dataset
from harness.data.names import SPLITS
from harness.data.samples import Sample
from harness.system.files import atomic


def export_splits(data: Dataset, sample: str | int, folder: Path) -> list[Path]:
    size = validate(Sample, {"test": sample}, "--sample").test
    if not data.has_text:
        raise HarnessError(f"{data.name} has ready features, and no text to export.")
    paths = [folder / f"{name}.jsonl" for name in SPLITS]
    if taken := [path for path in paths if path.exists()]:
        raise HarnessError(f"{taken[0]} exists already. Choose another folder.")
    for name, path in zip(SPLITS, paths, strict=True):
        split = data.split(name, size)
        with atomic(path) as draft, draft.open("w", encoding="utf-8") as file:
            for row, document in enumerate(split.documents):
                labels = [data.labels.ids[column] for column in split.columns_of(row)]
                print(
                    json.dumps(
                        {name: getattr(document, name) for name in ("id", *TEXT_FIELDS)}
                        | {"labels": labels}
                    ),
                    file=file,
                )
    return paths
