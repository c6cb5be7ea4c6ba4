"""Folds for out-of-fold predictions, which one approach needs to train on another's scores."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from harness.core.documents import Split
from harness.core.errors import HarnessError


class Fold(NamedTuple):
    """One division of a training split.

    Attributes
    ----------
    train : Split
        The documents to fit on.
    held_out : Split
        The documents to predict.
    rows : numpy.ndarray
        The position of each held-out document in the whole split.
    """

    train: Split
    held_out: Split
    rows: np.ndarray


def round_robin_folds(split: Split, folds: int, rows: np.ndarray | None = None) -> Iterator[Fold]:
    """Hold each document out once, assigning the documents to the folds in turn.

    Round-robin folds keep similar consecutive documents in the training part.

    Parameters
    ----------
    split : Split
        The training split.
    folds : int
        The number of folds.
    rows : numpy.ndarray, optional
        Hold out only the documents at these positions. All others are in every training part.

    Yields
    ------
    Fold

    Raises
    ------
    HarnessError
        If a fold would be empty, or its training part would have no label.
    """
    all_rows = np.arange(len(split))
    for number in range(folds):
        held_out = (all_rows if rows is None else rows)[number::folds]
        train = split.take(np.setdiff1d(all_rows, held_out))
        if not (len(held_out) and train.gold.nnz):
            raise HarnessError(f"Too few labelled training documents for {folds} folds.")
        yield Fold(train, split.take(held_out), held_out)
