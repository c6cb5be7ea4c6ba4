"""Print a table so that it fits a terminal of 100 columns. No number is ever cut."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from harness.core.strings import one_line
from harness.reports.tables import Table

WIDTH = 100
_GAP = 2
# A longer word is no number or hash, and may be broken.
_LONGEST_WORD = 20


def _unbroken_width(cell: str) -> int:
    """The longest word. A number stays with its ± and its unit."""
    words = re.findall(r"\S+(?: ± \S+| min\b| s\b)?", cell)
    return max(map(cell_len, words), default=1)


def _blocks(narrowest: Sequence[int]) -> Iterator[list[int]]:
    """Columns that do not fit go into a further table, which repeats the first column."""
    block = [0]
    for column in range(1, len(narrowest)):
        if sum(narrowest[c] + _GAP for c in block) + narrowest[column] > WIDTH:
            yield block
            block = [0]
        block.append(column)
    yield block


def print_fitted(table: Table) -> None:
    columns = [[*map(one_line, cells)] for cells in zip(table.header, *table.rows, strict=True)]
    narrowest = [min(max(map(_unbroken_width, cells)), _LONGEST_WORD) for cells in columns]
    output = Console(file=sys.stdout, width=WIDTH, highlight=False)
    if table.title:
        output.print(Text(one_line(table.title)), style="bold")
    for block in _blocks(narrowest):
        widths = {column: max(1, *map(cell_len, columns[column])) for column in block}
        while sum(widths.values()) + _GAP * (len(block) - 1) > WIDTH:
            widths[max(block, key=lambda c: widths[c] - narrowest[c])] -= 1
        drawn = RichTable(
            box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False
        )
        for column in block:
            drawn.add_column(Text(columns[column][0]), width=widths[column], overflow="fold")
        for row in range(1, len(table.rows) + 1):
            drawn.add_row(*(Text(columns[column][row]) for column in block))
        output.print(drawn)
    output.print(Text(one_line(table.note)), end="\n\n" if table.note else "\n")
