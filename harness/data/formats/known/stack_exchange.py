"""Posts from Stack Exchange's Data Explorer or its dumps, saved as a table."""

from __future__ import annotations

import re

from harness.data.formats import tables
from harness.data.formats.cells import zero_or_one
from harness.data.formats.format import CorpusFile, FileContent, FileFormat
from harness.system.progress import log

_TAGS = re.compile(r"\s*(?:(?:<[^<>]+>\s*)+|\|.+\|\s*)")


class StackExchange(FileFormat):
    suffixes = tables.PLAIN_SUFFIXES
    layout = "`Title`, `Body`, and `Tags` such as `<a><b>`. Answers are left out"

    def fits(self, file: CorpusFile) -> bool:
        if "tags" not in file.keys or (file.has_label_column and file.label_column != "tags"):
            return False
        cells = [str(fields["tags"]) for _, fields in file.records if fields.get("tags")]
        return 2 * sum(bool(_TAGS.fullmatch(cell)) for cell in cells) > len(cells)

    def read(self, file: CorpusFile) -> FileContent:
        ours = {} if file.label_column else {"tags": "labels"}
        rows = [
            (place, {ours.get(key, key): cell for key, cell in fields.items()})
            for place, fields in file.records
            if zero_or_one(fields.get("posttypeid", 1))  # Type 1 is a question.
        ]
        if others := len(file.records) - len(rows):
            log.info("%d posts of %s are no questions, and are left out.", others, file.path)
        return FileContent(rows)
