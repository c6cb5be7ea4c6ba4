"""The labels of many documents, with each label's text held once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from harness.core.text_arrays import is_filled, strings, text_array, texts_at

_ROWS_AT_ONCE = 2000


def _numbered(labels: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The distinct labels as they first occur, and each label's place among them."""
    encoded = labels.dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


@dataclass(frozen=True, eq=False)
class LabelLists:
    """Row `i` has the `names` whose numbers are `codes[starts[i] : starts[i + 1]]`.

    Some names may be in no row.
    """

    names: pa.Array
    codes: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]]) -> LabelLists:
        """Raises a TypeError if a label is not text."""
        parts = [text_array([])]
        for start in range(0, len(lists), _ROWS_AT_ONCE):
            labels = list(chain.from_iterable(lists[start : start + _ROWS_AT_ONCE]))
            if not all(issubclass(kind, str) for kind in set(map(type, labels))):
                raise TypeError("A label must be text.")
            parts.append(text_array(labels))
        names, codes = _numbered(pa.concat_arrays(parts))
        sizes = np.fromiter(chain([0], map(len, lists)), np.int64)
        return cls(names, codes, sizes.cumsum())

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def counts(self) -> np.ndarray:
        """How often each of the names occurs."""
        return np.bincount(self.codes, minlength=len(self.names))

    @property
    def used_names(self) -> pa.Array:
        return self.names.filter(self.counts > 0)

    def lists(self) -> list[list[str]]:
        used, places = np.unique(self.codes, return_inverse=True)
        labels = np.array(strings(self.names.take(used)), object)[places].tolist()
        return [labels[start:end] for start, end in pairwise(self.starts.tolist())]

    def first_rows(self) -> np.ndarray:
        """For each of the names, the first row that has it, or else the number of rows."""
        firsts = np.full(len(self.names), len(self))
        np.minimum.at(firsts, self.codes, np.repeat(np.arange(len(self)), self.sizes))
        return firsts

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each row, the sum of its labels' `values`, which are given by name."""
        return np.diff(np.concatenate([[0], values[self.codes].cumsum()])[self.starts])

    def take(self, rows: np.ndarray) -> LabelLists:
        sizes = self.starts[rows + 1] - self.starts[rows]
        starts = np.concatenate([[0], sizes.cumsum()])
        places = np.repeat(self.starts[rows] - starts[:-1], sizes) + np.arange(starts[-1])
        return LabelLists(self.names, self.codes[places], starts)

    def where(self, is_kept: np.ndarray) -> LabelLists:
        """With the entries of `codes` that are kept."""
        starts = np.concatenate([[0], is_kept.cumsum()])[self.starts]
        return LabelLists(self.names, self.codes[is_kept], starts)

    def renamed(self, names: Sequence[str]) -> LabelLists:
        """With a new text for each name. Several may become one, and "" removes a label."""
        distinct, numbers = _numbered(text_array(names))
        renamed = LabelLists(distinct, numbers[self.codes], self.starts)
        return renamed if all(names) else renamed.where(is_filled(distinct)[renamed.codes])

    def in_order(self) -> LabelLists:
        """With the names sorted, and each row's labels sorted and distinct."""
        order = pc.sort_indices(self.names).to_numpy()
        columns = np.argsort(order).astype(np.int32)[self.codes]
        parts = np.ones(len(columns), bool), columns, self.starts.copy()
        matrix = sparse.csr_array(parts, shape=(len(self), len(order)))
        matrix.sum_duplicates()
        codes, starts = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int64)
        return LabelLists(self.names.take(order), codes, starts)

    def joined(self, texts: pa.Array) -> pa.Array:
        """For each row, its labels' `texts` one after another. They are given by name."""
        lists = pa.LargeListArray.from_arrays(self.starts, texts_at(texts, self.codes))
        return pc.binary_join(lists, pa.scalar("", texts.type))
