"""Two array operations for which numpy's own are several times slower."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy import sparse


class Lookup:
    """The positions of distinct integer keys, through a hash table."""

    def __init__(self, keys: np.ndarray) -> None:
        self._index = pd.Index(keys)
        # pandas builds the table on first use, and threads must not race to do that.
        self.positions(keys[:1])

    def __len__(self) -> int:
        return len(self._index)

    def positions(self, keys: np.ndarray) -> np.ndarray:
        """-1 for a key that is not there."""
        return self._index.get_indexer(keys.astype(self._index.dtype, copy=False))


def group_maxima(groups: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """Take the maximum over groups of rows.

    Parameters
    ----------
    groups : scipy.sparse.csr_array
        Groups by rows of `values`, with an entry for each member.
    values : numpy.ndarray

    Returns
    -------
    numpy.ndarray
        One row for each group. No entry is below 0.
    """
    maxima = np.zeros((groups.shape[0], values.shape[1]), values.dtype)
    sizes = np.diff(groups.indptr)
    for place in range(sizes.max(initial=0)):
        rows = np.flatnonzero(sizes > place)
        maxima[rows] = np.maximum(maxima[rows], values[groups.indices[groups.indptr[rows] + place]])
    return maxima
