"""A flat vocabulary of any size."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eurovoc import Level, Term, Thesaurus

_TERMS_AT_ONCE = 100_000
NOT_FOUND = -1


def positions_in(known: pa.Array, wanted: pa.Array) -> np.ndarray:
    """Where each wanted string is among the distinct `known` ones, or NOT_FOUND."""
    if len(wanted) >= len(known):
        return pc.index_in(wanted, known).fill_null(NOT_FOUND).to_numpy().copy()
    # The hash table is built for the smaller side.
    encoded = wanted.dictionary_encode()
    places = pc.index_in(known, encoded.dictionary).fill_null(NOT_FOUND).to_numpy()
    positions = np.full(len(encoded.dictionary), NOT_FOUND, np.int32)
    positions[places[places != NOT_FOUND]] = np.flatnonzero(places != NOT_FOUND)
    return positions[encoded.indices.to_numpy()]


class Vocabulary(Thesaurus):
    """A thesaurus with no hierarchy, in two arrays. It makes `Term`s only if they are asked for."""

    def __init__(
        self,
        name: str,
        names: Mapping[str, str],
        alternative_names: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        super().__init__(name, (), domain_of=(), memberships=())
        del self.concepts
        ids = pa.array(names.keys(), pa.large_string())
        order = pc.sort_indices(ids)
        self.ids: pa.Array = ids.take(order)
        self.names: pa.Array = pa.array(names.values(), pa.large_string()).take(order)
        self._alternative_names = {i: tuple(own) for i, own in (alternative_names or {}).items()}

    def arguments(self) -> list[Any]:
        """Those that make this vocabulary again, as plain data."""
        names = dict(zip(self.ids.to_pylist(), self.names.to_pylist(), strict=True))
        return [self.name, names, self._alternative_names]

    def _batches(self) -> Iterator[list[tuple[str, str, tuple[str, ...]]]]:
        for start in range(0, len(self.ids), _TERMS_AT_ONCE):
            ids, names = (
                a.slice(start, _TERMS_AT_ONCE).to_pylist() for a in (self.ids, self.names)
            )
            others = (self._alternative_names.get(id_, ()) for id_ in ids)
            yield list(zip(ids, names, others, strict=True))

    @cached_property
    def concepts(self) -> dict[str, Term]:  # type: ignore[override]
        return {row[0]: Term("concept", *row) for batch in self._batches() for row in batch}

    def terms(self, level: Level) -> dict[str, Term]:
        # The base class asks while it sets itself up, before the arrays exist.
        return dict(self.concepts) if level == "concept" and hasattr(self, "ids") else {}

    def _json_terms(self) -> Iterator[list[list[Any]]]:
        for batch in self._batches():
            yield [["concept", id_, name, sorted(others)] for id_, name, others in batch]

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"terms": [term for part in self._json_terms() for term in part]}

    @cached_property
    def fingerprint(self) -> str:
        """That of a `Thesaurus` of the same terms, computed in pieces."""
        head, marker, tail = json.dumps(super().to_json()).rpartition('"terms": [')
        content = hashlib.sha256(f"{head}{marker}".encode())
        for number, part in enumerate(self._json_terms()):
            content.update(f"{', ' if number else ''}{json.dumps(part)[1:-1]}".encode())
        content.update(tail.encode())
        return content.hexdigest()[:16]
