"""The word ids of many documents at once.

The texts are cut at spaces and punctuation, which no word crosses. Only the distinct pieces then
go through the slow analysis in Python. The result is that of `word_ids` on each text.
"""

from __future__ import annotations

import string
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from threading import Lock
from typing import Any, overload
from weakref import WeakKeyDictionary

import numpy as np

from harness.core.document_table import DocumentColumns, DocumentTable, joined_texts
from harness.core.documents import Document
from harness.core.fields import TextField
from harness.core.text_analysis import TextAnalysis
from harness.core.text_arrays import all_bytes, byte_offsets, spans_of_size
from harness.system.threads import map_in_threads
from harness.text.pieces import joined_runs, numbered_pieces
from harness.text.words import forget_stems, word_ids_by_line

_BYTES_AT_ONCE = 2_000_000


class Words(Sequence[np.ndarray]):
    """The word ids of document n are `ids[starts[n] : ends[n]]`. Do not change them."""

    def __init__(self, ids: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> None:
        self.ids, self.starts, self.ends = ids, starts, ends

    def __len__(self) -> int:
        return len(self.starts)

    @overload
    def __getitem__(self, place: int) -> np.ndarray: ...
    @overload
    def __getitem__(self, place: slice) -> Words: ...
    def __getitem__(self, place: int | slice) -> np.ndarray | Words:
        if isinstance(place, slice):
            # A copy is contiguous, so the compiled loops need no second version.
            return Words(self.ids, self.starts[place].copy(), self.ends[place].copy())
        return self.ids[self.starts[place] : self.ends[place]]

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.ids.__getitem__, map(slice, self.starts.tolist(), self.ends.tolist()))

    @property
    def lengths(self) -> np.ndarray:
        return self.ends - self.starts

    def joined(self) -> np.ndarray:
        """The ids of all documents, one after another."""
        bounds = np.column_stack([self.starts, self.ends]).ravel()
        return joined_runs(self.ids, bounds, np.arange(0, len(bounds), 2, dtype=np.int32))[0]


@cache
def _is_separator(tokens: str) -> np.ndarray:
    # The lower case of a Greek sigma depends on what follows it, even beyond these marks.
    kept = "_.':^`" if tokens == "alphanumeric" else "_+#"
    marks = [ord(mark) for mark in string.punctuation + string.whitespace if mark not in kept]
    return np.isin(np.arange(256), marks)


def _encoded(
    documents: Sequence[Document], fields: Sequence[TextField]
) -> tuple[np.ndarray, np.ndarray]:
    """The bytes of all texts, and where each starts."""
    if isinstance(documents, DocumentTable):
        texts = joined_texts(documents, fields)
        offsets = byte_offsets(texts)
        return np.frombuffer(all_bytes(texts).toreadonly(), np.uint8), offsets - offsets[0]
    return _end_to_end([own.join(fields).encode(errors="surrogatepass") for own in documents])


def _end_to_end(parts: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
    return np.frombuffer(b"".join(parts), np.uint8), np.array([0, *accumulate(map(len, parts))])


def _analyse(
    documents: Sequence[Document], fields: Sequence[TextField], analysis: TextAnalysis
) -> tuple[np.ndarray, np.ndarray]:
    """All word ids, and how many each document has."""
    (text, offsets), is_separator = _encoded(documents, fields), _is_separator(analysis.tokens)

    def cut(span: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return numbered_pieces(text, offsets[span.start : span.stop + 1], is_separator)

    spans = spans_of_size(offsets[1:] - offsets[:-1], _BYTES_AT_ONCE)
    pieces, first_pieces, lines = zip(*map_in_threads(cut, spans, "Splitting words"), strict=True)
    # Each batch has numbered its own distinct pieces. Those are now numbered across the batches.
    numbers, first_numbers, distinct = numbered_pieces(*_end_to_end(lines), is_separator)
    ids, starts = word_ids_by_line(distinct.tobytes().decode(errors="surrogatepass"), analysis)

    def spell_out(batch: int) -> tuple[np.ndarray, np.ndarray]:
        own = joined_runs(ids, starts, numbers[first_numbers[batch] : first_numbers[batch + 1]])
        words, piece_starts = joined_runs(*own, pieces[batch])
        bounds = piece_starts[first_pieces[batch]]
        return words, bounds[1:] - bounds[:-1]

    words, lengths = zip(*map_in_threads(spell_out, range(len(spans))), strict=True)
    return np.concatenate(words), np.concatenate(lengths)


class _KnownWords:
    """The words of those rows of a corpus that were asked for so far."""

    def __init__(self, row_count: int) -> None:
        self._ids, self._used, self._lock = np.empty(0, np.uint32), 0, Lock()
        self._starts, self._ends = np.full(row_count, -1), np.full(row_count, -1)

    def of(
        self, table: DocumentTable, fields: Sequence[TextField], analysis: TextAnalysis
    ) -> Words:
        with self._lock:
            if len(missing := table.take(np.flatnonzero(self._starts[table.rows] < 0))):
                self._add(missing.rows, *_analyse(missing, fields, analysis))
            return Words(self._ids, self._starts[table.rows], self._ends[table.rows])

    def _add(self, rows: np.ndarray, ids: np.ndarray, lengths: np.ndarray) -> None:
        start, self._used = self._used, self._used + len(ids)
        if self._used > len(self._ids):  # Spare room costs no memory until it is written.
            earlier, self._ids = self._ids[:start], np.empty(2 * self._used, np.uint32)
            self._ids[:start] = earlier
        self._ids[start : self._used] = ids
        ends = start + np.cumsum(lengths)
        self._starts[rows], self._ends[rows] = ends - lengths, ends


# Folds and feature blocks read the same documents many times. An entry lives as long as its corpus.
_cache: WeakKeyDictionary[
    DocumentColumns, dict[tuple[tuple[TextField, ...], TextAnalysis], _KnownWords]
] = WeakKeyDictionary()


def words_of_each(
    documents: Sequence[Document], fields: Sequence[TextField], analysis: TextAnalysis
) -> Words:
    """The word ids in these `fields` of each document."""
    if not isinstance(documents, DocumentTable):
        if not documents:
            return Words(np.empty(0, np.uint32), np.empty(0, np.int64), np.empty(0, np.int64))
        ids, lengths = _analyse(documents, fields, analysis)
        ends = lengths.cumsum()
        return Words(ids, ends - lengths, ends)
    known, key = _cache.setdefault(documents.source, {}), (tuple(fields), analysis)
    if key not in known:
        known[key] = _KnownWords(len(documents.source.ids))
    return known[key].of(documents, fields, analysis)


def clear_word_cache() -> None:
    _cache.clear()
    forget_stems()
