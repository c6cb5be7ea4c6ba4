"""Cut a file without a header at its tabs."""

from __future__ import annotations

import csv
import re
from pathlib import Path

from harness.core import limits
from harness.core.errors import HarnessError
from harness.data.formats.delimited import Quotes

_QUOTED = r'"(?:[^"]++|"")*+"'
_CELL = rf'(?:{_QUOTED}|[^"\t\n]*+)'
_WELL_QUOTED = re.compile(rf"{_CELL}(?:[\t\n]{_CELL})*+")


def tab_cells(lines: list[str], path: Path, quotes: Quotes | None) -> list[tuple[str, list[str]]]:
    """The place and the cells of each row that is not blank."""
    csv.field_size_limit(limits.LINE_CHARACTERS)
    is_quoted = quotes == "enclose" if quotes else _is_quoted("".join(lines))
    reader = csv.reader(
        lines,
        delimiter="\t",
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        strict=True,
    )
    rows, start = [], 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                rows.append((f"{path}, line {start}", cells))
            start = reader.line_num + 1
    except csv.Error as error:
        raise HarnessError(f"{path}, line {start}: {error}.") from None
    return rows


def width(cells: list[str]) -> int:
    """Without the empty cells at the end of the row."""
    return max(number for number, cell in enumerate(cells, 1) if cell.strip())


def _is_quoted(text: str) -> bool:
    """The tools of these formats quote nothing, but pandas, R and spreadsheets do."""
    if '"' not in text or not _WELL_QUOTED.fullmatch(text):
        return False
    cells = [cell[1:-1] for cell in re.findall(_QUOTED, text)]
    if any("\t" in cell and "\n" in cell for cell in cells):  # Two stray marks, rows apart.
        return False
    if any(re.search('["\t\n]', cell) for cell in cells):
        return True
    # R quotes every text, and Excel those with a comma. Otherwise they are texts that quote.
    share = len(cells) / sum(bool(line.strip()) for line in text.split("\n"))
    return share > (0.25 if all("," in cell for cell in cells) else 0.9)
