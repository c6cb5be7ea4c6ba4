"""Read a sparse matrix that SciPy saved."""

from __future__ import annotations

from pathlib import Path

from scipy import sparse

from harness.core.errors import HarnessError
from harness.core.limits import check_zip
from harness.core.strings import one_line
from harness.system.files import DAMAGED_ARRAYS


def read_matrix(path: Path) -> sparse.csr_array:
    try:
        check_zip(path)
        matrix = sparse.load_npz(path)
        if hasattr(matrix, "check_format"):
            matrix.check_format()  # Compiled code trusts every index.
        if matrix.ndim != 2:
            raise ValueError("it has one dimension")
        matrix = sparse.csr_array(matrix)
    except DAMAGED_ARRAYS as error:
        raise HarnessError(f"Cannot read {path} as a sparse matrix: {one_line(error)}") from None
    matrix.sum_duplicates()
    return matrix
