"""A table of text, for a terminal, Markdown, HTML or a spreadsheet. Cells always stay text."""

from __future__ import annotations

import csv
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import TextIO

from harness.core.strings import one_line


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    note: str = ""


def percent(fraction: float | None) -> str:
    return "n/a" if fraction is None else f"{100 * fraction:.2f}"


def print_table(table: Table) -> None:
    from rich import box, console, text
    from rich import table as rich_table

    def plain(cell: str) -> text.Text:
        return text.Text(one_line(cell))

    # Cutting a number to fit would misreport it, so a wide table runs on instead.
    output = console.Console(file=sys.stdout, width=10_000)
    drawn = rich_table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for heading in table.header:
        drawn.add_column(plain(heading))
    for row in table.rows:
        drawn.add_row(*map(plain, row))
    if table.title:
        output.print(plain(table.title), style="bold")
    output.print(drawn)
    output.print(plain(table.note), end="\n\n" if table.note else "\n")


def _escaped(text: str) -> str:
    # An underscore inside a word has no meaning in Markdown, and approach names are full of them.
    marks = r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
    return re.sub(marks, r"\\\g<0>", one_line(text))


def markdown(table: Table) -> str:
    rows = [table.header, ["---"] * len(table.header), *table.rows]
    grid = "\n".join(f"| {' | '.join(map(_escaped, row))} |" for row in rows)
    parts = [table.title and f"## {_escaped(table.title)}", grid, _escaped(table.note)]
    return "\n\n".join(filter(None, parts)) + "\n"


def table_html(table: Table) -> str:
    """For a page that has styles of its own, such as a notebook. MathJax leaves it alone."""
    style = "padding:.2rem .6rem .2rem 0;text-align:left;border-bottom:1px solid #8884"

    def row(cells: Sequence[str], tag: str) -> str:
        return (
            "<tr>" + "".join(f'<{tag} style="{style}">{escape(c)}</{tag}>' for c in cells) + "</tr>"
        )

    grid = row(table.header, "th") + "".join(row(cells, "td") for cells in table.rows)
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f'<p style="margin:0"><b>{escape(table.title)}</b></p>'
        f'<table style="border-collapse:collapse;font-size:.9rem">{grid}</table>'
        f"<p><small>{escape(table.note)}</small></p></div>"
    )


def write_csv(rows: Iterable[Sequence[object]], output: TextIO) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    writer = csv.writer(output, lineterminator="\n")
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell) else cell
            for cell in row
        )
