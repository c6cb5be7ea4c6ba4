"""Annif's corpus files: TSV with no header, CSV with `subject_uris`, and JSON with `subjects`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from harness.core.errors import HarnessError
from harness.data.formats import tables
from harness.data.formats.cells import uri_list
from harness.data.formats.format import CorpusFile, FileContent, FileFormat
from harness.data.formats.jsonl import Row, column_name
from harness.data.formats.rows import normal_label


class Annif(FileFormat):
    suffixes = tables.PLAIN_SUFFIXES
    layout = (
        "`TEXT<tab><URI> <URI>`, a column `subject_uris`, or `subjects` with each one's `uri` and "
        "`label`"
    )

    def fits(self, file: CorpusFile) -> bool:
        if file.is_table:
            return not file.has_label_column and (
                "subject_uris" in file.keys
                or any(_is_objects(fields.get("subjects")) for _, fields in file.records)
            )
        filled = [cells for _, cells in file.cells if "".join(cells[1:2]).strip()]
        rows = [cells for cells in filled if uri_list(cells[1])]
        # Where web addresses are classified, it is the first column that repeats itself.
        has_labels_first = 2 * len({row[0] for row in rows}) < len({row[1] for row in rows})
        has_ids_first = sum(len(row[0]) - len("".join(_others(row))) for row in rows) < 0
        return 2 * len(rows) > len(filled) and not (has_labels_first or has_ids_first)

    def read(self, file: CorpusFile) -> FileContent:
        if file.is_table:
            return subject_content(file.records)
        rows = []
        for place, cells in file.cells:
            if len(cells) < 2 or (cells[1].strip() and not uri_list(cells[1])):
                raise HarnessError(
                    f"{place} is not of the form 'TEXT<tab><URI> <URI>'. A text without subjects "
                    "still needs its tab."
                )
            labels = " ".join(filter(uri_list, cells[1:]))
            rows.append((place, {"text": cells[0], "labels": labels}))
        return FileContent(rows)


def _others(cells: list[str]) -> list[str]:
    """Those after the subjects, which are not read."""
    return [cell for cell in cells[2:] if not uri_list(cell)]


def _is_objects(cell: Any) -> bool:
    return isinstance(cell, list) and any(isinstance(subject, dict) for subject in cell)


def subject_content(records: Iterable[Row]) -> FileContent:
    """A subject has a URI, or a name, or both."""
    rows, named = [], set()
    for place, written in records:
        fields = dict(written)
        if isinstance(metadata := fields.pop("metadata", None), dict):
            fields = {column_name(key): value for key, value in metadata.items()} | fields
        if id_ := fields.pop("document_id", None):
            fields["id"] = id_
        uris, subjects = fields.pop("subject_uris", None), fields.pop("subjects", None)
        fields["labels"] = subjects or uris or []
        if _is_objects(subjects):
            objects = [s if isinstance(s, dict) else {"uri": s} for s in subjects]
            pairs = [(subject.get("uri"), subject.get("label")) for subject in objects]
            fields["labels"] = [uri or name for uri, name in pairs]
            named |= {(normal_label(str(uri)), str(name)) for uri, name in pairs if uri and name}
        rows.append((place, fields))
    return FileContent(rows, dict(sorted(named, reverse=True)))
