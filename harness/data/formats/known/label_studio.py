"""Label Studio's exports: JSON with an object for each task, or a row for each annotation."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from harness.core.errors import HarnessError
from harness.data.formats import tables
from harness.data.formats.format import CorpusFile, FileContent, FileFormat
from harness.data.formats.jsonl import Row, column_name, parse_json
from harness.data.formats.rows import LABEL_KEYS
from harness.system.progress import log

_ANNOTATION_KEYS = {"annotation_id", "annotator", "created_at", "updated_at", "lead_time"}


class _Task(NamedTuple):
    place: str
    fields: dict[str, Any]
    annotations: list[dict[str, Any]]  # Each has the cell of labels by name of control.


class LabelStudio(FileFormat):
    suffixes = tables.PLAIN_SUFFIXES
    layout = "JSON, JSON-MIN or CSV, with choices or a taxonomy. Skipped tasks are left out"

    def fits(self, file: CorpusFile) -> bool:
        if {"annotation_id", "annotator", "lead_time"} <= file.keys:
            return True
        has_tasks = "data" in file.keys and ("annotations" in file.keys or not file.needs_labels)
        return has_tasks and any(isinstance(fields.get("data"), dict) for _, fields in file.records)

    def read(self, file: CorpusFile) -> FileContent:
        tasks = list(_flat(file) if "annotation_id" in file.keys else map(_nested, file.records))
        if not file.needs_labels:
            return FileContent([(task.place, task.fields) for task in tasks])
        control, rows = _control(tasks, file), []
        for place, fields, answers in tasks:
            choices = [annotation.get(control, []) for annotation in answers]
            if (
                len({frozenset(map(str, c)) if isinstance(c, list) else str(c) for c in choices})
                > 1
            ):
                raise HarnessError(
                    f"{place} has annotations that disagree: {choices!s:.80}. Keep one, or mark "
                    "one as ground truth and export as JSON."
                )
            # Labels that were imported with a task are not what the annotators chose.
            own = {key: cell for key, cell in fields.items() if key not in (*LABEL_KEYS, control)}
            rows += [(place, own | {file.label_column or "labels": c}) for c in choices[:1]]
        if left_out := len(tasks) - len(rows):
            log.info("%d tasks of %s have no annotation, and are left out.", left_out, file.path)
        return FileContent(rows)


def _control(tasks: list[_Task], file: CorpusFile) -> str:
    """The name of the part of the form in which the labels were chosen."""
    controls = sorted({name for task in tasks for each in task.annotations for name in each})
    if file.label_column in controls or (len(controls) == 1 and not file.label_column):
        return file.label_column or controls[0]
    found = f"choices under {' and '.join(controls)}" if controls else "no list of choices"
    raise HarnessError(
        f"{file.path} has {found}. Say where the labels are with 'columns: {{labels: NAME}}' in a "
        "dataset.yaml."
    )


def _chosen(value: Any) -> list[Any] | None:
    """The labels in a control's value. A taxonomy gives the path to each. None for other values."""
    if isinstance(value, str) and value.startswith(('{"', '[{"')):
        with suppress(ValueError, RecursionError):
            value = parse_json(value)
    elif isinstance(value, str) and value.startswith(("{'", "[{'")):  # Saved again by pandas.
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = ast.literal_eval(value)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    items = value.get("choices", value.get("taxonomy")) if isinstance(value, dict) else None
    if not isinstance(items, list) or "start" in value:  # With a start, it is about a passage.
        return None
    return [item[-1] if isinstance(item, list) and item else item for item in items]


def _objects(fields: dict[str, Any], key: str, place: str) -> list[dict[str, Any]]:
    items = fields.get(key) or []
    if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
        raise HarnessError(f"{place} needs {key!r} as a list of objects.")
    return items


def _nested(row: Row) -> _Task:
    place, task = row
    if not isinstance(data := task.get("data"), dict):
        raise HarnessError(f"{place} needs 'data' as an object that holds the text.")
    done = [each for each in _objects(task, "annotations", place) if not each.get("was_cancelled")]
    answers = []
    for annotation in [each for each in done if each.get("ground_truth")] or done:
        chosen: dict[str, list[Any]] = defaultdict(list)
        for result in _objects(annotation, "result", place):
            if (labels := _chosen(result.get("value"))) is not None:
                chosen[str(column_name(str(result.get("from_name"))))] += labels
        answers.append(dict(chosen))
    fields: dict[str, Any] = {column_name(key): cell for key, cell in data.items()}
    return _Task(place, {"id": task.get("id")} | fields, answers)


def _flat(file: CorpusFile) -> Iterator[_Task]:
    """A single choice is written as plain text, so only a column's other cells give it away."""
    controls = {k for _, row in file.records for k, v in row.items() if _chosen(v) is not None}
    named = {file.label_column} if file.label_column else set() if controls else set(LABEL_KEYS)
    plain = (file.keys & named) - controls  # Their cells are read as those of any table.
    tasks: dict[str, _Task] = {}
    for place, row in file.records:
        fields = {key: cell for key, cell in row.items() if key not in _ANNOTATION_KEYS}
        task = tasks.setdefault(str(row.get("id") or place), _Task(place, fields, []))
        if row.get("annotation_id"):
            cells = {name: row[name] for name in controls if row.get(name)}
            chosen = {name: _chosen(cell) or [cell] for name, cell in cells.items()}
            task.annotations.append(chosen | {name: row[name] for name in plain if row.get(name)})
    yield from tasks.values()
