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


class GivenLabels(NamedTuple):
    """What another system predicts for a document, in lists with one item for each label."""

    document: str
    ids: list[str]
    scores: list[float]
    selected: list[bool | None]  # None where it made no decision.


def read_predictions(path: Path) -> Iterator[tuple[str, GivenLabels]]:
    """Each prediction, with its place in the file. Annif's JSON Lines have other keys."""
    for place, fields in read_lines(path):
        is_annif = "results" in fields and "labels" not in fields
        labels_key, label_key = ("results", "uri") if is_annif else ("labels", "id")
        entries = fields.get(labels_key)
        if not isinstance(entries, list) or not set(map(type, entries)) <= {dict}:
            example = f'[{{"{label_key}": "4315", "score": 0.9}}]'
            raise HarnessError(f"{place} needs {labels_key!r} like {example}.")
        ids, scores, selected = _columns(entries, label_key, place)
        if len(set(ids)) < len(ids):
            raise HarnessError(f"{place} gives a label twice.")
        if is_annif:
            id_ = identifier(fields.get("document_id"), "the 'document_id'", place)
        else:
            id_ = document_id((place, fields))
        yield place, GivenLabels(id_, ids, scores, selected)


def finite_score(written: Any, label: str, place: str) -> float:
    try:
        score = float(written)
    except (TypeError, ValueError):
        score = math.nan
    if not math.isfinite(score):
        raise HarnessError(f"{place}: the label {label!r} needs a finite number as its 'score'.")
    return score


def _columns(
    entries: list[dict[str, Any]], id_key: str, place: str
) -> tuple[list[str], list[float], list[bool | None]]:
    """Each list is checked as a whole. Only a faulty one is gone through, for the message."""
    if any(key != key.strip().lower() for key in set().union(*entries)):
        entries = [{key.strip().lower(): value for key, value in e.items()} for e in entries]
    columns: Iterator[list[Any]] = (
        [e.get(key) for e in entries] for key in (id_key, "score", "selected")
    )
    written, numbers, selected = columns
    ids = list(map(str.strip, written)) if set(map(type, written)) <= {str} else [""]
    if not all(ids):
        ids = [identifier(id_, f"a label's {id_key!r}", place) for id_ in written]
    try:
        scores = list(map(float, numbers))
    except (TypeError, ValueError):
        scores = [math.nan]
    if not math.isfinite(sum(scores)):
        scores = [finite_score(own, id_, place) for own, id_ in zip(numbers, ids, strict=True)]
    if not set(map(type, selected)) <= {bool, type(None)}:
        id_ = next(
            i for i, own in zip(ids, selected, strict=True) if not isinstance(own, bool | None)
        )
        raise HarnessError(f"{place}: 'selected' of the label {id_!r} must be true or false.")
    return ids, scores, selected
