"""Text categories as spaCy has them: an object with a 0 or a 1 for each label."""

from __future__ import annotations

from harness.core.errors import HarnessError
from harness.data.formats.cells import zero_or_one
from harness.data.formats.format import CorpusFile, FileContent, FileFormat


class Spacy(FileFormat):
    suffixes = (".jsonl", ".ndjson", ".json", ".parquet")
    layout = '`"cats": {"a": 1, "b": 0}`'

    def fits(self, file: CorpusFile) -> bool:
        return not file.has_label_column and any(
            isinstance(fields.get("cats"), dict) for _, fields in file.records
        )

    def read(self, file: CorpusFile) -> FileContent:
        rows = []
        for place, written in file.records:
            fields = dict(written)
            if not isinstance(cats := fields.pop("cats", None), dict):
                raise HarnessError(f'{place} needs "cats" as an object, such as {{"a": 1}}.')
            for label, value in cats.items():
                if value is not None and zero_or_one(value) is None:
                    raise HarnessError(
                        f"{place}: the category {label!r} has the score {value!s:.20}. A gold "
                        "label has 0 or 1."
                    )
            rows.append((place, fields | {"labels": [c for c in cats if zero_or_one(cats[c])]}))
        return FileContent(rows)
