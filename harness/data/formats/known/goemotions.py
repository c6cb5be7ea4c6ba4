"""The split files of GoEmotions, which have no header."""

from __future__ import annotations

import re

from harness.core.errors import HarnessError
from harness.data.formats.format import CorpusFile, FileContent, FileFormat
from harness.data.formats.known.numbered import NUMBERS, numbered_content

_ID = re.compile(r" *+[!-~]++ *+")


class GoEmotions(FileFormat):
    suffixes = (".tsv", ".txt")
    layout = "`TEXT<tab>0,17<tab>ID`. The lines of `emotions.txt` beside it are the names"

    def fits(self, file: CorpusFile) -> bool:
        if file.is_table:
            return False
        return 2 * sum(_is_row(cells) for _, cells in file.cells) > len(file.cells)

    def read(self, file: CorpusFile) -> FileContent:
        rows = []
        for place, cells in file.cells:
            if not _is_row(cells):
                raise HarnessError(f"{place} is not of the form 'TEXT<tab>0,17<tab>ID'.")
            rows.append((place, {"text": cells[0], "labels": cells[1], "id": cells[2]}))
        return numbered_content(rows, file, "emotions.txt")


def _is_row(cells: list[str]) -> bool:
    return len(cells) >= 3 and bool(NUMBERS.fullmatch(cells[1]) and _ID.fullmatch(cells[2]))
