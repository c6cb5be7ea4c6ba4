"""The exports of doccano that are no plain table. Its newer ones have `text` and `label`."""

from __future__ import annotations

from harness.data.formats import tables
from harness.data.formats.format import CorpusFile, FileContent, FileFormat
from harness.data.formats.rows import LABEL_KEYS, OTHER_BODY_KEYS

_NOT_READ = ("comments", "entities", "relations")


class Doccano(FileFormat):
    suffixes = tables.PLAIN_SUFFIXES
    layout = "The text under `data`, or a list of labels under `cats`"

    def fits(self, file: CorpusFile) -> bool:
        if "cats" in file.keys and not file.has_label_column:
            return any(isinstance(fields.get("cats"), list) for _, fields in file.records)
        return _has_text_in_data(file) and all(
            isinstance(fields.get("data"), str) for _, fields in file.records
        )

    def read(self, file: CorpusFile) -> FileContent:
        ours = {"data": "text"} if _has_text_in_data(file) else {}
        ours |= {} if file.has_label_column else {"cats": "labels"}
        unread = set(_NOT_READ).difference(file.columns)
        return FileContent(
            [
                (place, {ours.get(key, key): v for key, v in fields.items() if key not in unread})
                for place, fields in file.records
            ]
        )


def _has_text_in_data(file: CorpusFile) -> bool:
    """Only if no other column could be the text: `data` is also Italian for a date."""
    others = file.keys - {"data", "id", "cats", "entities", "relations", *LABEL_KEYS}
    if "data" not in file.keys.difference(file.columns):
        return False
    if not others.isdisjoint((*file.columns, *OTHER_BODY_KEYS)):
        return False

    def length(key: str) -> int:
        return sum(len(str(fields.get(key) or "")) for _, fields in file.records)

    return max(map(length, others), default=0) <= length("data")
