"""Write a table as Markdown. Cells stay text."""

from __future__ import annotations

import re

from harness.core.strings import one_line
from harness.reports.tables.table import Table


def _escaped(text: str) -> str:
    # An underscore inside a word has no meaning in Markdown, and approach names are full of them.
    marks = r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
    return re.sub(marks, r"\\\g<0>", one_line(text))


def markdown(table: Table) -> str:
    rows = [table.header, ["---"] * len(table.header), *table.texts]
    grid = "\n".join(f"| {' | '.join(map(_escaped, row))} |" for row in rows)
    parts = [table.title and f"## {_escaped(table.title)}", grid, _escaped(table.note)]
    return "\n\n".join(filter(None, parts)) + "\n"
