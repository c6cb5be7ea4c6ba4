"""Ready features, which a corpus keeps in two arrays and not in a string for each document."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_DOCUMENTS_AT_ONCE = 10_000


class FeatureRow(NamedTuple):
    """One document's share of the numbers and values of many documents' features."""

    numbers: np.ndarray
    values: np.ndarray
    start: int
    end: int

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return self.numbers[self.start : self.end], self.values[self.start : self.end]

    def __bool__(self) -> bool:
        return self.end > self.start

    def __str__(self) -> str:
        pairs = zip(*self.arrays(), strict=True)
        return " ".join(f"{number}:{str(value).removesuffix('.0')}" for number, value in pairs)


class PackedFeatures(NamedTuple):
    """The features of many documents. Those of row `i` lie from `starts[i]` to `starts[i + 1]`."""

    numbers: np.ndarray
    values: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, texts: pa.Array) -> PackedFeatures:
        """From texts such as "5:0.2 9:1.5"."""
        starts = np.concatenate([[0], pc.count_substring(texts, ":").to_numpy().cumsum()])
        numbers, values = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
        for first in range(0, len(texts), _DOCUMENTS_AT_ONCE):
            batch = pc.replace_substring(texts.slice(first, _DOCUMENTS_AT_ONCE), ":", " ")
            items = pc.ascii_split_whitespace(batch).values
            pairs = items.filter(pc.not_equal(items, "")).cast(pa.float64()).to_numpy()
            own = slice(starts[first], starts[first + len(batch)])
            numbers[own], values[own] = pairs.reshape(-1, 2).T
        return cls(numbers, values, starts)

    def at(self, rows: np.ndarray) -> list[FeatureRow]:
        spans = zip(self.starts[rows].tolist(), self.starts[rows + 1].tolist(), strict=True)
        return [FeatureRow(self.numbers, self.values, start, end) for start, end in spans]


class FeaturesField:
    """The field `Document.features`. It may hold a `FeatureRow`, and always reads as text."""

    def __get__(self, document: Any, owner: Any = None) -> str:
        return "" if document is None else str(vars(document)["features"])

    def __set__(self, document: Any, value: str | FeatureRow) -> None:
        vars(document)["features"] = value


def has_features(document: Any) -> bool:
    return bool(vars(document)["features"])


def feature_arrays(document: Any) -> tuple[np.ndarray, np.ndarray]:
    """The numbers and the values of a document's features."""
    if isinstance(held := vars(document)["features"], FeatureRow):
        return held.arrays()
    numbers, values = np.array(held.replace(":", " ").split(), float).reshape(-1, 2).T
    return numbers.astype(np.uint64), values.astype(np.float32)


def feature_bytes(document: Any) -> bytes:
    """Equal for documents with equal features, and empty for one with none."""
    if not has_features(document):
        return b""
    numbers, values = feature_arrays(document)
    return numbers.astype("<u8").tobytes() + values.astype("<f4").tobytes()
