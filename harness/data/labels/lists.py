"""Read the label cells of a whole corpus. Some mistakes show only across its rows."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from harness.core.errors import HarnessError
from harness.core.text_arrays import strings
from harness.data.description import DatasetSettings
from harness.data.formats import cells
from harness.data.formats.rows import checked_labels, multi_hot_error, normal_label
from harness.data.label_lists import LabelLists
from harness.data.labels.separators import divided_cells
from harness.system.progress import log

# What R, pandas, Python, Excel and databases write for a missing value.
_MISSING_MARKERS = {"na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"}
_NEVER_A_NAME = {"#n/a", "<na>", "\\n"}
# The Hub hides test labels as -1. Where training documents have it, it is a class.
_HIDDEN_LABEL = "-1"
_SCORE = re.compile(r"0?\.\d+|[01]\.?0*|\d(?:\.\d+)?e-\d+")


def read_label_lists(
    places: Sequence[str],
    written: Sequence[Any],
    is_train: np.ndarray,
    settings: DatasetSettings,
    is_concept: Callable[[str], bool],
) -> LabelLists:
    """The labels in each of the `written` cells."""
    if any(issubclass(kind, str) for kind in set(map(type, written))):
        placed = list(zip(places, written, strict=True))
        if settings.label_separator != cells.NO_SEPARATOR:
            texts = ((place, cell) for place, cell in placed if isinstance(cell, str))
            _refuse_multi_hot(row for row in texts if not _may_be_missing(row[1].strip()))
        divided = divided_cells(placed, settings.label_separator, is_concept, _may_be_missing)
        written = [labels for _, labels in divided]
    lists = _checked(places, written)
    names, markers = strings(lists.names), settings.empty_cells
    if markers is None:
        markers = _missing_markers(places, lists, names, is_concept)
        is_hidden = np.array([name == _HIDDEN_LABEL for name in names], bool)
        if is_hidden.any() and not lists.sums(is_hidden)[is_train].any():
            markers.append(_HIDDEN_LABEL)
    if markers:
        is_marker = np.array([name in markers for name in names], bool)
        lists = lists.where(~is_marker[lists.codes] | np.repeat(lists.sizes > 1, lists.sizes))
    counts = {name: n for name, n in zip(names, lists.counts.tolist(), strict=True) if n}
    if all(map(_holds_scores, counts)):
        _refuse_multi_hot(zip(places, map(" ".join, lists.lists()), strict=True))
    if settings.label_spelling == "exact":
        return lists
    usual = _usual_spellings({name: n for name, n in counts.items() if not is_concept(name)})
    if usual and not settings.label_spelling:
        raise HarnessError(
            f"The labels {min(usual)!r} and {usual[min(usual)]!r} differ only in spelling. In a "
            "dataset.yaml, put 'label_spelling: loose' if such labels are one, or "
            "'label_spelling: exact' if they are two."
        )
    return lists.renamed([usual.get(name, name) for name in names]) if usual else lists


def _checked(places: Sequence[str], written: Sequence[Any]) -> LabelLists:
    """What `checked_labels` gives for each row. It is called only for rows that it may refuse."""

    def check(rows: Iterable[int]) -> None:
        for row in rows:
            checked_labels(written[row], places[row])

    if set(map(type, written)) - {list}:
        check(range(len(written)))
    try:
        lists = LabelLists.of(written)
    except TypeError:
        check(range(len(written)))
        raise
    names = [name.strip() for name in strings(lists.names)]
    is_faulty = np.array([not name or "\n" in name for name in names], bool)
    is_binary = np.array([cells.zero_or_one(name) is not None for name in names], bool)
    if is_faulty.any() or is_binary.any():
        is_multi_hot = (lists.sums(is_binary) == lists.sizes) & (lists.sizes > 2)
        check(np.flatnonzero(is_multi_hot | (lists.sums(is_faulty) > 0)))
    return lists.renamed(list(map(normal_label, names)))


def _may_be_missing(label: str) -> bool:
    # Unlike Python's None, a lower-case "none" is a common name of a class.
    return label.lower() in _MISSING_MARKERS or label == "None"


def _missing_markers(
    places: Sequence[str], lists: LabelLists, names: list[str], is_concept: Callable[[str], bool]
) -> list[str]:
    """One that also stands beside other labels, or in the taxonomy, is a real label."""
    alone = np.bincount(lists.codes[lists.starts[:-1][lists.sizes == 1]], minlength=len(names))
    loners = np.flatnonzero((alone > 0) & (alone == lists.counts)).tolist()
    codes = [c for c in loners if _may_be_missing(names[c]) and not is_concept(names[c])]
    markers = [names[code] for code in codes]
    labelled = np.count_nonzero(lists.sizes) - alone[codes].sum()
    several = np.count_nonzero(lists.sizes > 1) / max(labelled, 1)
    for code, marker in zip(codes, markers, strict=True):
        # Only where labels often come together does it tell that this one never does.
        is_telling = several >= 0.5 or several * alone[code] >= 5
        if not (is_telling or marker.lower() in _NEVER_A_NAME):
            raise HarnessError(
                f"{places[lists.first_rows()[code]]}: {marker!r} may be a label, or mean that "
                "there is none. In a dataset.yaml, put 'empty_cells: []' if it is a label, or "
                f'"empty_cells: {markers}" if it is none.'
            )
        log.info("%d documents have only %r, which is read as no label.", alone[code], marker)
    return markers


def _holds_scores(text: str) -> bool:
    return all(_SCORE.fullmatch(v) or cells.zero_or_one(v) is not None for v in text.split())


def _refuse_multi_hot(texts: Iterable[tuple[str, str]]) -> None:
    """Every row has the same length, and holds nothing but 0s and 1s, or scores."""
    places: dict[int, str] = {}
    for place, text in texts:
        if not _holds_scores(text):
            return
        if length := len(text.split()):
            places.setdefault(length, place)
    if len(places) == 1 and 1 not in places:
        raise multi_hot_error(*places.values())


def _loose_spelling(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".0").strip("'\".")


def _usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """For each label that is more often spelt in a slightly different way, that spelling."""
    # Hashes find the few suspects, without a second table of millions of strings.
    keys = np.fromiter(map(hash, map(_loose_spelling, counts)), np.int64)
    _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    suspects = [(-counts[label], label) for label in compress(counts, sizes[groups] > 1)]
    first: dict[str, str] = {}
    usual = {
        label: first.setdefault(_loose_spelling(label), label) for _, label in sorted(suspects)
    }
    return {label: spelling for label, spelling in usual.items() if label != spelling}
