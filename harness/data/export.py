"""Write a data set's splits for other tools."""

from __future__ import annotations

import json
from datetime import date
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from harness.core.config import validate
from harness.core.errors import HarnessError
from harness.data.dataset import Dataset
from harness.data.formats.rows import EXCLUDED_KEY
from harness.data.names import SPLITS
from harness.data.sections import TEXT_FIELDS
from harness.data.splitting.samples import Sample
from harness.metrics.frequency import Propensity
from harness.system.files import atomic
from harness.system.progress import log

_NAMES_FILE = "labels.jsonl"


def export_splits(data: Dataset, sample: str | int, folder: Path) -> list[Path]:
    size = validate(Sample, {"test": sample}, "--sample").test
    if not data.has_text:
        raise HarnessError(f"{data.name} has ready features, and no text to export.")
    names = [name for name in SPLITS if len(data.splits[name])]
    paths = [folder / f"{name}.jsonl" for name in names]
    others = [folder / name for name in (_NAMES_FILE, "dataset.yaml", "dataset.yml")]
    if taken := [path for path in (*paths, *others) if path.exists()]:
        raise HarnessError(f"{taken[0]} exists already. Choose another folder.")
    for name, path in zip(names, paths, strict=True):
        split = data.split(name, size)
        with atomic(path) as draft, draft.open("w", encoding="utf-8") as file:
            for row, document in enumerate(split.documents):
                fields: dict[str, Any] = dict.fromkeys(("id", *TEXT_FIELDS), "")
                fields |= {"id": document.id, **document.fields}
                fields["labels"] = data.labels.ids_at(split.columns_of(row))
                if split.days is not None:
                    fields["date"] = date.fromordinal(split.days[row]).isoformat()
                if split.excluded is not None:
                    start, end = split.excluded.indptr[row : row + 2]
                    fields[EXCLUDED_KEY] = data.labels.ids_at(split.excluded.indices[start:end])
                print(json.dumps(fields), file=file)
    _export_description(data, folder)
    return paths


def _export_description(data: Dataset, folder: Path) -> None:
    """With these files, `--dataset FOLDER` has the label names, label space and dates again."""
    description: dict[str, Any] = {"labels": _NAMES_FILE, "label_space": data.label_space}
    description |= {"keep_copies": True, "unlabelled": "keep"}  # The splits are settled.
    if data.splits["test"].days is not None:
        description["split"] = {"by": "date"}
    if data.propensity != Propensity():
        description["propensity"] = data.propensity.model_dump()
    if sections := [name for name in data.fields if name not in TEXT_FIELDS]:
        description["sections"] = sections
    if data.language:
        description["language"] = data.language
    with atomic(folder / _NAMES_FILE) as draft, draft.open("w", encoding="utf-8") as file:
        for term in data.labels.terms:
            row = {"id": term.id, "name": term.name, "alternative_names": term.alternative_names}
            print(json.dumps(row), file=file)
    with atomic(folder / "dataset.yaml") as draft:
        YAML(pure=True).dump(description, draft)
    log.info("The label names are in %s.", folder / _NAMES_FILE)
