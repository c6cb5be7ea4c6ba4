"""Tables for a paper. They need the packages booktabs and graphicx."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

from harness.core.strings import one_line
from harness.reports.tables.table import NOTHING, Cell, Score, Table, is_numeric, text_of

PREAMBLE = "% Needs \\usepackage{booktabs,graphicx}.\n"
# A table of more characters than this is scaled down to the width of the text.
_WIDEST = 75
_WIDEST_SCORE = "81.75±0.12"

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


def _line(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _score(cell: Cell | Score) -> str:
    """The number, and what follows it in a column of its own, so that the numbers line up."""
    if isinstance(cell, Cell) and cell != NOTHING:  # A published figure, or why there is none.
        return rf"\multicolumn{{2}}{{c}}{{\textit{{{escaped(text_of(cell))}}}}}"
    if not isinstance(cell, Score) or cell.value is None:
        return "-- & "
    number = rf"\textbf{{{cell.number}}}" if cell.is_best else cell.number
    after = f"^{{{escaped(cell.mark).strip('$')}}}" if cell.mark else ""
    if cell.deviation is not None:
        after += rf"_{{\pm {cell.metric.format(cell.deviation)}}}"
    caveat = rf"\,{{\tiny {escaped(cell.small_print)}}}" if cell.small_print else ""
    return f"{number} & ${after}${caveat}" if after else f"{number} & {caveat}"


def latex(table: Table, subheader: Sequence[str] = ()) -> str:
    """A `table*` environment. The `subheader` is a second line of headings."""
    head = [table.header, subheader] if subheader else [table.header]
    alignment, width, columns = "", 0, []
    for place, cells in enumerate(table.columns):
        headings, texts = [line[place] for line in head], [text_of(cell) for cell in cells]
        if any(isinstance(cell, Score) for cell in cells):
            beside = [c.effort if isinstance(c, Score) else text_of(c) for c in cells]
            alignment, texts = alignment + "r@{}l", [_WIDEST_SCORE, *beside]
            spanning = (rf"\multicolumn{{2}}{{c}}{{{escaped(text)}}}" for text in headings)
            columns.append([*spanning, *map(_score, cells)])
        else:
            alignment += "r" if is_numeric(cells) else "l"
            columns.append([escaped(text) for text in (*headings, *texts)])
        width += max(map(len, [*headings, *texts])) + 2
    lines = [_line(cells) for cells in zip(*columns, strict=True)]
    grid = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", *lines[: len(head)], r"\midrule"]
    grid += [*lines[len(head) :], r"\bottomrule", r"\end{tabular}"]
    if width > _WIDEST:
        grid = [r"\resizebox{\textwidth}{!}{%", *grid[:-1], grid[-1] + "}"]
    caption = f"{table.title}. {table.note}".strip() if table.title else table.note
    start = [r"\begin{table*}", r"\centering\small", rf"\caption{{{escaped(caption)}}}\smallskip"]
    return "\n".join([*start, *grid, r"\end{table*}"]) + "\n"
