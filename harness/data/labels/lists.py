"""Read the label cells of a whole corpus. Some mistakes show only across its rows."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import numpy as np

from harness.core.errors import HarnessError
from harness.data.description import DatasetSettings
from harness.data.formats import cells
from harness.data.formats.rows import checked_labels, multi_hot_error
from harness.data.labels.separators import divided_cells
from harness.system.progress import log

# What R, pandas, Python, Excel and databases write for a missing value.
_MISSING_MARKERS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"}
_NEVER_A_NAME = {"#n/a", "<na>", "\\n"}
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
    if settings.label_separator != cells.NO_SEPARATOR:
        texts = ((place, cell) for place, cell in written if isinstance(cell, str))
        _refuse_multi_hot([(p, c.split()) for p, c in texts if not _may_be_missing(c.strip())])
    divided = divided_cells(written, settings.label_separator, is_concept, _may_be_missing)
    rows = [(place, checked_labels(labels, place)) for place, labels in divided]
    markers = settings.empty_cells
    if markers is None:
        markers = _missing_markers(rows, is_concept)
        if not any(_HIDDEN_LABEL in ids for _, ids in compress(rows, is_train)):
            markers.append(_HIDDEN_LABEL)
    rows = [(place, [] if len(ids) == 1 and ids[0] in markers else ids) for place, ids in rows]
    _refuse_multi_hot(rows)
    lists = [ids for _, ids in rows]
    if settings.label_spelling == "exact":
        return lists
    usual = _usual_spellings([id_ for ids in lists for id_ in ids if not is_concept(id_)])
    if usual and not settings.label_spelling:
        raise HarnessError(
            f"The labels {min(usual)!r} and {usual[min(usual)]!r} differ only in spelling. In a "
            "dataset.yaml, put 'label_spelling: loose' if such labels are one, or "
            "'label_spelling: exact' if they are two."
        )
    return [[usual.get(id_, id_) for id_ in ids] for ids in lists] if usual else lists


def _may_be_missing(label: str) -> bool:
    # Unlike Python's None, a lower-case "none" is a common name of a class.
    return label.lower() in _MISSING_MARKERS or label == "None"


def _missing_markers(rows: Sequence[_Labelled], is_concept: Callable[[str], bool]) -> list[str]:
    """One that also stands beside other labels, or in the taxonomy, is a real label."""
    alone = Counter(ids[0] for _, ids in rows if len(ids) == 1)
    in_company = {id_ for _, ids in rows if len(ids) > 1 for id_ in ids if id_ in alone}
    markers = [m for m in alone if _may_be_missing(m) and not (m in in_company or is_concept(m))]
    sizes = [len(ids) for _, ids in rows if ids and ids[0] not in markers]
    several = sum(size > 1 for size in sizes) / max(len(sizes), 1)
    for marker in markers:
        # Only where labels often come together does it tell that this one never does.
        is_telling = several >= 0.5 or several * alone[marker] >= 5
        if not (is_telling or marker.lower() in _NEVER_A_NAME):
            place = next(place for place, ids in rows if ids == [marker])
            raise HarnessError(
                f"{place}: {marker!r} may be a label, or mean that there is none. In a "
                "dataset.yaml, put 'empty_cells: []' if it is a label, or "
                f'"empty_cells: {markers}" if it is none.'
            )
        log.info("%d documents have only %r, which is read as no label.", alone[marker], marker)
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


def _loose_spelling(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".0").strip("'\".")


def _usual_spellings(labels: list[str]) -> dict[str, str]:
    """For each label that is more often spelt in a slightly different way, that spelling."""
    # Hashes find the few suspects, without a table of millions of strings.
    hashes = np.fromiter(map(hash, labels), np.int64)
    _, firsts, counts = np.unique(hashes, return_index=True, return_counts=True)
    keys = np.fromiter((hash(_loose_spelling(labels[first])) for first in firsts), np.int64)
    _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    suspects = [(-counts[n], labels[firsts[n]]) for n in np.flatnonzero(sizes[groups] > 1)]
    first: dict[str, str] = {}
    usual = {
        label: first.setdefault(_loose_spelling(label), label) for _, label in sorted(suspects)
    }
    return {label: spelling for label, spelling in usual.items() if label != spelling}
