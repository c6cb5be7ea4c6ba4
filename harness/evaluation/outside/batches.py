"""Turn the predictions in a file into score matrices for the documents of a split."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from harness.core.errors import HarnessError
from harness.core.scores import (
    NO_LABEL,
    ranking,
    row_of_entries,
    scores_from_entries,
    without_pairs,
)
from harness.data.dataset import Dataset
from harness.data.names import SplitName
from harness.data.splitting.samples import Size, cochran_size, sample_rows
from harness.evaluation.outside.columns import LabelColumns
from harness.evaluation.outside.sources import PredictionsSource
from harness.evaluation.predictions import GivenLabels
from harness.system.progress import log

# A batch ends when it has this many predicted labels, or this many documents.
_ENTRIES_AT_ONCE, _DOCUMENTS_AT_ONCE = 200_000, 5000
_MANY_TIES = 0.2
# A system may leave out the documents that it has no label for. More than this is a cut file.
_MOST_MISSING = 0.1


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
    ids: list[str] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    selected: list[bool | None] = field(default_factory=list)

    def append(self, row: int, place: str, labels: GivenLabels) -> None:
        self.rows.append(row)
        self.places.append(place)
        self.sizes.append(len(labels.ids))
        self.ids += labels.ids
        self.scores += labels.scores
        self.selected += labels.selected

    @property
    def is_full(self) -> bool:
        return len(self.ids) >= _ENTRIES_AT_ONCE or len(self.rows) >= _DOCUMENTS_AT_ONCE


@dataclass
class RankingLengths:
    """How long the rankings of a file are. `is_seen` marks the labels with a training document."""

    is_seen: np.ndarray
    longest: int = 0  # The most labels that one document got.
    fewest_seen: int | None = None  # The fewest training labels in a ranking that also has others.

    def add(self, scores: sparse.csr_array, longest: int) -> None:
        self.longest = max(self.longest, longest)
        is_seen = np.pad(self.is_seen, (0, scores.shape[1] - len(self.is_seen)))
        seen = np.bincount(row_of_entries(scores), is_seen[scores.indices], scores.shape[0])
        if len(shortened := seen[seen < np.diff(scores.indptr)]):
            earlier = len(is_seen) if self.fewest_seen is None else self.fewest_seen
            self.fewest_seen = min(int(shortened.min()), earlier)


class SplitPredictions:
    """Reads a file batch by batch, and notes how much of the split and the labels it covers.

    If the file turns out to hold just a known sample, `size` and `split` become that sample's.
    """

    def __init__(self, file: PredictionsSource, data: Dataset, name: SplitName, size: Size) -> None:
        self._file, self._data, self._name, self.size = file, data, name, size
        self.split, self.columns = data.split(name, size), LabelColumns(data.labels)
        if not self.split.gold.nnz:
            raise HarnessError(f"No {name} document of {data.name} has a label to compare with.")
        self._is_seen = data.splits["train"].label_counts > 0
        self._waiting = {id_: row for row, id_ in enumerate(self.split.ids)}
        self.has_decisions = False
        self.predicted = self.outside = 0  # All predicted labels, and those that are not ours.
        self._first_outside = ""
        self._tied = 0  # Documents whose best labels tie.
        self.lengths = RankingLengths(self._is_seen)

    @property
    def missing(self) -> int:
        """The documents that had no prediction."""
        return len(self._waiting)

    def given(self) -> Iterator[Batch]:
        in_split, seen, lines = set(self._data.splits[self._name].ids), set(), _Lines()
        for place, labels in self._file.read(self._data, self._name, self.size):
            # Where each split numbers its files from 1, the ids have the split's name in front.
            id_ = (
                labels.document
                if labels.document in in_split
                else f"{self._name}-{labels.document}"
            )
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
        if self._waiting:
            self._move_to_sample(seen)
        self._check_coverage()
        self._warn()

    def not_given(self) -> Iterator[Batch]:
        """An empty ranking for each document that the file lacks."""
        rows = np.fromiter(self._waiting.values(), int)
        for start in range(0, len(rows), _DOCUMENTS_AT_ONCE):
            own = rows[start : start + _DOCUMENTS_AT_ONCE]
            nothing = sparse.csr_array((len(own), len(self.columns)))
            yield Batch(own, nothing, nothing)

    def _batch(self, lines: _Lines) -> Batch:
        rows = np.repeat(np.arange(len(lines.rows)), lines.sizes)
        columns = self.columns.of(lines.ids)
        values = np.array(lines.scores, float)
        shape = (len(lines.rows), len(self.columns))
        scores = scores_from_entries(rows, columns, values, shape)
        if len(repeating := np.flatnonzero(np.diff(scores.indptr) < lines.sizes)):
            raise HarnessError(
                f"{lines.places[repeating[0]]} gives a label twice, perhaps in two spellings."
            )
        if len(outside := np.flatnonzero(columns >= len(self._is_seen))) and not self.outside:
            first = outside[0]
            self._first_outside = f"{lines.ids[first]!r} in {lines.places[rows[first]]}"
        self.predicted += len(columns)
        self.outside += len(outside)
        self.has_decisions |= lines.selected.count(None) < len(columns)
        marks = np.array(lines.selected, bool)
        ones = np.ones(marks.sum(), np.float32)
        selected = scores_from_entries(rows[marks], columns[marks], ones, shape)
        if self.split.excluded is not None:
            excluded = self.split.excluded[lines.rows]
            excluded.resize(shape)
            scores, selected = without_pairs(scores, excluded), without_pairs(selected, excluded)
        self.lengths.add(scores, max(lines.sizes))
        best, values = ranking(scores, 3)
        self._tied += int(((values[:, 0] == values[:, 2]) & (best[:, 2] != NO_LABEL)).sum())
        return Batch(np.array(lines.rows), scores, selected)

    def _move_to_sample(self, seen: set[str]) -> None:
        ids = self._data.splits[self._name].ids
        size: Size = "z95" if len(seen) == cochran_size(len(ids)) else len(seen)
        if {ids[row] for row in sample_rows(ids, size)} == seen:
            log.info("%s holds just the sample %s, and is scored on it.", self._file.name, size)
            self.size, self.split, self._waiting = size, self._data.split(self._name, size), {}

    def _check_coverage(self) -> None:
        if self.missing > max(_MOST_MISSING * len(self.split), 1):
            line = json.dumps({"id": next(iter(self._waiting)), "labels": []})
            raise HarnessError(
                f"{self._file.name} lacks {self.missing:,} of the {len(self.split):,} {self._name} "
                "documents, and the others are no known sample. Check that it is complete. To "
                f"count a document as missed, give it an empty row, or a line such as {line}."
            )
        if self.predicted == self.outside:
            raise HarnessError(
                f"{self._file.name} predicts no label of {self._data.name} for these documents. "
                "Check --dataset and --task, and that the file has the labels' ids and not their "
                "names."
            )

    def _warn(self) -> None:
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
        if self._waiting:
            log.warning(
                "%d of %d documents have no prediction and count as missed.",
                *(self.missing, len(self.split)),
            )
