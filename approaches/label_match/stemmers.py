"""Find the stemmer that best joins the words of label names to those of their documents."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import regex
import Stemmer
from scipy import sparse

from harness import LabelSpace, Split, indicator_matrix, scores_from_entries
from harness.text import rarity

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_CHARACTERS = 1000
_LABELS = 2000
_PLURALS = "english-plurals"
_LANGUAGES = [_PLURALS, *(name for name in Stemmer.algorithms() if "porter" not in name)]


def likely_stemmer(labels: LabelSpace, split: Split, present: str | None) -> str | None:
    """The language whose stemmer ranks the labels of `split` best. None if `present` does.

    A full trial of each language would be slow. This one has only the labels that occur in the
    split, their own names, and the start of each text.
    """
    columns = np.argsort(-split.label_counts, kind="stable")[:_LABELS]
    columns = columns[split.label_counts[columns] > 0]
    numbers: dict[str, int] = {}

    def numbered(texts: Sequence[str]) -> list[list[int]]:
        words = (_WORD.findall(text[:_CHARACTERS].casefold()) for text in texts)
        return [[numbers.setdefault(word, len(numbers)) for word in own] for own in words]

    both = (
        numbered([document.text for document in split.documents]),
        numbered(labels.names_at(columns)),
    )
    texts, names = (indicator_matrix(words, len(numbers)) for words in both)
    gold = split.gold[:, columns]

    def quality(language: str | None) -> float:
        places: dict[str, int] = {}
        stems = _stems(list(numbers), language)
        stem_of = np.array([places.setdefault(stem, len(places)) for stem in stems])
        ones, shape = np.ones(len(numbers), np.float32), (len(numbers), len(numbers))
        to_stems = scores_from_entries(np.arange(len(numbers)), stem_of, ones, shape)
        return _reciprocal_ranks((texts @ to_stems).sign(), (names @ to_stems).sign(), gold)

    if not numbers:
        return None
    own = quality(present)
    qualities = [quality(language) for language in _LANGUAGES]
    return _LANGUAGES[int(np.argmax(qualities))] if max(qualities) > own else None


def _stems(words: list[str], language: str | None) -> list[str]:
    if language == _PLURALS:  # Near enough for this trial.
        return [
            word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s") for word in words
        ]
    return words if language in (None, "auto") else Stemmer.Stemmer(language, 0).stemWords(words)


def _reciprocal_ranks(
    texts: sparse.csr_array, names: sparse.csr_array, gold: sparse.csr_array
) -> float:
    """Their sum over the gold labels, when labels are ranked by the rare words that they share."""
    weights = rarity(texts)
    shared = (texts @ (names @ sparse.diags_array(weights)).T).toarray()
    scores = shared**2 / (names @ weights).clip(1e-9)
    rows, columns = gold.nonzero()
    ranks = [
        np.count_nonzero(scores[r] >= scores[r, c]) for r, c in zip(rows, columns, strict=True)
    ]
    return float(np.reciprocal(ranks, dtype=float).sum())
