"""Predictions as a matrix of documents by labels: in memory, or saved as PECOS saves them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from harness.core.errors import HarnessError
from harness.core.scores import sparse_scores
from harness.core.strings import one_line
from harness.data.dataset import Dataset
from harness.data.formats import jsonl
from harness.data.formats.matrices import read_matrix
from harness.data.layouts.official import document_id
from harness.evaluation.predictions import PredictedLabel, Prediction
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


def _column_ids(data: Dataset, width: int, name: str, *, is_file: bool) -> Sequence[str]:
    """In PECOS's layout a column's number is its label, but `LabelSpace.ids` sorts 10 before 2."""
    ids, numbers = data.labels.ids, [str(column) for column in range(width)]
    if is_file and data.splits["test"].documents[0].id == document_id("test", 0):
        return numbers
    if width != len(ids):
        raise HarnessError(
            f"{name} has {width:,} columns, and the data set {len(ids):,} labels. Name the label "
            "of each column with --labels FILE."
        )
    if is_file and ids != numbers and set(ids) == set(numbers):
        raise HarnessError(
            f"The columns of {name} may go by the labels' numbers, or by their order as text. Name "
            "the label of each column with --labels FILE."
        )
    return ids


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
    document_ids: Sequence[str],
    column_ids: Sequence[str] | None,
) -> Iterator[tuple[str, Prediction]]:
    matrix = _as_sparse(source, name)
    if matrix.shape[0] != len(document_ids):
        raise HarnessError(
            f"{name} has {matrix.shape[0]:,} rows for {len(document_ids):,} documents. Check "
            "--dataset, or name the document of each row with --documents FILE."
        )
    if column_ids is not None and len(column_ids) != matrix.shape[1]:
        raise HarnessError(
            f"{name} has {matrix.shape[1]:,} columns, and --labels {len(column_ids):,} ids."
        )
    if np.iscomplexobj(matrix.data) or not np.isfinite(matrix.data).all():
        raise HarnessError(f"{name} needs a finite number as each score.")
    ids = column_ids or _column_ids(data, matrix.shape[1], name, is_file=isinstance(source, Path))
    for row, (start, end) in enumerate(pairwise(matrix.indptr.tolist())):
        entries = (array[start:end].tolist() for array in (matrix.indices, matrix.data))
        predicted = [
            PredictedLabel(ids[column], None, float(score), None)
            for column, score in zip(*entries, strict=True)
        ]
        yield f"{name}, row {row + 1}", Prediction(document_ids[row], predicted)
