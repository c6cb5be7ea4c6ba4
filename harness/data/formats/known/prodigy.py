"""What Prodigy's `db-out` writes: a row for each question that somebody answered."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from harness.core.errors import HarnessError
from harness.data.formats import tables
from harness.data.formats.cells import split_labels
from harness.data.formats.format import CorpusFile, FileContent, FileFormat
from harness.data.formats.jsonl import Row
from harness.data.formats.rows import (
    LABEL_KEYS,
    OTHER_BODY_KEYS,
    checked_labels,
    normal_label,
    one_of,
)
from harness.system.progress import log

_ANSWERS = ("accept", "reject", "ignore")
_TASK_KEYS = ("accept", "label", "_input_hash", "_task_hash")
_QUESTION_KEYS = {"answer", "accept", "options", "config", "meta", "spans", "tokens", "versions"}


class Prodigy(FileFormat):
    suffixes = tables.PLAIN_SUFFIXES
    layout = "`answer`, with `accept` or `label`. Only accepted labels count"

    def fits(self, file: CorpusFile) -> bool:
        if "answer" not in file.keys or file.label_column == "answer":
            return False
        if file.keys.isdisjoint(_TASK_KEYS):
            return False
        answers = [_answer(fields) for _, fields in file.records if fields.get("answer")]
        return 2 * sum(answer in _ANSWERS for answer in answers) > len(answers)

    def read(self, file: CorpusFile) -> FileContent:
        """The answers about one text make one document."""
        key = file.label_column or "labels"
        documents: dict[str, Row] = {}
        verdicts: dict[str, dict[str, tuple[bool, str]]] = defaultdict(dict)
        accepted: set[str] = set()
        names: set[tuple[str, str]] = set()
        # Other keys, such as a time or a score, can differ between the answers about one text.
        read = {*file.columns, *(name.partition(".")[0] for name in file.columns)} - {"id"}
        telling = {*read, *OTHER_BODY_KEYS, "split"}
        for place, fields in file.records:
            own = {k: v for k, v in fields.items() if k in file.columns or _is_about_text(k)}
            own = {k: v for k, v in own.items() if k not in (*LABEL_KEYS, key)}
            text = repr(sorted(item for item in own.items() if item[0] in telling))
            documents.setdefault(text, (place, own))
            for label, is_right in _verdicts(fields, key, place).items():
                earlier, other = verdicts[text].setdefault(label, (is_right, place))
                if earlier != is_right:
                    raise HarnessError(
                        f"{other} and {place} disagree on whether their text has the label "
                        f"{label!r}. Keep one answer, as Prodigy's recipe 'review' does."
                    )
            if _answer(fields) == "accept":
                accepted.add(text)
            names |= {
                (id_, name) for id_, name in _options(fields).items() if name not in ("", id_)
            }
        rows = [
            (place, own | {key: [label for label, v in verdicts[text].items() if v[0]]})
            for text, (place, own) in documents.items()
            if text in accepted
        ]
        if left_out := len(documents) - len(rows):
            log.info(
                "%d texts of %s have no accepted answer, so are left out.", left_out, file.path
            )
        return FileContent(rows, dict(sorted(names, reverse=True)))


def _answer(fields: dict[str, Any]) -> str:
    return str(fields.get("answer") or "").strip().lower()


def _is_about_text(key: str) -> bool:
    return not key.startswith("_") and key not in _QUESTION_KEYS


def _options(fields: dict[str, Any]) -> dict[str, str]:
    options = fields.get("options")
    return {
        normal_label(str(option.get("id"))): str(option.get("text") or "")
        for option in (options if isinstance(options, list) else ())
        if isinstance(option, dict)
    }


def _verdicts(fields: dict[str, Any], key: str, place: str) -> dict[str, bool]:
    """For each label that the row decides, whether the text has it."""
    if (answer := _answer(fields)) not in (*_ANSWERS, ""):
        raise HarnessError(f"{place}: 'answer' must be accept, reject or ignore, not {answer!r}.")
    is_choice = fields.get("accept") not in (None, "")
    cell = fields["accept"] if is_choice else one_of(fields, (key, *LABEL_KEYS), place) or []
    labels = checked_labels(split_labels(cell, ";", place), place)
    if answer == "accept":
        return dict.fromkeys(_options(fields), False) | dict.fromkeys(labels, True)
    # A rejected choice says that the task was bad, and nothing about any one label.
    return {labels[0]: False} if answer == "reject" and len(labels) == 1 and not is_choice else {}
