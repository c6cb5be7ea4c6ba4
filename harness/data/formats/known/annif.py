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
        cells = [_cells(line) for _, line in file.lines]
        filled = [(text, cell) for text, cell in cells if cell]
        subjects = [(text, cell) for text, cell in filled if uri_list(cell)]
        # Where web addresses are classified, it is the first column that repeats itself.
        is_reversed = 2 * len({text for text, _ in subjects}) < len({cell for _, cell in subjects})
        return 2 * len(subjects) > len(filled) and not is_reversed

    def read(self, file: CorpusFile) -> FileContent:
        if file.is_table:
            return subject_content(file.records)
        rows = []
        for place, line in file.lines:
            text, cell = _cells(line)
            if cell and not uri_list(cell):
                raise HarnessError(f"{place} is not of the form 'TEXT<tab><URI> <URI>'.")
            rows.append((place, {"text": text, "labels": cell}))
        return FileContent(rows)


def _cells(line: str) -> tuple[str, str]:
    """Annif reads no column after the second, unless that holds further subjects."""
    text, *others = line.split("\t")
    return text, " ".join([*others[:1], *filter(uri_list, others[1:])]).strip()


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
