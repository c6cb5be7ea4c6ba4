"""The predictions format: one document a line, written by `predict` and read by `evaluate`."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from harness.core.errors import HarnessError
from harness.data.formats.jsonl import read_lines
from harness.data.formats.rows import document_id, identifier


class PredictedLabel(NamedTuple):
    id: str
    name: str | None
    score: float
    selected: bool | None  # None where an outside system made no decision.
    probability: float | None = None  # None without a calibrator.


class Prediction(NamedTuple):
    id: str
    labels: list[PredictedLabel]

    def to_line(self, more: Sequence[Mapping[str, Any]] = ()) -> str:
        """`more` holds further keys for each label."""
        labels = [
            label._asdict() | dict(more[n] if more else {}) for n, label in enumerate(self.labels)
        ]
        return json.dumps({"id": self.id, "labels": labels})


def read_predictions(path: Path) -> Iterator[tuple[str, Prediction]]:
    """Each prediction, with its place in the file. Annif's JSON Lines have other keys."""
    for place, fields in read_lines(path):
        is_annif = "results" in fields and "labels" not in fields
        labels_key, label_key = ("results", "uri") if is_annif else ("labels", "id")
        entries = fields.get(labels_key)
        if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
            example = f'[{{"{label_key}": "4315", "score": 0.9}}]'
            raise HarnessError(f"{place} needs {labels_key!r} like {example}.")
        labels = [_label(entry, label_key, place) for entry in entries]
        if len({label.id for label in labels}) < len(labels):
            raise HarnessError(f"{place} gives a label twice.")
        if is_annif:
            id_ = identifier(fields.get("document_id"), "the 'document_id'", place)
        else:
            id_ = document_id((place, fields))
        yield place, Prediction(id_, labels)


def finite_score(written: Any, label: str, place: str) -> float:
    try:
        score = float(written)
    except (TypeError, ValueError):
        score = math.nan
    if not math.isfinite(score):
        raise HarnessError(f"{place}: the label {label!r} needs a finite number as its 'score'.")
    return score


def _label(entry: dict[str, Any], id_key: str, place: str) -> PredictedLabel:
    entry = {key.strip().lower(): value for key, value in entry.items()}
    id_ = identifier(entry.get(id_key), f"a label's {id_key!r}", place)
    score = finite_score(entry.get("score"), id_, place)
    if not isinstance(selected := entry.get("selected"), bool | None):
        raise HarnessError(f"{place}: 'selected' of the label {id_!r} must be true or false.")
    return PredictedLabel(id_, entry.get("name"), score, selected)
