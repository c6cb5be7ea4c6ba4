"""A split's scores on disk, in files of consecutive documents."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from harness.core.errors import HarnessError
from harness.core.scores import Scores
from harness.core.strings import one_line
from harness.system.files import DAMAGED_ARRAYS, read_json, write_json

# Reading a batch has a cost that grows with the labels, so small sparse ones are joined.
_ROWS_A_FILE, _ENTRIES_A_FILE = 2000, 4_000_000


def _stacked(batches: Sequence[sparse.csr_array]) -> sparse.csr_array:
    return batches[0] if len(batches) == 1 else sparse.vstack(batches, format="csr")


def _joined(batches: Iterable[Scores]) -> Iterator[Scores]:
    waiting: list[sparse.csr_array] = []
    rows = entries = 0
    for scores in batches:
        is_dense = isinstance(scores, np.ndarray)
        if waiting and (is_dense or rows >= _ROWS_A_FILE or entries >= _ENTRIES_A_FILE):
            yield _stacked(waiting)
            waiting, rows, entries = [], 0, 0
        if is_dense:
            yield scores
        else:
            waiting.append(scores)
            rows, entries = rows + scores.shape[0], entries + scores.size
    if waiting:
        yield _stacked(waiting)


def _load_sparse(path: Path) -> sparse.csr_array:
    scores = sparse.csr_array(sparse.load_npz(path))
    scores.check_format()  # Compiled code trusts every index.
    return scores


class ScratchScores:
    """Scores that only this process reads again, so they need no checksums and no checks."""

    def __init__(self, path: Path, batches: Iterable[Scores]) -> None:
        self._path = path
        # Each batch's shape, and the type and size of each of its arrays.
        self._layouts: list[tuple[tuple[int, ...], list[tuple[np.dtype, int]]]] = []
        with path.open("wb") as file:
            for scores in _joined(batches):
                if isinstance(scores, np.ndarray):
                    arrays = [scores]
                else:
                    arrays = [scores.data, scores.indices, scores.indptr]
                self._layouts.append((scores.shape, [(own.dtype, own.size) for own in arrays]))
                file.writelines(own.ravel().data for own in arrays)

    def __iter__(self) -> Iterator[Scores]:
        with self._path.open("rb") as file:
            for shape, parts in self._layouts:
                arrays = tuple(np.fromfile(file, dtype, size) for dtype, size in parts)
                yield (
                    arrays[0].reshape(shape)
                    if len(arrays) == 1
                    else sparse.csr_array(arrays, shape)
                )


@dataclass(frozen=True)
class ScoreStore:
    """Can be gone through many times, with one batch in memory."""

    folder: Path

    @classmethod
    def write(cls, folder: Path, ids: Sequence[str], batches: Iterable[Scores]) -> ScoreStore:
        folder.mkdir(parents=True)
        for number, scores in enumerate(_joined(batches)):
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
                yield np.load(path) if path.suffix == ".npy" else _load_sparse(path)

    def batches_with_ids(self) -> Iterator[tuple[list[str], Scores]]:
        ids, end = self.ids, 0
        for scores in self:
            start, end = end, end + scores.shape[0]
            yield ids[start:end], scores
        with self._reading():
            if end != len(ids):  # A lost file would shift every later row to another document.
                raise ValueError(f"{end} rows for {len(ids)} documents")
