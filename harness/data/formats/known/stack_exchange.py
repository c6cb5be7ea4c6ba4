"""Posts from Stack Exchange's Data Explorer or its dumps, saved as a table."""

from __future__ import annotations

import re

from harness.data.formats import tables
from harness.data.formats.format import CorpusFile, FileContent, FileFormat
from harness.system.progress import log

_TAGS = re.compile(r"\s*(?:(?:<[^<>]+>\s*)+|\|.+\|\s*)")
_QUESTION = "1"


class StackExchange(FileFormat):
    suffixes = tables.PLAIN_SUFFIXES
    layout = "`Title`, `Body`, and `Tags` such as `<a><b>`. Answers are left out"

    def fits(self, file: CorpusFile) -> bool:
        if "tags" not in file.keys or file.has_label_column:
            return False
        cells = [str(fields["tags"]) for _, fields in file.records if fields.get("tags")]
        return 2 * sum(bool(_TAGS.fullmatch(cell)) for cell in cells) > len(cells)

    def read(self, file: CorpusFile) -> FileContent:
        rows = [
            (place, {"labels" if key == "tags" else key: cell for key, cell in fields.items()})
            for place, fields in file.records
            if fields.get("posttypeid", _QUESTION) == _QUESTION
        ]
        if others := len(file.records) - len(rows):
            log.info("%d posts of %s are no questions, and are left out.", others, file.path)
        return FileContent(rows)
