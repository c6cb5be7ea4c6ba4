"""Read predictions in whichever format they have."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from harness.core.errors import HarnessError
from harness.data.dataset import Dataset
from harness.data.formats import jsonl
from harness.data.names import SplitName
from harness.data.splitting.samples import Size
from harness.evaluation.outside import annif
from harness.evaluation.outside.matrices import read_ids, read_predictions_matrix
from harness.evaluation.predictions import GivenLabels, read_predictions

# A file with one id on each line, or the ids themselves.
Ids: TypeAlias = str | Path | Sequence[str] | None


class PredictionsSource:
    """A file, a folder or a matrix. `documents` and `labels` name a matrix's rows and columns."""

    def __init__(self, source: Any, documents: Ids = None, labels: Ids = None) -> None:
        self.path = Path(source) if isinstance(source, str | os.PathLike) else None
        self._source, self._documents, self._labels = self.path or source, documents, labels
        self.name = str(self.path or "a matrix in memory")
        self.is_matrix = self.path is None or self.path.suffix.lower() in (".npz", ".npy")
        if documents is not None and not self.is_matrix:
            raise HarnessError(f"--documents is for a matrix, and {self.name} names its own.")

    def read(
        self, data: Dataset, split: SplitName, size: Size
    ) -> Iterable[tuple[str, GivenLabels]]:
        """Each prediction with its place."""
        if self.name != "-" and self.path and not self.path.exists():
            raise HarnessError(f"There is no file {self.path}.")
        if self.path is None or self.is_matrix:
            rows = None if self._documents is None else read_ids(self._documents)
            columns = None if self._labels is None else read_ids(self._labels)
            return read_predictions_matrix(
                self._source, self.name, data, split, size, rows, columns
            )
        if self.path.is_dir():
            return annif.read_folder(self.path)
        if self.name != "-" and self.path.is_file():  # A pipe can be read only once.
            with jsonl.opened(self.path) as stream:
                start = stream.read(1000).lstrip(b"\xef\xbb\xbf \t\r\n")
            if start.startswith((annif.HEADING.encode(), b"<")):
                return annif.read_listing(self.path)
        return read_predictions(self.path)
