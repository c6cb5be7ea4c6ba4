"""Documents, with and without their labels."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, cast

import numpy as np
from scipy import sparse

from harness.core.errors import HarnessError
from harness.core.features import FeaturesField
from harness.core.fields import ALL, CONTENT, IN_EVERY_CORPUS, TextField
from harness.core.read_only import ReadOnlyDict, ReadOnlyList

_NO_SECTIONS: Mapping[str, str] = ReadOnlyDict()


@dataclass(frozen=True, init=False)
class Document:
    """A text to label. It holds no labels, so scoring code cannot see them.

    Parameters
    ----------
    id, title, body : str
    sections : mapping of str to str, optional
        Further text by name, in reading order. Empty sections are left out.
    after_body : iterable of str, optional
        The sections that follow the body. The others stand between title and body.
    features : str, optional
        Ready features in place of text, as "5:0.2 9:1.5".
    **named : str
        Sections too, as in `Document("1", abstract="...")`. Each can be read as an attribute.

    Raises
    ------
    HarnessError
        If a section is not text, or has a name such as "body" that means something else.
    """

    id: str
    title: str
    body: str
    sections: Mapping[str, str]
    after_body: tuple[str, ...]
    features: str = cast(str, FeaturesField())

    # The fields that the data sets declare, in reading order. A document that lacks one of these
    # sections still has it as an empty attribute.
    declared_order: ClassVar[tuple[str, ...]] = ("title", "body")

    def __init__(
        self,
        id: str,
        title: str = "",
        body: str = "",
        *,
        sections: Mapping[str, str] = _NO_SECTIONS,
        after_body: Iterable[str] = (),
        features: str = "",
        **named: str,
    ) -> None:
        if sections or named:
            sections, order = {**sections, **named}, self.declared_order
            if sections.keys() <= set(order):
                sections = {name: sections[name] for name in order if name in sections}
            sections = _checked_sections(sections)
            after_body = dict.fromkeys([*order[order.index("body") :], *after_body])
        after = tuple(name for name in after_body if name in sections)
        vars(self).update(
            id=id, title=title, body=body, sections=sections, after_body=after, features=features
        )

    @classmethod
    def of_fields(cls, id: str, fields: Mapping[str, str], features: str = "") -> Document:
        """A document with this `id` and `features`, from its text `fields` in reading order."""
        sections, names = dict(fields), list(fields)
        title, body = sections.pop("title", ""), sections.pop("body", "")
        after = names[names.index("body") :] if "body" in names else ()
        return cls(id, title, body, sections=sections, after_body=after, features=features)

    def __getattr__(self, name: str) -> str:
        sections = vars(self).get("sections", _NO_SECTIONS)  # It is unset while unpickling.
        if name in sections or name in self.declared_order:
            return sections.get(name, "")
        raise AttributeError(f"The document has no field or section {name!r}.")

    def __hash__(self) -> int:
        texts = frozenset(self.sections.values())
        return hash((self.id, self.title, self.body, texts))

    @property
    def fields(self) -> dict[str, str]:
        """The title, the body and each section, by name and in reading order."""
        before = {name: text for name, text in self.sections.items() if name not in self.after_body}
        after = {name: self.sections[name] for name in self.after_body}
        return {"title": self.title, **before, "body": self.body, **after}

    def select(self, fields: Iterable[TextField]) -> list[tuple[str, str]]:
        """The name and text of each of these `fields`, with "all" and "content" spelt out."""
        own = self.fields
        return [(name, own.get(name, "")) for name in spelt_out(fields, own)]

    def join(self, fields: Iterable[TextField]) -> str:
        """The named `fields`, one after another. A section that it lacks is empty."""
        return "\n".join(text for _, text in self.select(fields) if text)

    @property
    def text(self) -> str:
        """Every field, title first."""
        return self.join([ALL])


def _checked_sections(sections: Mapping[str, str]) -> Mapping[str, str]:
    for name, text in sections.items():
        if name in IN_EVERY_CORPUS or name in ("id", "text", "labels"):
            raise HarnessError(f"A section cannot be called {name!r}. The main text is the body.")
        if not isinstance(text, str):
            raise HarnessError(f"The section {name!r} must be text, not {text!r:.40}.")
    return ReadOnlyDict((name, text) for name, text in sections.items() if text) or _NO_SECTIONS


def spelt_out(fields: Iterable[TextField], present: Iterable[str]) -> list[str]:
    """The `fields`, with the `present` ones in place of "all" and "content"."""
    names: list[str] = []
    for field in fields:
        if field == ALL:
            names += present
        elif field == CONTENT:
            names += [name for name in present if name != "title"]
        else:
            names.append(field)
    return names


@dataclass(frozen=True, eq=False)
class Split:
    """Documents and their gold labels.

    Parameters
    ----------
    documents : sequence of Document
    gold : scipy.sparse.csr_array
        Documents by labels, with 1 at each gold label.
    days : numpy.ndarray, optional
        Where the corpus is split by date: each document's `datetime.date.toordinal()`.
    excluded : scipy.sparse.csr_array, optional
        Documents by labels: the pairs that are removed from scores. No approach is given it.
    """

    documents: Sequence[Document]
    gold: sparse.csr_array
    days: np.ndarray | None = None
    excluded: sparse.csr_array | None = None

    def __len__(self) -> int:
        return len(self.documents)

    @property
    def ids(self) -> list[str]:
        """The id of each document."""
        return [document.id for document in self.documents]

    @property
    def label_counts(self) -> np.ndarray:
        """How many of these documents carry each label."""
        return np.bincount(self.gold.indices, minlength=self.gold.shape[1])

    @property
    def fingerprint(self) -> str:
        """A hash of the documents and their labels, for cache keys."""
        content = hashlib.sha256()
        for row, document in enumerate(self.documents):
            parts = {"id": document.id, **document.fields, "features": document.features}
            fields = {name: str(value) for name, value in parts.items() if value}
            content.update(ascii((fields, self.columns_of(row).tolist())).encode())
        if self.days is not None:
            content.update(ascii(self.days.tolist()).encode())
        if self.excluded is not None:
            content.update(ascii([part.tolist() for part in self.excluded.nonzero()]).encode())
        return content.hexdigest()[:16]

    def columns_of(self, row: int) -> np.ndarray:
        """The columns of the gold labels of the document in this `row`."""
        return self.gold.indices[self.gold.indptr[row] : self.gold.indptr[row + 1]]

    def take(self, rows: Sequence[int] | np.ndarray) -> Split:
        """A new split of the documents in these `rows`."""
        positions = np.asarray(rows, dtype=np.intp)
        return Split(
            [self.documents[row] for row in positions],
            self.gold[positions],
            None if self.days is None else self.days[positions],
            None if self.excluded is None else self.excluded[positions],
        )

    def spread(self, most: int) -> Split:
        """A new split of at `most` so many documents, evenly spaced over this one."""
        count = min(most, len(self))
        return self.take(np.arange(count) * len(self) // max(count, 1))


def protected(split: Split) -> Split:
    """A split for an approach, through which it cannot change the original.

    The gold matrix is a copy, since libraries often refuse an array that cannot be written to.
    """
    days = None if split.days is None else split.days.copy()
    return Split(ReadOnlyList(split.documents), split.gold.copy(), days)


def fields_with_text(documents: Sequence[Document]) -> list[str]:
    """The fields in which any of the documents has text, in reading order."""
    fields = ["title", "body"]
    for order in dict.fromkeys(tuple(d.fields) for d in documents if d.sections):
        for before, name in pairwise(order):
            if name not in fields:
                fields.insert(fields.index(before) + 1, name)
    empty = [name for name in ("title", "body") if not any(getattr(d, name) for d in documents)]
    return [name for name in fields if name not in empty]


def require_text(
    documents: Sequence[Document], fields: Sequence[TextField], setting: str = "fields"
) -> None:
    """Refuse a corpus that keeps its text in other fields, since nothing could be learned.

    Parameters
    ----------
    documents : sequence of Document
    fields : sequence of str
        The fields that the approach reads.
    setting : str
        The setting that chooses them, for the message.

    Raises
    ------
    HarnessError
        If no document has text in these fields.
    """
    if not any(document.join(fields) for document in documents):
        raise HarnessError(
            f"No document has a {' or '.join(fields)}. Set {setting} to the fields that hold the "
            "text, or to [all]."
        )


def indicator_matrix(rows: Sequence[Iterable[int]], width: int) -> sparse.csr_array:
    """Make a sparse 0/1 matrix.

    Parameters
    ----------
    rows : sequence of iterables of int
        For each row, the columns that hold a 1.
    width : int
        The number of columns.

    Returns
    -------
    scipy.sparse.csr_array
    """
    columns = [sorted(set(row)) for row in rows]
    pointers = np.cumsum([0, *map(len, columns)], dtype=np.int32)
    indices = np.fromiter((column for row in columns for column in row), np.int32)
    ones = np.ones(len(indices), np.float32)
    return sparse.csr_array((ones, indices, pointers), shape=(len(rows), width))
