"""Read a Parquet file, whose encodings can make a few bytes stand for gigabytes."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from harness.core import limits
from harness.core.errors import HarnessError

# About what a row and a value take in a text file, however little they hold.
_BYTES_A_ROW, _BYTES_A_VALUE = 100, 2
_ROWS_AT_ONCE = 1000


def parquet_records(path: Path) -> Iterator[dict[str, Any]]:
    try:
        with pq.ParquetFile(path) as file:
            _check_size(file.metadata, path)
            for batch in file.iter_batches(_ROWS_AT_ONCE):
                yield from batch.to_pylist()
    except (OSError, pa.ArrowException) as error:
        raise HarnessError(f"Cannot read {path} as Parquet: {error}") from None


def _check_size(metadata: pq.FileMetaData, path: Path) -> None:
    """The declared sizes count a repeated text once, so texts are measured without being copied."""
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    chunks = [[group.column(n) for n in range(group.num_columns)] for group in groups]
    limits.check_unpacked(sum(group.total_byte_size for group in groups), path)
    size = _BYTES_A_ROW * sum(group.num_rows for group in groups)
    for own in chunks:
        for number, chunk in enumerate(own):
            size += chunk.num_values * max(_BYTES_A_VALUE, metadata.schema.column(number).length)
    limits.check_unpacked(size, path)
    for number, own in enumerate(chunks):
        if not (texts := [chunk for chunk in own if chunk.physical_type == "BYTE_ARRAY"]):
            continue
        # Arrow cannot leave these packed. Each value may be as long as its whole column chunk.
        spelt_out = [c for c in texts if any(e.startswith("DELTA") for e in c.encodings)]
        packed = {c.path_in_schema for c in texts} - {c.path_in_schema for c in spelt_out}
        longest = sum(chunk.total_uncompressed_size for chunk in spelt_out)
        rows = max(1, min(groups[number].num_rows, limits.UNPACKED_BYTES // max(longest, 1)))
        with pq.ParquetFile(path, metadata=metadata, read_dictionary=list(packed)) as file:
            for batch in file.iter_batches(rows, row_groups=[number]):
                limits.check_unpacked(size := size + sum(map(_text_bytes, batch.columns)), path)


def _text_bytes(values: pa.Array) -> int:
    """With a text counted each time that it is used."""
    if isinstance(values, pa.ExtensionArray):
        return _text_bytes(values.storage)
    if isinstance(values, pa.StructArray):
        return sum(map(_text_bytes, values.flatten()))
    if pa.types.is_nested(values.type):
        return _text_bytes(values.values)
    if isinstance(values, pa.DictionaryArray):
        return pc.sum(_lengths(values.dictionary).take(values.indices)).as_py() or 0
    return pc.sum(_lengths(values)).as_py() or 0


def _lengths(values: pa.Array) -> pa.Array:
    is_text = "string" in str(values.type) or "binary" in str(values.type)
    return (
        pc.binary_length(values.cast(pa.large_binary())) if is_text else pa.repeat(0, len(values))
    )
