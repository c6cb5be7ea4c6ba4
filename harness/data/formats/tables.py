"""Read the rows of CSV, TSV, xlsx, Parquet and JSON files. Every value comes as text."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from harness.core import limits
from harness.core.errors import HarnessError
from harness.data.formats import jsonl
from harness.data.formats.delimited import Quotes, csv_rows, known_columns
from harness.data.formats.header import LINES_ABOVE_HEADER, Line, under_header
from harness.data.formats.json_array import json_rows
from harness.data.formats.jsonl import Row, column_name
from harness.data.names import FILE_STEMS
from harness.system.progress import log

_JSON_LINES, _DELIMITED = (".jsonl", ".ndjson"), (".csv", ".tsv", ".txt")
PLAIN_SUFFIXES = (*_DELIMITED, *_JSON_LINES, ".json", ".parquet", ".xlsx")
SUFFIXES = (*jsonl.SUFFIXES, ".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")
_LONGEST_EXCEL_CELL = 32_767


def read_rows(
    path: Path, wanted: Collection[str], encoding: str = "utf-8", quotes: Quotes | None = None
) -> Iterator[Row]:
    """A table's header is the first row that holds one of the `wanted` column names."""
    suffix = plain_suffix(path)
    if suffix == ".xlsx":
        return under_header(_sheet_lines(path, wanted), wanted, str(path))
    if suffix == ".parquet":
        return _parquet_rows(path)
    if suffix in _DELIMITED:
        return delimited_rows(path, wanted, encoding, quotes)
    if suffix in _JSON_LINES:
        return jsonl.read_lines(path, encoding)
    if suffix == ".json":
        return json_rows(path, encoding)
    raise HarnessError(f"Cannot tell the format of {path}. Use {', '.join(PLAIN_SUFFIXES)}.")


def plain_suffix(path: Path) -> str:
    """That of the file once it is unpacked. fastText's cooking.train is a text file."""
    from fsspec.utils import infer_compression

    name = Path(path.name.lower())
    suffix = (Path(name.stem) if infer_compression(name.name) else name).suffix
    return ".txt" if any(suffix[1:] in stems for stems in FILE_STEMS.values()) else suffix


def is_table(path: Path, wanted: Collection[str], encoding: str) -> bool:
    """A .tsv or .txt file is one only if it has a header."""
    if (suffix := plain_suffix(path)) not in (".tsv", ".txt"):
        return suffix in PLAIN_SUFFIXES
    lines = islice(jsonl.filled_lines(path, encoding), LINES_ABOVE_HEADER)
    for _, line in lines:
        # A label or a text can be the word "title", and prose can list such words.
        if "__label__" in line or re.search(r"\t<?\w+://", line):
            continue
        known = known_columns(line, wanted)
        count = known["\t"] if "\t" in line else max(known.values())
        if count >= (1 if suffix == ".tsv" else 2):
            return True
    return False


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
    from harness.data.formats.parquet import parquet_records

    return typed_rows(parquet_records(path), str(path))


def delimited_rows(
    path: Path, wanted: Collection[str], encoding: str, quotes: Quotes | None = None
) -> Iterator[Row]:
    with jsonl.opened_text(path, encoding) as text:
        yield from csv_rows(text, str(path), wanted, quotes)


def _sheet_lines(path: Path, wanted: Collection[str]) -> Iterator[Line]:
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
            column_name(str(cell)) in wanted
            for row in islice(sheet.values, LINES_ABOVE_HEADER)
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
    # A workbook holds each text once, however many cells have it.
    values = chain.from_iterable(sheets[0].values)
    limits.check_unpacked(sum(len(value) for value in values if isinstance(value, str)), path)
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
