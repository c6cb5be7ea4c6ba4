"""Predictions as a matrix of documents by labels: in memory, or saved as PECOS saves them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from harness.core.documents import Split
from harness.core.errors import HarnessError
from harness.core.scores import scores_from_entries, sparse_scores
from harness.core.strings import one_line
from harness.data.dataset import Dataset
from harness.data.formats import jsonl
from harness.data.formats.matrices import read_matrix
from harness.data.names import SplitName
from harness.data.splitting.samples import Size
from harness.evaluation.outside.columns import LabelColumns
from harness.evaluation.outside.order import is_aligned
from harness.evaluation.predictions import GivenLabels
from harness.system.files import DAMAGED_ARRAYS


def read_ids(source: str | Path | Sequence[str]) -> list[str]:
    """One id on each line. Only the end of the file may be blank, since the order matters."""
    if not isinstance(source, str | Path):
        return [str(id_) for id_ in source]
    path = Path(source)
    ids = [line.strip() for line in jsonl.file_lines(path)]
    while ids and not ids[-1]:
        ids.pop()
    if "" in ids:
        raise HarnessError(f"{path}, line {ids.index('') + 1} is empty. Put one id on each line.")
    return ids


def _usual_rows(data: Dataset, split: SplitName, size: Size, height: int, name: str) -> list[str]:
    """The whole split or one of its known samples, in the order of `harness data export`."""
    sizes: tuple[Size, ...] = ("full", size, "z95")
    for sample in sizes:
        if len(ids := data.split(split, sample).ids) == height:
            return list(ids)
    raise HarnessError(
        f"{name} has {height:,} rows for {len(data.split(split, size)):,} documents. Check "
        f"--dataset and --sample, or name the document of each row with {_rows_option(split)}."
    )


def _rows_option(split: SplitName) -> str:
    in_import = " (in an import, --validation-documents)" if split == "validation" else ""
    return f"--documents FILE{in_import}"


def _usual_columns(data: Dataset, width: int, name: str) -> list[list[str]]:
    """In a published layout a column's number is its label, but our own order has 10 before 2."""
    ids, numbers = list(data.labels.ids), [str(column) for column in range(width)]
    orders = [ids] if width == len(ids) else []
    # A published label space may have labels that no document has.
    if ids != numbers and set(ids) <= set(numbers):
        orders.append(numbers)
    if not orders:
        raise HarnessError(
            f"{name} has {width:,} columns, and the data set {len(ids):,} labels. Name the label "
            "of each column with --labels FILE."
        )
    return orders


def _fits(
    matrix: sparse.csr_array, data: Dataset, split: Split, rows: Sequence[str], ids: Sequence[str]
) -> bool:
    place = {id_: row for row, id_ in enumerate(split.ids)}
    known = [row for row, id_ in enumerate(rows) if id_ in place]
    columns = LabelColumns(data.labels).of(ids)
    inside = np.flatnonzero(columns < len(data.labels))
    own = matrix[known][:, inside].tocoo()
    shape = (len(known), len(data.labels))
    scores = scores_from_entries(own.row, columns[inside][own.col], own.data.astype(float), shape)
    return is_aligned(scores, split.gold[[place[rows[row]] for row in known]])


def _as_sparse(source: Any, name: str) -> sparse.csr_array:
    """A dense matrix has a score in every cell but those that hold NO_SCORE."""
    if isinstance(source, Path) and source.suffix.lower() == ".npz":
        return read_matrix(source)
    if sparse.issparse(source):
        (matrix := sparse.csr_array(source, copy=True)).sum_duplicates()
        return matrix
    try:
        dense = np.load(source, mmap_mode="r") if isinstance(source, Path) else np.asarray(source)
        if dense.ndim != 2 or dense.dtype.kind not in "biuf" or np.isnan(dense).any():
            raise ValueError("it is no table of numbers")
    except (*DAMAGED_ARRAYS, AttributeError) as error:
        raise HarnessError(f"Cannot read {name} as a matrix: {one_line(error)}.") from None
    return sparse_scores(dense.astype(np.result_type(dense.dtype, np.float32), copy=False))


def read_predictions_matrix(
    source: Any,
    name: str,
    data: Dataset,
    split: SplitName,
    size: Size,
    document_ids: Sequence[str] | None,
    column_ids: Sequence[str] | None,
) -> Iterator[tuple[str, GivenLabels]]:
    """Rows or columns without ids are taken in a usual order, if the gold labels confirm it."""
    matrix = _as_sparse(source, name)
    if document_ids is not None and matrix.shape[0] != len(document_ids):
        raise HarnessError(
            f"{name} has {matrix.shape[0]:,} rows for {len(document_ids):,} document ids."
        )
    if column_ids is not None and len(column_ids) != matrix.shape[1]:
        raise HarnessError(
            f"{name} has {matrix.shape[1]:,} columns, and --labels {len(column_ids):,} ids."
        )
    if np.iscomplexobj(matrix.data) or not np.isfinite(matrix.data).all():
        raise HarnessError(f"{name} needs a finite number as each score.")
    rows = document_ids or _usual_rows(data, split, size, matrix.shape[0], name)
    orders = [column_ids] if column_ids else _usual_columns(data, matrix.shape[1], name)
    if not (document_ids and column_ids):
        orders = [ids for ids in orders if _fits(matrix, data, data.splits[split], rows, ids)]
    if len(orders) != 1:
        raise HarnessError(
            f"The order of the rows and columns of {name} cannot be verified: it is not that of "
            "`harness data export` or of the data set's files, or the scores are too weak to show "
            f"it. Name both, with one id on each line: --labels FILE {_rows_option(split)}. "
            "In Python, pass them as lists."
        )
    (ids,) = orders
    for row, (start, end) in enumerate(pairwise(matrix.indptr.tolist())):
        own = [ids[column] for column in matrix.indices[start:end].tolist()]
        scores = matrix.data[start:end].astype(float).tolist()
        yield f"{name}, row {row + 1}", GivenLabels(rows[row], own, scores, [None] * len(own))
