"""Read the label cells of a whole corpus. Some mistakes show only across its rows."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import numpy as np

from harness.data.description import DatasetSettings
from harness.data.formats import cells
from harness.data.formats.rows import checked_labels, multi_hot_error
from harness.system.progress import log

# What R, pandas, Python, Excel and databases write for a missing value.
_MISSING_MARKERS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"}
# The Hub hides test labels as -1. Where training documents have it, it is a class.
_HIDDEN_LABEL = "-1"
_SCORE = re.compile(r"0?\.\d+|[01]\.?0*|\d(?:\.\d+)?e-\d+")

# The labels of one document, and its place.
_Labelled = tuple[str, list[str]]


def read_label_lists(
    written: Sequence[tuple[str, Any]],
    is_train: Sequence[bool],
    settings: DatasetSettings,
    is_concept: Callable[[str], bool],
) -> list[list[str]]:
    """The labels in each of the cells, which are given with their places."""
    separator = settings.label_separator or cells.label_separator(written)
    rows = [
        (place, checked_labels(cells.split_labels(cell, separator, place), place))
        for place, cell in written
    ]
    markers = settings.empty_cells
    if markers is None:
        markers = _missing_markers(rows, is_concept)
        if not any(_HIDDEN_LABEL in ids for _, ids in compress(rows, is_train)):
            markers.append(_HIDDEN_LABEL)
    rows = [(place, [] if len(ids) == 1 and ids[0] in markers else ids) for place, ids in rows]
    _refuse_multi_hot(rows)
    if settings.label_separator != cells.NO_SEPARATOR and all(len(ids) <= 1 for _, ids in rows):
        from_text = [row for row, (_, cell) in zip(rows, written, strict=True) if _is_plain(cell)]
        _warn_of_undivided_cells([row for row in from_text if row[1] and not is_concept(row[1][0])])
    _warn_of_near_twins([id_ for _, ids in rows for id_ in ids if not is_concept(id_)])
    return [ids for _, ids in rows]


def _is_plain(cell: Any) -> bool:
    return isinstance(cell, str) and cells.listed_labels(cell) is None


def _missing_markers(rows: Sequence[_Labelled], is_concept: Callable[[str], bool]) -> list[str]:
    """One that also stands beside other labels, or in the taxonomy, is a real label."""
    alone = Counter(ids[0] for _, ids in rows if len(ids) == 1)
    in_company = {id_ for _, ids in rows if len(ids) > 1 for id_ in ids if id_ in alone}
    markers = [
        label
        for label in alone
        # Unlike Python's None, a lower-case "none" is a common name of a class.
        if (label.lower() in _MISSING_MARKERS or label == "None")
        and label not in in_company
        and not is_concept(label)
    ]
    for marker in markers:
        log.warning(
            "%d documents have only %r as their labels, which is read as an empty cell. If it is "
            "a real label, put 'empty_cells: []' in a dataset.yaml.",
            *(alone[marker], marker),
        )
    return markers


def _refuse_multi_hot(rows: Sequence[_Labelled]) -> None:
    """Every row has the same length, and holds nothing but 0s and 1s, or scores."""
    filled = [row for row in rows if row[1]]
    lengths = {len(" ".join(ids).split()) for _, ids in filled}
    if len(lengths) != 1 or lengths == {1}:
        return
    every_value = (value for _, ids in filled for value in " ".join(ids).split())
    if all(_SCORE.fullmatch(v) or cells.zero_or_one(v) is not None for v in every_value):
        raise multi_hot_error(filled[0][0])


def _warn_of_undivided_cells(rows: Sequence[_Labelled]) -> None:
    """Given that no document has two labels, a cell may hold several under an unknown mark."""
    for place, (label,) in rows:
        if mark := re.search(r"[;|,]", label) or re.search(r"[ /+#]", label):
            log.warning(
                "No document has more than one label, so %r in %s is read as one. If %r divides "
                "labels, put \"label_separator: '%s'\" in a dataset.yaml. If not, "
                "'label_separator: none' ends this warning.",
                *(label[:60], place, mark[0], mark[0]),
            )
            return
    if rows and all(re.fullmatch(r"[01]{3,}", label) for _, (label,) in rows):
        log.warning(
            "Labels such as %r look like rows of 0s and 1s, and each is read as one label. If they "
            "are such rows, list the names or ids of each document's own labels instead.",
            rows[0][1][0][:60],
        )


def _loose_spelling(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".0").strip("'\".")


def _warn_of_near_twins(labels: list[str]) -> None:
    # Hashes find the few suspects, without a table of millions of strings.
    _, firsts = np.unique(np.fromiter(map(hash, labels), np.int64), return_index=True)
    keys = np.fromiter((hash(_loose_spelling(labels[first])) for first in firsts), np.int64)
    _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    first_spelling: dict[str, str] = {}
    for label in sorted(labels[first] for first in firsts[sizes[groups] > 1]):
        key = _loose_spelling(label)
        if (other := first_spelling.setdefault(key, label)) != label:
            log.warning(
                "%r and %r count as two labels. If they are one, spell it alike.", other, label
            )
            return
