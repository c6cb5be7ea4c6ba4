"""Labelled documents in columns, which read as a sequence of `Example`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np
import pyarrow.compute as pc

from harness.core.document_table import DocumentTable
from harness.core.errors import HarnessError
from harness.data.formats.rows import Example
from harness.data.label_lists import LabelLists


@dataclass(frozen=True, eq=False)
class Examples(Sequence[Example]):
    documents: DocumentTable
    labels: LabelLists  # In order.

    @classmethod
    def of(cls, examples: Iterable[Example]) -> Examples:
        if isinstance(examples, Examples):
            return examples
        listed = list(examples)
        try:
            documents = DocumentTable.of([document for document, _ in listed])
            labels = LabelLists.of([own for _, own in listed])
        except TypeError:
            raise HarnessError("Each document's id, fields and labels must be text.") from None
        return cls(documents, labels.in_order())

    def __len__(self) -> int:
        return len(self.documents)

    @overload
    def __getitem__(self, place: int) -> Example: ...
    @overload
    def __getitem__(self, place: slice) -> list[Example]: ...
    def __getitem__(self, place: int | slice) -> Example | list[Example]:
        rows = range(len(self))[place]
        return [*self.take([rows])][0] if isinstance(rows, int) else list(self.take(rows))  # noqa: RUF015

    def __iter__(self) -> Iterator[Example]:
        return map(Example, self.documents, map(tuple, self.labels.lists()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Examples | list) and list(self) == list(other)

    def __add__(self, other: Iterable[Example]) -> list[Example]:
        return [*self, *other]

    def __radd__(self, other: Iterable[Example]) -> list[Example]:
        return [*other, *self]

    def __reduce__(self) -> tuple[object, ...]:
        return Examples.of, (list(self),)

    def take(self, rows: Sequence[int] | np.ndarray) -> Examples:
        places = np.asarray(rows, np.intp)
        return Examples(self.documents.take(places), self.labels.take(places))

    def where(self, is_kept: np.ndarray) -> Examples:
        return self.take(np.flatnonzero(is_kept))

    def by_id(self) -> Examples:
        """In the order of their ids, in columns that hold no other documents."""
        ids = self.documents.ids
        is_sorted = not pc.any(pc.less(ids[1:], ids[:-1])).as_py() if len(ids) > 1 else True
        ordered = self if is_sorted else self.take(pc.sort_indices(ids).to_numpy())
        return Examples(ordered.documents.compact(), ordered.labels)
