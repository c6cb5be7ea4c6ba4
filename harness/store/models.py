"""A saved model: `model.json`, the labels, and the folder that the approach wrote."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from harness.core.labels import LabelSpace
from harness.core.text_analysis import TextAnalysis
from harness.evaluation.selection_limits import SelectionLimits
from harness.metrics.names import ProtocolName
from harness.store.added_settings import with_added_settings
from harness.store.folders import LABELS
from harness.store.format_1.models import migrate_description, migrate_files
from harness.store.versions import FORMAT_VERSION, format_of, is_intact, sealed
from harness.system.files import check_digests, digest, folder_digests, read_json, write_json

DESCRIPTION, APPROACH = "model.json", "approach"


class ModelDescription(BaseModel):
    format_version: int = FORMAT_VERSION
    approach: str
    approach_version: str
    config: dict[str, Any]
    seed: int
    backbone: str | None  # Where it can be fetched from.
    backbone_revision: str | None
    embedding_style: dict[str, str]
    thresholds: dict[ProtocolName, float]
    selection_limits: SelectionLimits | None = None  # Earlier models have the threshold alone.
    corpus_fields: tuple[str, ...]
    files: dict[str, str] = {}  # A hash of each file that the approach wrote.
    labels: str | None = None  # That of the labels' file.
    # For a text analysis that the config does not state. Only a migration sets it.
    unnamed_analysis: TextAnalysis | None = Field(default=None, exclude=True)


class SavedModel(NamedTuple):
    description: ModelDescription
    labels: LabelSpace
    files: Path  # For the approach's `load`.


def _labels_digest(stored: Any) -> str:
    """The order of ids and terms does not count, since a label space sorts them."""
    try:
        thesaurus = stored["thesaurus"] or {"terms": []}
        in_order = thesaurus | {"terms": sorted(thesaurus["terms"])}
        return digest(stored | {"ids": sorted(stored["ids"]), "thesaurus": in_order})
    except TypeError:
        raise ValueError(f"{LABELS} has changed") from None


def write_model(
    folder: Path, description: ModelDescription, labels: LabelSpace, save: Callable[[Path], None]
) -> None:
    (folder / APPROACH).mkdir(parents=True)
    save(folder / APPROACH)
    write_json(folder / LABELS, stored := labels.to_json())
    hashes = {"files": folder_digests(folder / APPROACH), "labels": _labels_digest(stored)}
    write_json(folder / DESCRIPTION, sealed(description.model_dump(mode="json") | hashes), indent=1)


def read_description(folder: Path) -> ModelDescription:
    stored = read_json(folder / DESCRIPTION)
    is_first_format = format_of(stored, folder) == 1
    if not is_intact(stored):
        raise ValueError(f"{DESCRIPTION} has changed")
    return ModelDescription.model_validate(
        migrate_description(stored) if is_first_format else with_added_settings(stored)
    )


def read_checked(folder: Path) -> tuple[ModelDescription, Any]:
    """The description and the stored labels.

    Changed weights or labels would load, and give other predictions with no sign of it.
    """
    description = read_description(folder)
    check_digests(folder / APPROACH, description.files)
    labels = read_json(folder / LABELS)
    if description.labels not in (None, _labels_digest(labels)):
        raise ValueError(f"{LABELS} has changed")
    return description, labels


def read_model(folder: Path) -> SavedModel:
    description, stored_labels = read_checked(folder)
    labels, files = LabelSpace.from_json(stored_labels), folder / APPROACH
    if description.format_version == 1:
        files = migrate_files(files, description.model_dump(), len(labels))
    return SavedModel(description, labels, files)
