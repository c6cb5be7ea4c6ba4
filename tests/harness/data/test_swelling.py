"""Small files that stand for gigabytes are refused, at the real limits."""

import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from harness import HarnessError, load_dataset
from harness.core import limits
from tests.memory_cap import memory_cap
from tests.support import write_jsonl

ROWS, LONG = 12_000, "wine " * 200_000


def refused(name, message="unpacks to over 200 times", megabytes=150):
    with memory_cap(megabytes=megabytes), pytest.raises(HarnessError, match=message):
        load_dataset(name)


def repeated(text=LONG):
    return pa.DictionaryArray.from_arrays(np.zeros(ROWS, np.int32), pa.array([text]))


COLUMNS = {
    "text": repeated,
    "one list": lambda: pa.ListArray.from_arrays([0, ROWS], repeated()),
    "struct": lambda: pa.StructArray.from_arrays([repeated()], ["en"]),
    "rows of nothing": lambda: pa.nulls(3_000_000),
}


@pytest.mark.parametrize("store_schema", [True, False])
@pytest.mark.parametrize("column", COLUMNS)
def test_parquet_counts_a_value_each_time_that_it_is_used(column, store_schema):
    table = pa.table({"text": COLUMNS[column]()})
    pq.write_table(table, "a.parquet", compression="zstd", store_schema=store_schema)
    refused("a.parquet")


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.binary(50_000)])
@pytest.mark.parametrize("encoding", [None, "DELTA_BYTE_ARRAY"])
def test_parquet_counts_shared_text_of_any_type_and_encoding(kind, encoding, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000_000)
    options = {"use_dictionary": False, "column_encoding": encoding} if encoding else {}
    table = pa.table({"text": pa.array([LONG[:50_000]] * 100, kind)})
    pq.write_table(table, "a.parquet", compression="zstd", **options)
    refused("a.parquet")


def test_a_workbook_counts_a_shared_string_in_each_of_its_cells():
    book = openpyxl.Workbook()
    for row in [("text", "labels"), *[("shared", "a")] * 1000]:
        book.active.append(row)
    book.save("short.xlsx")
    # openpyxl writes each text into its cell, and Excel into one table.
    cell = rb't="inlineStr"><is><t>shared</t></is>', rb't="s"><v>0</v>'
    part = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    with (
        zipfile.ZipFile("short.xlsx") as short,
        zipfile.ZipFile("a.xlsx", "w", zipfile.ZIP_DEFLATED) as long,
    ):
        for name in short.namelist():
            long.writestr(name, short.read(name).replace(*cell).replace(b"</Types>", part.encode()))
        table = f'<sst xmlns="{SHEET_MAIN_NS}"><si><t>{LONG}</t></si></sst>'
        long.writestr("xl/sharedStrings.xml", table)
    refused("a.xlsx")


def test_arff_counts_the_value_that_a_sparse_row_implies():
    header = f"@relation 'r: -C 1'\n@attribute a {{0,1}}\n@attribute title {{'{LONG[:100_000]}'}}\n"
    Path("a.arff").write_text(f"{header}@attribute text string\n@data\n" + "{0 1}\n" * 4000)
    refused("a.arff")


def test_a_long_name_of_a_label_column_is_not_repeated_for_each_row():
    Path("a.csv").write_text(f"text,b,{'a' * 100_000}\n" + "tea,0,1\nwine,1,0\n" * 3000)
    refused("a.csv", "over 1,000 characters")


@pytest.mark.slow
def test_a_json_array_is_measured_before_it_is_kept():
    with Path("a.json").open("wb") as file:
        file.write(b"[")
        file.truncate(limits.JSON_ARRAY_CHARACTERS + 1)  # It takes no room on the disk.
    refused("a.json", "the limit for a JSON array", megabytes=50)


@pytest.mark.slow
def test_one_long_id_label_or_language_costs_only_its_own_length():
    long = "x" * 2_000_000
    for split in ("train", "dev", "test"):
        rows = [{"id": f"{split}{n}", "text": split, "labels": ["a"]} for n in range(5000)]
        rows[-1] |= {"id": split + long, "labels": [long], "language": long}
        write_jsonl(Path(f"set/{split}.jsonl"), rows)
    Path("set/dataset.yaml").write_text("keep_copies: true")
    with memory_cap(megabytes=250):
        assert load_dataset("set").labels.ids_at([0] * 5000 + [1]) == ["a"] * 5000 + [long]
