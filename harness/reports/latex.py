"""Tables for a paper. They need the packages booktabs and graphicx."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from harness.core.strings import one_line
from harness.reports.cells import MetricCell
from harness.reports.tables import Table, percent

PREAMBLE = "% Needs \\usepackage{booktabs,graphicx}.\n"
# A table of more characters than this is scaled down to the width of the text.
_WIDEST = 75

_ESCAPES = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    # A bracket or star that starts a row would be read as an argument of the line break before it.
    **{mark: f"{{{mark}}}" for mark in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
}
# Symbols that are common in the names of settings, and that pdflatex does not know as characters.
_SYMBOLS = {
    "±": "pm",
    "†": "dagger",
    "‡": "ddagger",
    "≥": "geq",
    "≤": "leq",
    "≠": "neq",
    "≈": "approx",
    "∞": "infty",
}
_SYMBOLS |= {
    letter: unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_SYMBOLS |= {small.upper(): _SYMBOLS[small].title() for small in "γδθλξπσφψω"}
_ESCAPES |= {symbol: f"$\\{name}$" for symbol, name in _SYMBOLS.items()}


def escaped(text: str) -> str:
    return one_line(text).translate(str.maketrans(_ESCAPES))


def _environment(
    caption: str, columns: str, head: Sequence[str], body: Sequence[str], width: int
) -> str:
    grid = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", *head, r"\midrule", *body]
    grid += [r"\bottomrule", r"\end{tabular}"]
    if width > _WIDEST:
        grid = [r"\resizebox{\textwidth}{!}{%", *grid[:-1], grid[-1] + "}"]
    lines = [
        r"\begin{table*}",
        r"\centering\small",
        rf"\caption{{{escaped(caption)}}}\smallskip",
        *grid,
    ]
    return "\n".join([*lines, r"\end{table*}"]) + "\n"


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def latex(table: Table) -> str:
    """A table of plain text."""
    header, *rows = (_line([*map(escaped, row)]) for row in (table.header, *table.rows))
    columns = list(zip(table.header, *table.rows, strict=True))
    width = sum(max(map(len, column)) + 2 for column in columns)
    caption = f"{table.title}. {table.note}".strip()
    return _environment(caption, "l" * len(columns), [header], rows, width)


class NumberColumn(NamedTuple):
    headings: Sequence[str]  # One for each line of the header.
    cells: Sequence[MetricCell]


def _number(cell: MetricCell) -> list[str]:
    """The number, and what follows it in a column of its own, so that the numbers line up."""
    if cell.mean is None:
        return ["--", ""]
    number = rf"\textbf{{{percent(cell.mean)}}}" if cell.is_best else percent(cell.mean)
    after = r"^{\dagger}" * cell.is_worse + r"^{\ddagger}" * cell.is_untested
    if cell.deviation is not None:
        after += rf"_{{\pm {percent(cell.deviation)}}}"
    return [number, f"${after}$" if after else ""]


def numbers_table(
    caption: str,
    methods: Sequence[str],
    columns: Sequence[NumberColumn],
    ranks: Sequence[float] = (),
) -> str:
    head = []
    for line in range(len(columns[0].headings)):
        cells = [rf"\multicolumn{{2}}{{c}}{{{escaped(c.headings[line])}}}" for c in columns]
        first, last = ("", "") if line else ("Method", "Mean rank")
        head.append(_line([first, *cells, *[last] * bool(ranks)]))
    body = [
        _line(
            [
                escaped(method),
                *(part for column in columns for part in _number(column.cells[row])),
                *([f"{ranks[row]:.2f}"] if ranks else []),
            ]
        )
        for row, method in enumerate(methods)
    ]
    width = max(map(len, methods)) + 11 * bool(ranks)
    width += sum(max(10, *map(len, column.headings)) + 2 for column in columns)
    return _environment(
        caption, "l" + "r@{}l" * len(columns) + "r" * bool(ranks), head, body, width
    )
