"""Text as arrays of word ids, the input of every sparse feature.

A word's id is its checksum, so ids need no vocabulary and are the same in every process.
"""

from __future__ import annotations

import re
import unicodedata
import zlib
from collections.abc import Sequence
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from harness.core.documents import Document, TextField

_WORD = re.compile(r"\w\w+")

# Folds and feature blocks read the same documents many times. An entry lives as long as its key.
_split_fields: WeakKeyDictionary[Document, dict[str, np.ndarray]] = WeakKeyDictionary()


def singular(word: str) -> str:
    """Fold regular English plurals, so that "export refunds" matches "export refund"."""
    if len(word) <= 3 or word[-1] != "s" or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes", "oes")) else word[:-1]


@lru_cache(maxsize=1 << 19)
def _word_id(word: str) -> int:
    return zlib.crc32(singular(word).encode())


def word_ids(text: str) -> np.ndarray:
    """Split a text into words of two or more characters, in lower case and singular.

    Parameters
    ----------
    text : str

    Returns
    -------
    numpy.ndarray
        A checksum of each word, which is the same in every process.
    """
    words = _WORD.findall(unicodedata.normalize("NFC", text).lower())
    return np.fromiter(map(_word_id, words), np.uint32, len(words))


def document_words(document: Document, fields: Sequence[TextField]) -> np.ndarray:
    """Split some fields of a document into word ids. The result is cached.

    Parameters
    ----------
    document : Document
    fields : sequence of str

    Returns
    -------
    numpy.ndarray
        The `word_ids` of the fields, joined.
    """
    known = _split_fields.setdefault(document, {})
    for name in fields:
        if name not in known:
            known[name] = word_ids(getattr(document, name))
    return np.concatenate([known[name] for name in fields])


def clear_word_cache() -> None:
    _split_fields.clear()
