"""Give each predicted label a column, also one that is not in the label space."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from harness.core.labels import LabelSpace
from harness.core.scores import NO_LABEL
from harness.core.text_arrays import text_array
from harness.data.formats.rows import normal_label

_URI = re.compile(r"\w+://\S*[/#]([^/#\s]+)")


class LabelColumns:
    """The labels come first, then the other terms of the category lists, then unknown ids."""

    def __init__(self, labels: LabelSpace) -> None:
        self._labels = labels
        listed = list(labels.category_column)[len(labels) :] if labels.lists else []
        self._outside = {id_: len(labels) + number for number, id_ in enumerate(listed)}

    @property
    def outside_ids(self) -> list[str]:
        return list(self._outside)

    def __len__(self) -> int:
        return len(self._labels) + len(self._outside)

    def of(self, ids: Sequence[str]) -> np.ndarray:
        columns = self._find(ids)
        # Another system may spell a label as the corpus's file does, or give its URI.
        for respell in (normal_label, self._without_uri):
            if unknown := np.flatnonzero(columns == NO_LABEL).tolist():
                columns[unknown] = self._find([respell(ids[entry]) for entry in unknown])
        for entry in np.flatnonzero(columns == NO_LABEL).tolist():
            columns[entry] = self._outside.setdefault(self._without_uri(ids[entry]), len(self))
        return columns

    def _find(self, ids: Sequence[str]) -> np.ndarray:
        return self._labels.columns_of(text_array(ids)).astype(np.int64)

    @cached_property
    def _prefixed(self) -> dict[str, str]:
        """Ids such as gnd:4003694-7, by the part that their URI ends with."""
        pairs = [
            (id_.partition(":")[2], id_)
            for id_ in self._labels.ids
            if ":" in id_ and "://" not in id_
        ]
        uses = Counter(end for end, _ in pairs)
        return {end: id_ for end, id_ in pairs if uses[end] == 1}

    def _without_uri(self, written: str) -> str:
        label, thesaurus = normal_label(written), self._labels.thesaurus
        if not (uri := _URI.fullmatch(label)):
            return label
        if thesaurus and label in thesaurus.id_of_uri:
            return thesaurus.id_of_uri[label]
        if uri[1] in self._labels.column or uri[1] in self._outside:
            return uri[1]
        return self._prefixed.get(uri[1], label)
