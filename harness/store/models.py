"""A saved model: `model.json`, the labels, and the folder that the approach wrote."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from harness.core.labels import LabelSpace
from harness.core.text_analysis import TextAnalysis
from harness.evaluation.decisions import ON_SCORES, Decider
from harness.evaluation.familiarity import Familiarity
from harness.evaluation.rules import LabelWeights, Rule, Tradeoffs
from harness.evaluation.selection_limits import SelectionLimits
from harness.metrics.names import ProtocolName
from harness.store.added_settings import with_added_settings
from harness.store.folders import LABELS
from harness.store.format_1.models import migrate_description, migrate_files
from harness.store.versions import FORMAT_VERSION, format_of, is_intact, sealed
from harness.system.files import (
    check_digests,
    digest,
    digest_files,
    folder_digests,
    read_json,
    write_json,
)

DESCRIPTION, APPROACH, _WEIGHTS = "model.json", "approach", "label_weights.npz"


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
    # Earlier models have none of these three.
    decider: Decider = ON_SCORES
    tradeoffs: Tradeoffs | None = None
    familiarity: Familiarity | None = None
    selection_limits: SelectionLimits | None = None  # Only for a threshold on the scores.
    rule: Rule | None = None  # What `predict` does unless it is told otherwise.
    # Whether a document with nothing to read is labelled, since the run's figures rest on that.
    labels_unread: bool = True
    corpus_fields: tuple[str, ...]
    files: dict[str, str] = {}  # A hash of each file that the approach wrote.
    labels: str | None = None  # That of the labels' file.
    label_weights: str | None = None  # Likewise.
    # For a text analysis that the config does not state. Only a migration sets it.
    unnamed_analysis: TextAnalysis | None = Field(default=None, exclude=True)


class SavedModel(NamedTuple):
    description: ModelDescription
    labels: LabelSpace
    files: Path  # For the approach's `load`.
    label_weights: LabelWeights | None


def _labels_digest(stored: Any) -> str:
    """The order of ids and terms does not count, since a label space sorts them."""
    try:
        thesaurus = stored["thesaurus"] or {"terms": []}
        in_order = thesaurus | {"terms": sorted(thesaurus["terms"])}
        return digest(stored | {"ids": sorted(stored["ids"]), "thesaurus": in_order})
    except TypeError:
        raise ValueError(f"{LABELS} has changed") from None


def write_model(
    folder: Path,
    description: ModelDescription,
    labels: LabelSpace,
    save: Callable[[Path], None],
    weights: LabelWeights | None = None,
) -> None:
    (folder / APPROACH).mkdir(parents=True)
    save(folder / APPROACH)
    write_json(folder / LABELS, stored := labels.to_json())
    hashes = {"files": folder_digests(folder / APPROACH), "labels": _labels_digest(stored)}
    _write_description(folder, description.model_dump(mode="json") | hashes, weights)


def revise_model(folder: Path, changes: dict[str, Any], weights: LabelWeights) -> None:
    """Change how a model decides. Its files may be shared with another run, which keeps them."""
    stored = read_json(folder / DESCRIPTION)
    for name in (DESCRIPTION, _WEIGHTS):
        (folder / name).unlink(missing_ok=True)
    _write_description(folder, stored | to_jsonable_python(changes), weights)


def _write_description(folder: Path, content: dict[str, Any], weights: LabelWeights | None) -> None:
    if weights:
        np.savez_compressed(folder / _WEIGHTS, allow_pickle=False, **weights._asdict())
        content = content | {"label_weights": digest_files([folder / _WEIGHTS])}
    write_json(folder / DESCRIPTION, sealed(content), indent=1)


def read_description(folder: Path) -> ModelDescription:
    stored = read_json(folder / DESCRIPTION)
    is_first_format = format_of(stored, folder) == 1
    if not is_intact(stored):
        raise ValueError(f"{DESCRIPTION} has changed")
    if limits := stored.get("selection_limits"):
        stored = stored | {"labels_unread": limits["most_if_unread"] is not None}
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
    if description.label_weights:
        check_digests(folder, {_WEIGHTS: description.label_weights})
    return description, labels


def read_model(folder: Path) -> SavedModel:
    description, stored_labels = read_checked(folder)
    labels, files = LabelSpace.from_json(stored_labels), folder / APPROACH
    if description.format_version == 1:
        files = migrate_files(files, description.model_dump(), len(labels))
    if not description.label_weights:
        return SavedModel(description, labels, files, None)
    with np.load(folder / _WEIGHTS) as weights:
        return SavedModel(description, labels, files, LabelWeights(**weights))
