"""A corpus as it was read: labelled documents in splits, before any task is chosen."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from harness.core.errors import HarnessError
from harness.data.attributes import Attributes
from harness.data.formats.rows import Example
from harness.data.names import SPLITS, SplitName
from harness.data.sections import TEXT_FIELDS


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

    Attributes
    ----------
    fingerprint : str
        A hash of the content, apart from the label names and the attributes.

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
    fingerprint: str = field(init=False)

    def __post_init__(self) -> None:
        if other := set(self.splits) - set(SPLITS):
            raise HarnessError(f"A split is train, validation or test, not {min(other)!r}.")
        # In id order, neither results nor the fingerprint depend on the files.
        ordered = {
            name: sorted(self.splits.get(name, ()), key=lambda example: example.document.id)
            for name in SPLITS
        }
        object.__setattr__(self, "splits", ordered)
        if self.dates:
            self._check_dates()
        object.__setattr__(self, "fingerprint", self._content_hash())

    def _content_hash(self) -> str:
        content = hashlib.sha256()
        home: dict[str, str] = {}
        for name, examples in self.splits.items():
            for document, labels in examples:
                if document.id in home:
                    raise HarnessError(
                        f"The id {document.id!r} is in {home[document.id]} and again in "
                        f"{name}. Give each document an id of its own."
                    )
                home[document.id] = name
                fields = document.fields
                texts = [fields.pop(field, "") for field in TEXT_FIELDS]
                parts = [name, document.id, *texts, *sorted(set(labels))]
                parts += [f"\3{section}\3{text}" for section, text in fields.items()]
                parts += [f"\0{features}"] if (features := document.features) else []
                parts += [f"\1{self.dates[document.id]}"] if self.dates else []
                parts += [f"\2{label}" for label in sorted(self.excluded.get(document.id, ()))]
                try:
                    content.update(f"{[len(part) for part in parts]}{''.join(parts)}".encode())
                except UnicodeEncodeError:
                    raise HarnessError(
                        f"The document {document.id!r} holds half of a Unicode surrogate pair."
                    ) from None
        return content.hexdigest()[:16]

    def _check_dates(self) -> None:
        latest = (date.min, "", "")
        for name, examples in self.splits.items():
            ids = [example.document.id for example in examples]
            if undated := [id_ for id_ in ids if id_ not in self.dates]:
                raise HarnessError(f"The document {undated[0]!r} has no date.")
            dated = [(self.dates[id_], id_, name) for id_ in ids]
            if dated and (earliest := min(dated))[0] < latest[0]:
                raise HarnessError(
                    f"The splits are not in order of time: {earliest[1]!r} in {name} is from "
                    f"{earliest[0]}, and {latest[1]!r} in {latest[2]} is from {latest[0]}."
                )
            latest = max(dated, default=latest)
