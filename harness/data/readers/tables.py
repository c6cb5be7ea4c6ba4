"""Read the rows of CSV, TSV, xlsx, Parquet and JSON Lines files. Every value comes as text."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from harness.core import limits
from harness.core.errors import HarnessError
from harness.data.readers import jsonl
from harness.data.readers.jsonl import Row, column_name
from harness.system.progress import log

SUFFIXES = (*jsonl.SUFFIXES, ".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")
_LINES_ABOVE_HEADER = 20
_LONGEST_EXCEL_CELL = 32_767

# Cells, and the place that they came from.
_Line = tuple[str, list[Any]]


def read_rows(path: Path, wanted: Collection[str]) -> Iterator[Row]:
    """A table's header is the first row that holds one of the `wanted` column names."""
    name = path.name.lower()
    if name.endswith(".xlsx"):
        return _under_header(_sheet_lines(path, wanted), wanted, str(path))
    if name.endswith(".parquet"):
        return _parquet_rows(path)
    if re.search(r"\.[ct]sv(\.gz)?$", name):
        return _csv_file_rows(path, wanted)
    if re.search(r"\.(jsonl?|ndjson)(\.\w+)?$", name):
        return jsonl.read_lines(path)
    raise HarnessError(
        f"Cannot tell the format of {path}. Use .csv, .tsv, .jsonl, .parquet or .xlsx."
    )


def as_text(value: Any) -> Any:
    """Whole numbers become text, so that the label 4315 and the label "4315" are the same."""
    if isinstance(value, list):
        return [as_text(part) for part in value]
    if isinstance(value, float) and math.isnan(value):
        return None
    whole = type(value) is int or (isinstance(value, float) and value.is_integer())
    return str(int(value)) if whole else value


def typed_rows(records: Iterable[Mapping[str, Any]], name: str) -> Iterator[Row]:
    for number, record in enumerate(records, 1):
        yield f"{name}, row {number}", {column_name(k): as_text(v) for k, v in record.items()}


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            limits.check_unpacked(sum(group.total_byte_size for group in groups), path)
            batches = (batch.to_pylist() for batch in file.iter_batches(1000))
            yield from typed_rows(chain.from_iterable(batches), str(path))
    except (OSError, pyarrow.ArrowException) as error:
        raise HarnessError(f"Cannot read {path} as Parquet: {error}") from None


def _csv_file_rows(path: Path, wanted: Collection[str]) -> Iterator[Row]:
    with jsonl.opened(path) as stream:
        yield from csv_rows(stream, str(path), wanted)


def csv_rows(stream: IO[bytes], name: str, wanted: Collection[str]) -> Iterator[Row]:
    try:
        text = limits.bounded_lines(io.TextIOWrapper(stream, "utf-8-sig"), name)
        head = list(islice(text, _LINES_ABOVE_HEADER))
        lines = _csv_lines(chain(head, text), *_dialect(head, wanted), name)
        yield from _under_header(lines, wanted, name)
    except UnicodeDecodeError:
        raise HarnessError(f'{name} is not UTF-8 text. Save it as "CSV UTF-8".') from None


def _dialect(head: list[str], wanted: Collection[str]) -> tuple[str, bool]:
    """The delimiter that cuts the header into the most known names, and if a space follows it."""
    for line in head:
        header_rows = {
            mark: sum(column_name(cell) in wanted for cell in line.split(mark)) for mark in ",;\t|"
        }
        if any(header_rows.values()):
            best = max(header_rows, key=header_rows.__getitem__)
            return best, f"{best} " in line
    return ",", False


def _csv_lines(text: Iterable[str], delimiter: str, spaced: bool, name: str) -> Iterator[_Line]:
    csv.field_size_limit(limits.LINE_CHARACTERS)
    reader = csv.reader(text, delimiter=delimiter, strict=True, skipinitialspace=spaced)
    start = 1
    try:
        for cells in reader:
            yield f"{name}, line {start}", cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise HarnessError(
            f"{name}, line {start}: {error}. A cell that starts with a quotation mark must end "
            "with one, and double those inside it."
        ) from None


def _sheet_lines(path: Path, wanted: Collection[str]) -> Iterator[_Line]:
    import openpyxl

    try:
        limits.check_zip(path)
        book = openpyxl.load_workbook(path, data_only=True)
    except HarnessError:
        raise
    except Exception as error:  # Zip, XML and openpyxl each have errors of their own.
        raise HarnessError(f"Cannot read {path} as an xlsx workbook: {error}") from None
    sheets = [
        sheet
        for sheet in book.worksheets
        if any(
            column_name(cell) in wanted
            for row in islice(sheet.values, _LINES_ABOVE_HEADER)
            for cell in row
        )
    ] or book.worksheets[:1]
    if len(sheets) > 1:
        names = " and ".join(repr(sheet.title) for sheet in sheets)
        raise HarnessError(f"{path} has a table in each of the sheets {names}. Keep one.")
    if sheets[0].max_row * sheets[0].max_column > limits.SHEET_CELLS:
        raise HarnessError(
            f"{path} spans {sheets[0].dimensions}, past the limit of {limits.SHEET_CELLS:,} cells. "
            "Delete its empty rows and columns, or save it as CSV."
        )
    for number, cells in enumerate(sheets[0].iter_rows(), 1):
        place = f"{path}, row {number}"
        yield place, [_sheet_value(cell, place) for cell in cells]


def _sheet_value(cell: Any, place: str) -> Any:
    """What the sheet shows. A date, a fraction or an error stays a value that is no text."""
    from openpyxl.utils.escape import unescape

    if cell.data_type == "e":
        return ValueError(cell.value)
    if not isinstance(value := "" if cell.value is None else as_text(cell.value), str):
        return value
    if len(value) == _LONGEST_EXCEL_CELL:
        log.warning("%s has a cell of Excel's greatest length, so it was probably cut.", place)
    padded = value and cell.data_type == "n" and set(cell.number_format) == {"0"}
    return value.zfill(len(cell.number_format)) if padded else unescape(value)


def _filled(cell: Any) -> bool:
    return bool(str(cell).strip())


def _under_header(lines: Iterator[_Line], wanted: Collection[str], name: str) -> Iterator[Row]:
    lines = (line for line in lines if any(map(_filled, line[1])))
    above = []
    for place, cells in islice(lines, _LINES_ABOVE_HEADER):  # noqa: B007
        if any(column in wanted for column in map(column_name, cells)):
            break
        above.append(cells)
    else:
        first_cells = (
            ", ".join(repr(str(cell)[:30]) for cell in above[0][:8]) if above else "nothing"
        )
        raise HarnessError(
            f"{name} has no header with a column such as {', '.join(list(wanted)[:4])}. Its first "
            f"row holds {first_cells}."
        )
    header = [column_name(cell) for cell in cells]
    if twice := [column for column in header if column and header.count(column) > 1]:
        raise HarnessError(f"{place} has the column {twice[0]!r} twice.")
    width = max(number for number, column in enumerate(header, 1) if column)
    for place, cells in lines:
        if len(cells) < width or any(map(_filled, cells[width:])):
            raise HarnessError(
                f"{place} has {len(cells)} cells, and the header has {width}. A cell that holds "
                "the delimiter or a line break needs quotation marks."
            )
        # Files that were joined repeat their header.
        if [column_name(str(cell)[:99]) for cell in cells[:width]] != header[:width]:
            yield (
                place,
                {column: cell for column, cell in zip(header, cells, strict=False) if column},
            )
