"""A corpus as it was read: labelled documents in splits, before any task is chosen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import cast

import pyarrow as pa
import pyarrow.compute as pc

from harness.core.document_table import document_ids
from harness.core.errors import HarnessError
from harness.core.text_arrays import has_repeats, has_surrogate, text_array
from harness.data.attributes import Attributes
from harness.data.examples import Examples
from harness.data.fingerprint import content_hash
from harness.data.formats.rows import Example
from harness.data.names import SPLITS, SplitName


@dataclass(frozen=True)
class Corpus:
    """Labelled documents in splits. It puts them in the order of their ids.

    Parameters
    ----------
    splits : mapping of str to sequence of Example
        With the keys "train", "validation" and "test". A split that is left out is empty.
    label_names : mapping of str to str, optional
        By id. With the label space "all", these are the labels.
    dates : mapping of str to datetime.date, optional
        By document id, where the splits are in order of time. Folds then follow time too.
    excluded : mapping of str to sequence of str, optional
        By document id, labels that are removed from every approach's scores before evaluation.
    attributes : mapping of str to mapping of str to str, optional
        Such as {"language": {"doc-1": "de"}}. `errors` gives figures for each value.

    Raises
    ------
    HarnessError
        If an id is used twice, or the dates do not follow the order of the splits.
    """

    splits: Mapping[SplitName, Sequence[Example]]
    label_names: Mapping[str, str] = field(default_factory=dict)
    dates: Mapping[str, date] = field(default_factory=dict)
    excluded: Mapping[str, Sequence[str]] = field(default_factory=dict)
    attributes: Attributes = field(default_factory=dict)

    def __post_init__(self) -> None:
        if other := set(self.splits) - set(SPLITS):
            raise HarnessError(f"A split is train, validation or test, not {min(other)!r}.")
        # In id order, neither results nor the fingerprint depend on the files.
        ordered = {name: Examples.of(self.splits.get(name, ())).by_id() for name in SPLITS}
        object.__setattr__(self, "splits", ordered)
        if self.dates:
            self._check_dates()
        self._check_ids()
        self._check_characters()

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the content, apart from the label names and the attributes."""
        return content_hash(self.tables, self.dates, self.excluded)

    @property
    def tables(self) -> Mapping[SplitName, Examples]:
        """The `splits`, as the columns that they are kept in."""
        return cast(Mapping[SplitName, Examples], self.splits)

    def _check_ids(self) -> None:
        train, validation, test = (examples.documents.ids for examples in self.tables.values())
        later = pa.concat_arrays([validation, test]).sort()
        if not (has_repeats(train) or has_repeats(later) or pc.is_in(train, later).true_count):
            return
        home: dict[str, str] = {}
        for name, examples in self.tables.items():
            for id_ in document_ids(examples.documents):
                if id_ in home:
                    raise HarnessError(
                        f"The id {id_!r} is in {home[id_]} and again in {name}. Give each document "
                        "an id of its own."
                    )
                home[id_] = name

    def _check_characters(self) -> None:
        for examples in self.tables.values():
            source = examples.documents.source
            columns = (source.ids, *source.texts.values(), examples.labels.used_names)
            if not any(map(has_surrogate, columns)):
                continue
            for document, labels in examples:
                if has_surrogate(text_array([document.id, document.text, *labels])):
                    raise HarnessError(
                        f"The document {document.id!r} holds half of a Unicode surrogate pair."
                    )

    def _check_dates(self) -> None:
        latest = (date.min, "", "")
        for name, examples in self.tables.items():
            ids = document_ids(examples.documents)
            if undated := [id_ for id_ in ids if id_ not in self.dates]:
                raise HarnessError(f"The document {undated[0]!r} has no date.")
            dated = [(self.dates[id_], id_, name) for id_ in ids]
            if dated and (earliest := min(dated))[0] < latest[0]:
                raise HarnessError(
                    f"The splits are not in order of time: {earliest[1]!r} in {name} is from "
                    f"{earliest[0]}, and {latest[1]!r} in {latest[2]} is from {latest[0]}."
                )
            latest = max(dated, default=latest)
