"""Read CSV and TSV."""

from __future__ import annotations

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import IO, Literal, NamedTuple

from harness.core import limits
from harness.core.errors import HarnessError
from harness.data.formats.header import LINES_ABOVE_HEADER, Line, under_header
from harness.data.formats.jsonl import Row, column_name

# A quotation mark is text like any other, or it encloses a cell whatever that holds.
Quotes = Literal["text", "enclose"]


class _Dialect(NamedTuple):
    delimiter: str = ","
    is_spaced: bool = False  # A space follows each delimiter.
    delimiters_in_header: int = 0

    def is_whole_row(self, line: str) -> bool:
        return line.count(self.delimiter) == self.delimiters_in_header > 0

    def looks_like_row(self, line: str) -> bool:
        """A space follows the commas of prose, and none those that a program puts between cells."""
        if self.is_spaced or self.delimiter == "\t":
            return self.is_whole_row(line)
        tight = re.findall(rf"{re.escape(self.delimiter)}(?!\s)", line)
        return len(tight) >= self.delimiters_in_header > 0


def csv_rows(
    text: IO[str], name: str, wanted: Collection[str], quotes: Quotes | None = None
) -> Iterator[Row]:
    lines = limits.bounded_lines(text, name)
    head = list(islice(lines, LINES_ABOVE_HEADER))
    records = _records(chain(head, lines), _dialect(head, wanted), name, quotes)
    return under_header(records, wanted, name)


def known_columns(line: str, wanted: Collection[str]) -> dict[str, int]:
    """For each possible delimiter, how many of the line's cells are `wanted` column names."""
    return {
        mark: sum(column_name(cell[:99]) in wanted for cell in line.split(mark)) for mark in ",;\t|"
    }


def _dialect(head: list[str], wanted: Collection[str]) -> _Dialect:
    """That of the delimiter which cuts the header into the most known names."""
    for line in head:
        known = known_columns(line, wanted)
        if any(known.values()):
            best = max(known, key=known.__getitem__)
            return _Dialect(best, f"{best} " in line, line.count(best))
    return _Dialect()


def _records(
    lines: Iterable[str], dialect: _Dialect, name: str, quotes: Quotes | None
) -> Iterator[Line]:
    csv.field_size_limit(limits.LINE_CHARACTERS)
    record_lines: list[str] = []  # Those of the record that is being read.

    def lines_to_parse() -> Iterator[str]:
        for line, next_line in pairwise(chain(lines, [None])):
            # Many programs write TSV with no quoting: one row a line, and `"` as plain text.
            is_plain_tsv = (
                dialect.delimiter == "\t"
                and not (quotes or record_lines)
                and dialect.is_whole_row(line or "")
                and (next_line is None or dialect.is_whole_row(next_line))
            )
            record_lines.append(line or "")
            yield _with_valid_quotes(record_lines[-1]) if is_plain_tsv else record_lines[-1]

    reader = csv.reader(
        lines_to_parse(),
        delimiter=dialect.delimiter,
        quoting=csv.QUOTE_NONE if quotes == "text" else csv.QUOTE_MINIMAL,
        strict=True,
        skipinitialspace=dialect.is_spaced,
    )
    start = 1
    try:
        for cells in reader:
            place = f"{name}, line {start}"
            if not quotes:
                _check_swallowed_rows(record_lines, dialect, place)
            record_lines.clear()
            yield place, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise HarnessError(
            f"{name}, line {start}: {error}. A cell that starts with a quotation mark must end "
            "with one, and double those inside it. If no cell is quoted, put 'quotes: text' in a "
            "dataset.yaml."
        ) from None


def _with_valid_quotes(line: str) -> str:
    """A TSV line that is one whole row, with any stray quotation marks kept as text."""
    if '"' not in line:
        return line
    cells = line.rstrip("\n").split("\t")
    with suppress(csv.Error):
        if len(next(csv.reader([line], delimiter="\t", strict=True))) == len(cells):
            return line
    return "\t".join('"' + cell.replace('"', '""') + '"' for cell in cells) + "\n"


def _check_swallowed_rows(lines: list[str], dialect: _Dialect, place: str) -> None:
    """A stray quotation mark makes one cell of all the rows up to the next one."""
    rows = [line for line in lines if line.strip()]
    if len(rows) > 1 and sum(map(dialect.looks_like_row, rows)) > 2 / 3 * len(rows):
        raise HarnessError(
            f"{place}: a quoted cell spans {len(rows)} lines that look like rows. If they are, "
            "put that cell in quotation marks and double the one inside it. Or put a line in a "
            "dataset.yaml: 'quotes: text' if no cell is quoted, and 'quotes: enclose' if these "
            "lines are one cell."
        )
