"""The predictions format: one document a line, written by `predict` and read by `evaluate`."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from harness.core.errors import HarnessError
from harness.data.readers.jsonl import read_lines
from harness.data.readers.rows import document_id, identifier


class PredictedLabel(NamedTuple):
    id: str
    name: str | None
    score: float
    selected: bool | None  # None where an outside system made no decision.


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
    """Each prediction, with its place in the file."""
    for row in read_lines(path):
        place, fields = row
        entries = fields.get("labels")
        if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
            raise HarnessError(f'{place} needs \'labels\' like [{{"id": "4315", "score": 0.9}}].')
        labels = [_label(entry, place) for entry in entries]
        if len({label.id for label in labels}) < len(labels):
            raise HarnessError(f"{place} gives a label twice.")
        yield place, Prediction(document_id(row), labels)


def _label(entry: dict[str, Any], place: str) -> PredictedLabel:
    entry = {key.strip().lower(): value for key, value in entry.items()}
    id_ = identifier(entry.get("id"), "a label's 'id'", place)
    try:
        score = float(entry["score"])
    except (KeyError, TypeError, ValueError):
        score = math.nan
    if not math.isfinite(score):
        raise HarnessError(f"{place}: the label {id_!r} needs a finite number as its 'score'.")
    if not isinstance(selected := entry.get("selected"), bool | None):
        raise HarnessError(f"{place}: 'selected' of the label {id_!r} must be true or false.")
    return PredictedLabel(id_, entry.get("name"), score, selected)
