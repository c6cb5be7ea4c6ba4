"""A split's scores on disk, one file a batch, exactly as the approach gave them."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from harness.approach import Approach
from harness.documents import Document
from harness.errors import HarnessError, one_line
from harness.files import DAMAGED_ARRAYS, read_json, write_json
from harness.progress import track
from harness.scores import Scores, checked_scores

Scorer = Callable[[Sequence[Document]], Scores]


def score_batch(
    approach: Approach[Any], documents: Sequence[Document], score: Scorer | None = None
) -> Scores:
    """The checked result of `approach.score`, or of another of its ways to score."""
    shape = (len(documents), len(approach.labels))
    return checked_scores((score or approach.score)(documents), shape, type(approach).__name__)


def score_in_batches(
    approach: Approach[Any], documents: Sequence[Document], score: Scorer | None = None
) -> Iterator[Scores]:
    size = approach.documents_per_batch
    for start in track(range(0, len(documents), size), "Scoring"):
        yield score_batch(approach, documents[start : start + size], score)


@dataclass(frozen=True)
class ScoreStore:
    """Can be gone through many times, with one batch in memory."""

    folder: Path

    @classmethod
    def write(cls, folder: Path, ids: Sequence[str], batches: Iterable[Scores]) -> ScoreStore:
        folder.mkdir(parents=True)
        for number, scores in enumerate(batches):
            if isinstance(scores, np.ndarray):
                # By way of memory, since numpy's own writer can overlook a full disk.
                np.save(buffer := io.BytesIO(), scores)
                (folder / f"{number:06}.npy").write_bytes(buffer.getbuffer())
            else:
                sparse.save_npz(folder / f"{number:06}.npz", scores, compressed=False)
        write_json(folder / "ids.json", ids)
        return cls(folder)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except DAMAGED_ARRAYS as error:
            raise HarnessError(
                f"The scores in {self.folder} are damaged ({one_line(error)}). Repeat their run "
                "with --force."
            ) from error

    @property
    def ids(self) -> list[str]:
        with self._reading():
            return read_json(self.folder / "ids.json")

    def __iter__(self) -> Iterator[Scores]:
        with self._reading():
            for path in sorted(self.folder.glob("*.np[yz]")):
                yield np.load(path) if path.suffix == ".npy" else sparse.load_npz(path)

    def batches_with_ids(self) -> Iterator[tuple[list[str], Scores]]:
        ids, end = self.ids, 0
        for scores in self:
            start, end = end, end + scores.shape[0]
            yield ids[start:end], scores
        with self._reading():
            if end != len(ids):  # A lost file would shift every later row to another document.
                raise ValueError(f"{end} rows for {len(ids)} documents")
