"""The split files of GoEmotions, which have no header."""

from __future__ import annotations

import re

from harness.core.errors import HarnessError
from harness.data.formats.format import CorpusFile, FileContent, FileFormat
from harness.data.formats.known.numbered import NUMBERS, numbered_content

_LINE = re.compile(rf'(?P<text>[^\t]*+)\t"?(?P<labels>{NUMBERS})"?\t *+"?(?P<id>[!#-~]++)"?\s*+')
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')


class GoEmotions(FileFormat):
    suffixes = (".tsv", ".txt")
    layout = "`TEXT<tab>0,17<tab>ID`. The lines of `emotions.txt` beside it are the names"

    def fits(self, file: CorpusFile) -> bool:
        return file.most_lines(_LINE.fullmatch)

    def read(self, file: CorpusFile) -> FileContent:
        rows = []
        for place, line in file.lines:
            if not (cells := _LINE.fullmatch(line)):
                raise HarnessError(f"{place} is not of the form 'TEXT<tab>0,17<tab>ID'.")
            fields = cells.groupdict()
            if quoted := _QUOTED.fullmatch(fields["text"]):
                fields["text"] = quoted[1].replace('""', '"')
            rows.append((place, fields))
        return numbered_content(rows, file, "emotions.txt")
