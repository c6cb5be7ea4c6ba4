"""Turn an array into lists of small numbers, and back.

Nearly all statistics follow from the ranks of the gold labels. So an array is stored as its
difference from a guess, which is made of other arrays. A wrong guess costs room and loses nothing.
Stored files name these codes, so none may ever change. Add another one instead.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

import numpy as np

Arrays = Mapping[str, np.ndarray]
Streams = list[np.ndarray]
_UNRANKED, _KEPT_RANKS = 2**31 - 1, 100
_GROUPS = ("frequent", "few", "zero")


class Target(NamedTuple):
    """The array to code, and the `others` of its evaluation."""

    name: str
    dtype: np.dtype
    shape: tuple[int, ...]
    others: Arrays

    @property
    def group(self) -> str:
        return self.name.rpartition("/")[0]


class Code(Protocol):
    def encode(self, array: np.ndarray, target: Target) -> Streams: ...
    def decode(self, streams: Streams, target: Target) -> np.ndarray: ...


def _whole(array: np.ndarray) -> np.ndarray:
    """A float is taken by its bits, in which close values differ by little."""
    bits = array.view(f"i{array.itemsize}") if array.dtype.kind == "f" else array
    return bits.astype(np.int64).ravel()


def _typed(numbers: np.ndarray, target: Target) -> np.ndarray:
    if target.dtype.kind == "f":
        numbers = numbers.astype(f"i{target.dtype.itemsize}").view(target.dtype)
    return numbers.astype(target.dtype, copy=False).reshape(target.shape)


def _rows(counts: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(counts)), counts)


def _places(counts: np.ndarray) -> np.ndarray:
    """Each entry's place within its row."""
    return np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)


def _gaps(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """How many numbers each of a row's rising values skips."""
    return np.where(_places(counts) == 0, values, np.diff(values, prepend=0) - 1)


def _from_gaps(gaps: np.ndarray, counts: np.ndarray) -> np.ndarray:
    ends = np.concatenate([[0], (gaps + 1).cumsum()])
    return ends[1:] - np.repeat(ends[counts.cumsum() - counts], counts) - 1


class Difference(NamedTuple):
    guess: Callable[[Target], np.ndarray | int]

    def _guessed(self, target: Target) -> np.ndarray:
        return _whole(np.asarray(self.guess(target)).astype(target.dtype))

    def encode(self, array: np.ndarray, target: Target) -> Streams:
        return [_whole(array) - self._guessed(target)]

    def decode(self, streams: Streams, target: Target) -> np.ndarray:
        return _typed(streams[0] + self._guessed(target), target)


class Table:
    """The distinct values once, and each one's place among them."""

    def encode(self, array: np.ndarray, target: Target) -> Streams:
        values, places = np.unique(_whole(array), return_inverse=True)
        return [np.diff(values, prepend=0), places]

    def decode(self, streams: Streams, target: Target) -> np.ndarray:
        return _typed(streams[0].cumsum()[streams[1]], target)


class Ranks:
    """The mark of a label without a rank is the largest number, and becomes the smallest."""

    def encode(self, array: np.ndarray, target: Target) -> Streams:
        return [np.where(array == _UNRANKED, 0, _whole(array) + 1)]

    def decode(self, streams: Streams, target: Target) -> np.ndarray:
        return _typed(np.where(streams[0] == 0, _UNRANKED, streams[0] - 1), target)


class Hits(NamedTuple):
    """How many hits each document has and the gaps between them, each less its guess."""

    # Gives a count for each document, and so many rising ranks.
    guess: Callable[[Target], tuple[np.ndarray, np.ndarray]]

    @staticmethod
    def _aligned(guessed: np.ndarray, ranks: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The guessed gap of each actual hit, or 0 where its document has more than guessed."""
        if np.array_equal(guessed, counts):
            return _gaps(ranks, counts)
        rows, places = _rows(counts), _places(counts)
        sources = np.where(places < guessed[rows], (guessed.cumsum() - guessed)[rows] + places, -1)
        return np.append(_gaps(ranks, guessed), 0)[sources]

    def encode(self, array: np.ndarray, target: Target) -> Streams:
        rows, columns = np.divmod(np.flatnonzero(array), array.shape[1])
        counts, (guessed, ranks) = np.bincount(rows, minlength=len(array)), self.guess(target)
        return [counts - guessed, _gaps(columns, counts) - self._aligned(guessed, ranks, counts)]

    def decode(self, streams: Streams, target: Target) -> np.ndarray:
        guessed, ranks = self.guess(target)
        counts, hits = streams[0] + guessed, np.zeros(target.shape, bool)
        if streams[0].any() or streams[1].any():
            ranks = _from_gaps(streams[1] + self._aligned(guessed, ranks, counts), counts)
        hits[_rows(counts), ranks] = True
        return hits


class Selections:
    """Which gold labels were selected, and the wrong ones by their place in order of frequency."""

    @staticmethod
    def _known(target: Target) -> tuple[np.ndarray, np.ndarray, int]:
        """The gold labels as cells of documents by labels, the selected counts, and the width."""
        gold, counts, selected, width = (
            _whole(target.others[f"label-sets/{name}"])
            for name in ("gold", "gold-counts", "selected-counts", "labels")
        )
        return _rows(counts) * width.item() + gold, selected, width.item()

    def encode(self, array: np.ndarray, target: Target) -> Streams:
        gold, counts, width = self._known(target)
        cells = _rows(counts) * width + array
        rows, wrong = np.divmod(cells[~np.isin(cells, gold)], width)
        order = np.argsort(-np.bincount(gold % width, minlength=width), kind="stable")
        places = np.sort(rows * width + np.argsort(order)[wrong]) % width
        is_selected = np.packbits(np.isin(gold, cells))
        return [is_selected, _gaps(places, np.bincount(rows, minlength=len(counts)))]

    def decode(self, streams: Streams, target: Target) -> np.ndarray:
        gold, counts, width = self._known(target)
        right = gold[np.unpackbits(streams[0].astype(np.uint8), count=len(gold)) > 0]
        counts = counts - np.bincount(right // width, minlength=len(counts))
        order = np.argsort(-np.bincount(gold % width, minlength=width), kind="stable")
        wrong = _rows(counts) * width + order[_from_gaps(streams[1], counts)]
        return _typed(np.sort(np.concatenate([right, wrong])) % width, target)


class WeightedSelections:
    """The weight of the wrong selections. That of a single one is some label's, and so repeats."""

    @staticmethod
    def _known(target: Target) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        others = target.others
        wrong = others["selected"] - others["correct"]
        return others["PS-correct"].astype(float), np.unique(others["gold_weights"]), wrong

    def encode(self, array: np.ndarray, target: Target) -> Streams:
        guess, weights, wrong = self._known(target)
        middles = (weights[1:] + weights[:-1]) / 2
        nearest = np.searchsorted(middles, (array - guess)[wrong == 1])
        guess[wrong == 1] += weights[nearest]
        misses = _whole(array) - _whole(guess.astype(target.dtype))
        return [len(weights) - 1 - nearest, misses[wrong <= 1], misses[wrong > 1]]

    def decode(self, streams: Streams, target: Target) -> np.ndarray:
        guess, weights, wrong = self._known(target)
        guess[wrong == 1] += weights[len(weights) - 1 - streams[0]]
        numbers = _whole(guess.astype(target.dtype))
        numbers[wrong <= 1] += streams[1]
        numbers[wrong > 1] += streams[2]
        return _typed(numbers, target)


def _ranks(others: Arrays) -> np.ndarray:
    return others["whole_ranks" if "whole_ranks" in others else "gold_ranks"].astype(np.int64)


def _in_group(target: Target) -> np.ndarray:
    """Which gold labels are in the target's group. The rarer a group, the heavier its labels."""
    others = target.others
    if target.group not in _GROUPS:
        return np.ones(others["gold"].sum(), bool)
    weights = others["gold_weights"]
    bounds = np.cumsum([0, *(others[f"{group}/gold"].sum() for group in _GROUPS)])
    first = _GROUPS.index(target.group)
    rising = np.append(np.sort(weights), np.inf)
    return (weights >= rising[bounds[first]]) & (weights < rising[bounds[first + 1]])


def _hits_by_rank(target: Target) -> tuple[np.ndarray, np.ndarray]:
    gold, ranks, width = target.others["gold"], _ranks(target.others), target.shape[1]
    cells = (_rows(gold) * width + ranks)[_in_group(target) & (ranks < width)]
    rows, ranks = np.divmod(np.sort(cells), width)
    return np.bincount(rows, minlength=len(gold)), ranks


def _hits_on_top(target: Target) -> tuple[np.ndarray, np.ndarray]:
    gold = _whole(target.others[target.name.removesuffix("hits") + "gold"])
    return gold, _places(gold)


def _hits_overall(target: Target) -> tuple[np.ndarray, np.ndarray]:
    rows, ranks = np.divmod(np.flatnonzero(target.others["hits"]), target.shape[1])
    return np.bincount(rows, minlength=target.shape[0]), ranks


def _no_hits(target: Target) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros(target.shape[0], np.int64), np.zeros(0, np.int64)


def _selected_gold(target: Target) -> np.ndarray:
    """The number or the weight of the gold labels among a document's first, selected ranks."""
    others = target.others
    rows = _rows(others["gold"])
    counted = (_ranks(others) < others["selected"][rows]) & _in_group(target)
    weights = others["gold_weights"][counted] if target.name.startswith("PS-") else None
    return np.bincount(rows[counted], weights, target.shape[0])


def _gold_weight(target: Target) -> np.ndarray:
    return np.bincount(_rows(target.others["gold"]), target.others["gold_weights"], target.shape[0])


def _rest_of_groups(target: Target) -> np.ndarray:
    others, count = target.others, target.name.rpartition("/")[2]
    return others[count] - others[f"few/{count}"] - others[f"zero/{count}"]


def _like(old: str, new: str) -> Difference:
    """Guesses the array whose name has `new` in place of `old`."""
    return Difference(lambda target: target.others[target.name.replace(old, new)])


CODES: dict[str, Code] = {
    "plain": Difference(lambda _: 0),
    "table": Table(),
    "ranks": Ranks(),
    "kept-ranks": Difference(lambda target: np.minimum(target.others["whole_ranks"], _KEPT_RANKS)),
    "hits": Hits(_no_hits),
    "hits-by-rank": Hits(_hits_by_rank),
    "hits-on-top": Hits(_hits_on_top),
    "hits-overall": Hits(_hits_overall),
    "selections": Selections(),
    "weighted-selections": WeightedSelections(),
    "selected-gold": Difference(_selected_gold),
    "gold-weight": Difference(_gold_weight),
    "rest-of-groups": Difference(_rest_of_groups),
    "all-gold": Difference(lambda target: target.others["gold"]),
    "all-selected": Difference(lambda target: target.others["selected"]),
    "own-gold": _like("correct", "gold"),
    "own-correct": _like("selected", "correct"),
    "strict": _like("relaxed/", "strict/"),
}
# What to try beside "plain". No array may depend on itself through others, and none that describes
# the documents on one that describes the run.
_TO_TRY = {
    "whole_ranks": ("ranks",),
    "gold_ranks": ("kept-ranks",),
    "gold_weights": ("table",),
    "hits": ("hits-by-rank", "hits-on-top"),
    "frequent/hits": ("hits-by-rank", "hits-on-top", "hits-overall"),
    "few/hits": ("hits-by-rank", "hits-on-top", "hits-overall", "hits"),
    "zero/hits": ("hits-on-top", "hits-overall", "hits"),
    "train-labels/hits": ("hits-overall", "hits-on-top"),
    "selected": ("all-gold",),
    "correct": ("selected-gold", "own-gold"),
    "frequent/correct": ("rest-of-groups",),
    "frequent/selected": ("rest-of-groups",),
    "frequent/gold": ("rest-of-groups",),
    "few/correct": ("selected-gold",),
    "few/selected": ("own-correct",),
    "zero/correct": ("selected-gold",),
    "zero/selected": ("own-correct",),
    "train-labels/gold": ("all-gold",),
    "PS-correct": ("selected-gold", "table"),
    "PS-selected": ("weighted-selections", "table"),
    "PS-gold": ("gold-weight", "table"),
    "label-sets/gold-counts": ("all-gold",),
    "label-sets/selected-counts": ("all-selected",),
    "label-sets/selected": ("selections",),
    "hierarchical-correct": ("own-gold",),
    "hierarchical-selected": ("own-correct",),
    "strict/correct": ("own-gold",),
    "strict/selected": ("own-correct",),
    **{f"relaxed/{count}": ("strict",) for count in ("correct", "selected", "gold")},
}


def codes_to_try(name: str) -> tuple[str, ...]:
    return _TO_TRY.get(name, ("table",) if name.startswith("metric/") else ())
