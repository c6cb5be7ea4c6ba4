"""The files of PECOS's text2text application."""

from __future__ import annotations

import re

from harness.core.errors import HarnessError
from harness.data.formats.format import CorpusFile, FileContent, FileFormat
from harness.data.formats.known.numbered import NUMBERS, numbered_content

_LINE = re.compile(rf"(?P<labels>{NUMBERS})\t(?P<text>.*)", re.DOTALL)


class Text2Text(FileFormat):
    suffixes = (".txt", ".tsv")
    layout = "PECOS's `0,5<tab>TEXT`. The lines of `output-labels.txt` beside it are the names"
    refines = ("libmultilabel",)

    def fits(self, file: CorpusFile) -> bool:
        # With a third column the numbers are ids, and with any other label it is LibMultiLabel.
        return file.most_lines(lambda line: line.rstrip().count("\t") == 1) and all(
            _LINE.match(line) for _, line in file.lines if "\t" in line
        )

    def read(self, file: CorpusFile) -> FileContent:
        rows = []
        for place, line in file.lines:
            if not (cells := _LINE.match(line)):
                raise HarnessError(f"{place} is not of the form '0,5<tab>TEXT'.")
            rows.append((place, cells.groupdict()))
        return numbered_content(rows, file, "output-labels.txt")
