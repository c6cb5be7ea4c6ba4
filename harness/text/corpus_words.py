"""The word ids of many documents at once.

Arrow cuts the texts at spaces and punctuation, which no word crosses. Only the distinct pieces then
go through the slow analysis in Python. The result is that of `word_ids` on each text.
"""

from __future__ import annotations

import string
from collections.abc import Sequence
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.core.documents import Document
from harness.core.fields import TextField
from harness.core.text_analysis import TextAnalysis
from harness.system.threads import map_in_threads
from harness.text.counting import joined_runs
from harness.text.words import word_ids_by_line

_DOCUMENTS_AT_ONCE = 2000

# Folds and feature blocks read the same documents many times. An entry lives as long as its key.
_cache: dict[
    tuple[tuple[TextField, ...], TextAnalysis], WeakKeyDictionary[Document, np.ndarray]
] = {}


def _separators_to_spaces(analysis: TextAnalysis) -> bytes:
    """A table for `bytes.translate`."""
    # The lower case of a Greek sigma depends on what follows it, even beyond these marks.
    kept = "_.':^`" if analysis.tokens == "alphanumeric" else "_+#"
    separators = bytes(ord(mark) for mark in string.punctuation if mark not in kept)
    return bytes.maketrans(separators, b" " * len(separators))


def _analyse(
    documents: Sequence[Document], fields: Sequence[TextField], analysis: TextAnalysis
) -> list[np.ndarray]:
    table = _separators_to_spaces(analysis)

    def cut(start: int) -> tuple[pa.DictionaryArray, np.ndarray]:
        texts = [
            document.join(fields).encode(errors="surrogatepass").translate(table)
            for document in documents[start : start + _DOCUMENTS_AT_ONCE]
        ]
        pieces = pc.ascii_split_whitespace(pa.array(texts, pa.large_binary()).view(pa.large_utf8()))
        return pieces.values.dictionary_encode(), pieces.offsets.to_numpy()

    batches = map_in_threads(cut, range(0, len(documents), _DOCUMENTS_AT_ONCE), "Splitting words")
    dictionaries = [pieces.dictionary for pieces, _ in batches]
    distinct = pa.concat_arrays(dictionaries).dictionary_encode()
    numbers = np.split(distinct.indices.to_numpy(), np.cumsum(list(map(len, dictionaries))))
    lines = distinct.dictionary.view(pa.large_binary()).to_pylist()
    ids, starts = word_ids_by_line(b"\n".join(lines).decode(errors="surrogatepass"), analysis)

    def spell_out(number: int) -> list[np.ndarray]:
        pieces, first_pieces = batches[number]
        own_ids, own_starts = joined_runs(ids, starts, numbers[number])
        words, piece_starts = joined_runs(own_ids, own_starts, pieces.indices.to_numpy())
        return [words[start:end] for start, end in pairwise(piece_starts[first_pieces].tolist())]

    return [words for batch in map_in_threads(spell_out, range(len(batches))) for words in batch]


def words_of_each(
    documents: Sequence[Document], fields: Sequence[TextField], analysis: TextAnalysis
) -> list[np.ndarray]:
    """The word ids in these fields of each document. The arrays are shared: do not change them."""
    known = _cache.setdefault((tuple(fields), analysis), WeakKeyDictionary())
    words = [known.get(document) for document in documents]
    if missing := [row for row, ids in enumerate(words) if ids is None]:
        analysed = _analyse([documents[row] for row in missing], fields, analysis)
        for row, ids in zip(missing, analysed, strict=True):
            words[row] = known[documents[row]] = ids
    return [ids for ids in words if ids is not None]


def clear_word_cache() -> None:
    _cache.clear()
