"""Print a table. No number is ever cut."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence

from rich.cells import cell_len, chop_cells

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


def _wrapped(text: str, width: int) -> list[str]:
    """Lines of exactly this width on the screen, where a Chinese character takes two places."""
    lines = [text]
    if cell_len(text) > width:
        lines = [""]
        for word in text.split():
            if cell_len(longer := f"{lines[-1]} {word}".lstrip()) <= width:
                lines[-1] = longer
            else:
                lines += chop_cells(word, width)
        lines = [line for line in lines if line] or [""]
    return [line + " " * (width - cell_len(line)) for line in lines]


def _lines(row: Sequence[str], widths: Mapping[int, int], *, is_header: bool = False) -> list[str]:
    cells = [_wrapped(row[column], width) for column, width in widths.items()]
    height = max(map(len, cells))
    for cell, width in zip(cells, widths.values(), strict=True):
        place = 0 if is_header else len(cell)  # Headings stand on the rule.
        cell[place:place] = [" " * width] * (height - len(cell))
    return [(" " * _GAP).join(line) for line in zip(*cells, strict=True)]


def print_table(table: Table, *, fit: bool = False) -> None:
    """Long lines run on, so that paths and commands can be copied. `fit` wraps them instead."""
    from rich import console, text

    width = WIDTH if fit else 10_000
    header, *rows = ([one_line(cell) for cell in row] for row in (table.header, *table.texts))
    narrowest = list(map(_narrowest, header, table.columns))
    output = console.Console(file=sys.stdout, width=width, highlight=False)
    rule = "-" if output.options.ascii_only else "─"
    if table.title:
        output.print(text.Text(one_line(table.title)), style="bold")
    for block in _blocks(narrowest, width):
        widths = {c: max(1, *(cell_len(row[c]) for row in (header, *rows))) for c in block}
        while (whole := sum(widths.values()) + _GAP * (len(block) - 1)) > width:
            widths[max(block, key=lambda c: widths[c] - narrowest[c])] -= 1
        # rich's own tables take 3 ms for each row, which is more than its tests and intervals do.
        output.out("\n".join(_lines(header, widths, is_header=True)), style="bold")
        print(rule * whole, *(line for row in rows for line in _lines(row, widths)), sep="\n")
    output.print(text.Text(one_line(table.note)), end="\n\n" if table.note else "\n")
