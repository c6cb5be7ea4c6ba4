"""The files of PECOS's text2text application."""

from __future__ import annotations

from harness.core.errors import HarnessError
from harness.data.formats.format import CorpusFile, FileContent, FileFormat
from harness.data.formats.known.numbered import NUMBERS, numbered_content
from harness.data.formats.tab_cells import width


class Text2Text(FileFormat):
    suffixes = (".txt", ".tsv")
    layout = "PECOS's `0,5<tab>TEXT`. The lines of `output-labels.txt` beside it are the names"
    refines = ("libmultilabel",)

    def fits(self, file: CorpusFile) -> bool:
        # With a third column the numbers are ids, and with any other label it is LibMultiLabel.
        return (
            not file.is_table
            and 2 * sum(width(cells) == 2 for _, cells in file.cells) > len(file.cells)
            and all(NUMBERS.fullmatch(cells[0]) for _, cells in file.cells if len(cells) > 1)
        )

    def read(self, file: CorpusFile) -> FileContent:
        rows = []
        for place, (labels, *texts) in file.cells:
            if not (texts and NUMBERS.fullmatch(labels)):
                raise HarnessError(f"{place} is not of the form '0,5<tab>TEXT'.")
            rows.append((place, {"labels": labels, "text": "\t".join(texts).rstrip("\t")}))
        return numbered_content(rows, file, "output-labels.txt")
