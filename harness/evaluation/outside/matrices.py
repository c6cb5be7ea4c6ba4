"""A matrix of documents by labels in SciPy's .npz format, as PECOS writes its predictions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import sparse

from harness.core.errors import HarnessError
from harness.core.labels import LabelSpace
from harness.core.limits import bounded_lines
from harness.data.readers import jsonl
from harness.data.readers.matrices import read_matrix
from harness.evaluation.predictions import PredictedLabel, Prediction


def read_ids(path: Path) -> list[str]:
    """One id on each line. Only the end of the file may be blank, since the order matters."""
    with jsonl.opened(path) as stream, jsonl.decoded(stream, str(path), None) as text:
        ids = [line.strip() for line in bounded_lines(text, str(path))]
    while ids and not ids[-1]:
        ids.pop()
    if "" in ids:
        raise HarnessError(f"{path}, line {ids.index('') + 1} is empty. Put one id on each line.")
    return ids


def _column_ids(labels: LabelSpace, width: int, path: Path) -> Sequence[str]:
    """Where labels are numbered, as in PECOS's layout, a column's number is its label."""
    ids = labels.ids
    is_numbered = all(id_.isdecimal() and str(int(id_)) == id_ and int(id_) < width for id_ in ids)
    if is_numbered:
        return [str(column) for column in range(width)]
    if width != len(ids):
        raise HarnessError(
            f"{path} has {width:,} columns, and the data set {len(ids):,} labels. Name the label "
            "of each column with --labels FILE."
        )
    return ids


def read_predictions_matrix(
    path: Path,
    document_ids: Sequence[str],
    labels: LabelSpace,
    column_ids: Sequence[str] | None = None,
) -> Iterator[tuple[str, Prediction]]:
    matrix: sparse.csr_array = read_matrix(path)
    if matrix.shape[0] != len(document_ids):
        raise HarnessError(
            f"{path} has {matrix.shape[0]:,} rows for {len(document_ids):,} documents. Check "
            "--dataset, or name the document of each row with --documents FILE."
        )
    if column_ids is not None and len(column_ids) != matrix.shape[1]:
        raise HarnessError(
            f"{path} has {matrix.shape[1]:,} columns, and --labels {len(column_ids):,} ids."
        )
    if np.iscomplexobj(matrix.data) or not np.isfinite(matrix.data).all():
        raise HarnessError(f"{path} needs a finite number as each score.")
    ids = column_ids or _column_ids(labels, matrix.shape[1], path)
    for row, (start, end) in enumerate(pairwise(matrix.indptr.tolist())):
        entries = (array[start:end].tolist() for array in (matrix.indices, matrix.data))
        predicted = [
            PredictedLabel(ids[column], None, float(score), None)
            for column, score in zip(*entries, strict=True)
        ]
        yield f"{path}, row {row + 1}", Prediction(document_ids[row], predicted)
