"""Read a file of predictions in whichever format it has."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.core.errors import HarnessError
from harness.core.labels import LabelSpace
from harness.data.readers import jsonl
from harness.evaluation.outside import annif
from harness.evaluation.outside.matrices import read_ids, read_predictions_matrix
from harness.evaluation.predictions import Prediction, read_predictions


@dataclass(frozen=True)
class PredictionsFile:
    """`documents` and `labels` are files that name the rows and columns of a matrix."""

    path: Path
    documents: Path | None = None
    labels: Path | None = None

    @property
    def is_matrix(self) -> bool:
        return self.path.suffix.lower() == ".npz"

    def read(
        self, document_ids: Sequence[str], labels: LabelSpace
    ) -> Iterable[tuple[str, Prediction]]:
        """Each prediction with its place. A matrix's rows are by default these documents."""
        if str(self.path) == "-":
            return read_predictions(self.path)
        if not self.path.exists():
            raise HarnessError(f"There is no file {self.path}.")
        if self.is_matrix:
            rows = read_ids(self.documents) if self.documents else document_ids
            columns = read_ids(self.labels) if self.labels else None
            return read_predictions_matrix(self.path, rows, labels, columns)
        if self.path.is_dir():
            return annif.read_folder(self.path)
        if self.path.is_file():  # A pipe can be read only once.
            with jsonl.opened(self.path) as stream:
                start = stream.read(1000).lstrip(b"\xef\xbb\xbf \t\r\n")
            if start.startswith((annif.HEADING.encode(), b"<")):
                return annif.read_listing(self.path)
        return read_predictions(self.path)
