"""Turn the predictions in a file into score matrices for the documents of a split."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from harness.core.errors import HarnessError
from harness.core.scores import (
    NO_LABEL,
    ranking,
    row_of_entries,
    scores_at,
    scores_from_entries,
    without_pairs,
)
from harness.data.dataset import Dataset
from harness.data.names import SplitName
from harness.data.splitting.samples import Size, sample_rows
from harness.evaluation.outside.columns import LabelColumns
from harness.evaluation.outside.sources import PredictionsSource
from harness.evaluation.predictions import PredictedLabel
from harness.system.progress import log

# A batch ends when it has this many predicted labels, or this many documents.
_ENTRIES_AT_ONCE, _DOCUMENTS_AT_ONCE = 200_000, 5000
_MANY_TIES = 0.2


class Batch(NamedTuple):
    """The matrices have the columns of `LabelColumns`, whose number grows from batch to batch."""

    rows: np.ndarray  # In the split.
    scores: sparse.csr_array
    selected: sparse.csr_array  # As the file marks them.


@dataclass
class _Lines:
    """Some predictions with their labels in flat lists, to be looked up together."""

    rows: list[int] = field(default_factory=list)
    places: list[str] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    labels: list[PredictedLabel] = field(default_factory=list)

    def append(self, row: int, place: str, labels: Sequence[PredictedLabel]) -> None:
        self.rows.append(row)
        self.places.append(place)
        self.sizes.append(len(labels))
        self.labels += labels

    @property
    def is_full(self) -> bool:
        return len(self.labels) >= _ENTRIES_AT_ONCE or len(self.rows) >= _DOCUMENTS_AT_ONCE


class SplitPredictions:
    """Reads a file batch by batch, and notes how much of the split and the labels it covers."""

    def __init__(self, file: PredictionsSource, data: Dataset, name: SplitName, size: Size) -> None:
        self._file, self._data, self._name = file, data, name
        self.split, self.columns = data.split(name, size), LabelColumns(data.labels)
        if not self.split.gold.nnz:
            raise HarnessError(f"No {name} document of {data.name} has a label to compare with.")
        self._is_seen = data.splits["train"].label_counts > 0
        self._waiting = {id_: row for row, id_ in enumerate(self.split.ids)}
        self.has_decisions = False
        self.predicted = self.outside = 0  # All predicted labels, and those that are not ours.
        self._first_outside = ""
        self._first_hits = self._tied = 0  # Documents whose best label is right, or ties.
        self.longest = 0  # The most labels that one document got.
        # The fewest training labels in a ranking that also has others.
        self.fewest_seen: int | None = None

    @property
    def missing(self) -> int:
        """The documents that had no prediction."""
        return len(self._waiting)

    def given(self) -> Iterator[Batch]:
        in_split, seen, lines = set(self._data.splits[self._name].ids), set(), _Lines()
        for place, (id_, labels) in self._file.read(self._data, self._name):
            # Where each split numbers its files from 1, the ids have the split's name in front.
            id_ = id_ if id_ in in_split else f"{self._name}-{id_}"
            if id_ in seen:
                raise HarnessError(f"{place} repeats the document {id_!r}.")
            if id_ not in in_split:
                raise HarnessError(
                    f"{place}: the {self._name} split of {self._data.name} has no document "
                    f"{id_.removeprefix(f'{self._name}-')!r}. Check the data set and the split."
                )
            seen.add(id_)
            if id_ in self._waiting:
                lines.append(self._waiting.pop(id_), place, labels)
            if lines.is_full:
                yield self._batch(lines)
                lines = _Lines()
        if not seen:
            raise HarnessError(f"{self._file.name} holds no predictions.")
        if lines.rows:
            yield self._batch(lines)
        self._warn(seen)

    def not_given(self) -> Iterator[Batch]:
        """An empty ranking for each document that the file lacks."""
        rows = np.fromiter(self._waiting.values(), int)
        for start in range(0, len(rows), _DOCUMENTS_AT_ONCE):
            own = rows[start : start + _DOCUMENTS_AT_ONCE]
            nothing = sparse.csr_array((len(own), len(self.columns)))
            yield Batch(own, nothing, nothing)

    def _batch(self, lines: _Lines) -> Batch:
        rows = np.repeat(np.arange(len(lines.rows)), lines.sizes)
        columns = self.columns.of([label.id for label in lines.labels])
        values = np.array([label.score for label in lines.labels], float)
        shape = (len(lines.rows), len(self.columns))
        scores = scores_from_entries(rows, columns, values, shape)
        if len(repeating := np.flatnonzero(np.diff(scores.indptr) < lines.sizes)):
            raise HarnessError(
                f"{lines.places[repeating[0]]} gives a label twice, perhaps in two spellings."
            )
        if len(outside := np.flatnonzero(columns >= len(self._is_seen))) and not self.outside:
            first = outside[0]
            self._first_outside = f"{lines.labels[first].id!r} in {lines.places[rows[first]]}"
        self.predicted += len(columns)
        self.outside += len(outside)
        self.longest = max(self.longest, *lines.sizes)
        self.has_decisions |= any(label.selected is not None for label in lines.labels)
        marks = np.array([label.selected for label in lines.labels], bool)
        ones = np.ones(marks.sum(), np.float32)
        selected = scores_from_entries(rows[marks], columns[marks], ones, shape)
        if self.split.excluded is not None:
            excluded = self.split.excluded[lines.rows]
            excluded.resize(shape)
            scores, selected = without_pairs(scores, excluded), without_pairs(selected, excluded)
        self._count_seen(scores)
        best, values = ranking(scores, 3)
        self._tied += int(((values[:, 0] == values[:, 2]) & (best[:, 2] != NO_LABEL)).sum())
        ranked = np.flatnonzero((best[:, 0] != NO_LABEL) & (best[:, 0] < len(self._is_seen)))
        gold = self.split.gold[lines.rows]
        self._first_hits += int(np.count_nonzero(scores_at(gold, ranked, best[ranked, 0], 0)))
        return Batch(np.array(lines.rows), scores, selected)

    def _count_seen(self, scores: sparse.csr_array) -> None:
        is_seen = np.pad(self._is_seen, (0, scores.shape[1] - len(self._is_seen)))
        seen = np.bincount(row_of_entries(scores), is_seen[scores.indices], scores.shape[0])
        if len(shortened := seen[seen < np.diff(scores.indptr)]):
            earlier = len(is_seen) if self.fewest_seen is None else self.fewest_seen
            self.fewest_seen = min(int(shortened.min()), earlier)

    def _warn(self, seen: set[str]) -> None:
        if self.outside:
            log.warning(
                "%d of %d predicted labels are outside the label space of %s (%s), and count as "
                "wrong. The first is %s.",
                *(self.outside, self.predicted, self._data.name, self._data.task),
                self._first_outside,
            )
        if self._tied > _MANY_TIES * (given := len(self.split) - self.missing):
            log.warning(
                "In %d of %d documents the three best labels have one score. A tie goes to the id "
                "that sorts first, whatever the file's order. To rank labels, give falling scores.",
                *(self._tied, given),
            )
        # A matrix names neither rows nor columns, so a wrong order shows only in its quality.
        constant = self.split.label_counts[self._data.splits["train"].label_counts.argmax()]
        if self._file.is_matrix and self._first_hits <= 1.2 * constant:
            log.warning(
                "%s is hardly better than always predicting the most frequent label. If its rows "
                "or columns have another order, name them with --documents and --labels.",
                self._file.name,
            )
        if self._waiting:
            ids = self.split.ids
            is_sample = {ids[row] for row in sample_rows(ids, "z95")} == seen
            hint = " The file covers just the z95 sample: pass --sample z95." if is_sample else ""
            log.warning(
                "%d of %d documents have no prediction and count as missed.%s",
                *(self.missing, len(ids), hint),
            )
