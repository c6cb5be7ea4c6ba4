"""Print a table. No number is ever cut."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from harness.core.strings import one_line
from harness.reports.tables.table import Cell, Score, Table

WIDTH = 100
_GAP = 2
# A longer word is no number or hash, and may be broken.
_LONGEST_WORD = 20


def _narrowest(heading: str, column: Sequence[Cell | Score]) -> int:
    """The longest word. A number stays with its ± and its unit."""
    words = heading.split()
    for cell in column:
        words += cell.text.split() if isinstance(cell.value, str) else [cell.text]
        words += cell.remark.split()
    return min(max(map(cell_len, words), default=1), _LONGEST_WORD)


def _blocks(narrowest: Sequence[int], width: int) -> Iterator[list[int]]:
    """Columns that do not fit go into a further table, which repeats the first column."""
    block = [0]
    for column in range(1, len(narrowest)):
        if sum(narrowest[c] + _GAP for c in block) + narrowest[column] > width:
            yield block
            block = [0]
        block.append(column)
    yield block


def print_table(table: Table, *, fit: bool = False) -> None:
    """Long lines run on, so that paths and commands can be copied. `fit` wraps them instead."""
    from rich import box, console, text
    from rich import table as rich_table

    width = WIDTH if fit else 10_000
    header, *rows = ([one_line(cell) for cell in row] for row in (table.header, *table.texts))
    narrowest = list(map(_narrowest, header, table.columns))
    output = console.Console(file=sys.stdout, width=width, highlight=False)
    if table.title:
        output.print(text.Text(one_line(table.title)), style="bold")
    for block in _blocks(narrowest, width):
        widths = {c: max(1, *(cell_len(row[c]) for row in (header, *rows))) for c in block}
        while sum(widths.values()) + _GAP * (len(block) - 1) > width:
            widths[max(block, key=lambda c: widths[c] - narrowest[c])] -= 1
        drawn = rich_table.Table(
            box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False
        )
        for column in block:
            drawn.add_column(text.Text(header[column]), width=widths[column], overflow="fold")
        for row in rows:
            drawn.add_row(*(text.Text(row[column]) for column in block))
        output.print(drawn)
    output.print(text.Text(one_line(table.note)), end="\n\n" if table.note else "\n")
