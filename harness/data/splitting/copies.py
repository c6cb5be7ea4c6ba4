"""Find documents that repeat one another, in a time that grows linearly with the corpus."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from harness.core.document_table import DocumentTable, any_features, joined_texts
from harness.core.documents import Document
from harness.core.features import feature_bytes
from harness.core.text_arrays import spans_of_size, strings, text_array
from harness.system.threads import map_in_threads

# A number or a date that is not part of a word, as the 4 of log4j is.
_NUMBER = re.compile(r"\d(?<![a-z_\d]\d)[\d.,:/-]*+(?: \w{3,10} \d{4})?(?![a-z])")
_MAY_HAVE_NUMBER = r"[0-9[:^ascii:]]"  # Other scripts have digits of their own.
_CHARACTERS_PER_NUMBER = 10  # With more numbers than this, they are what the text says.
_LONG_TEXT = 64  # Characters. Two such texts are not equal but for their numbers by chance.
_SAMPLE_FOR_BOILERPLATE = 1000
_BYTES_AT_ONCE = 500_000
_NO_KEY = 0


def repeated_in(documents: Sequence[Document], others: Sequence[Document]) -> np.ndarray:
    """Whether each document has an exact copy among the `others`."""

    def openings(table: DocumentTable) -> Iterator[np.ndarray]:
        for batch in _batches(table):
            starts = strings(pc.utf8_slice_codeunits(joined_texts(batch), 0, 400))
            yield _hashes(text[:100] for text in _plain(starts))

    def keys(table: DocumentTable) -> np.ndarray:
        return _together(_content_keys(own, _plain_texts(own)) for own in _batches(table))

    own, other = DocumentTable.of(documents), DocumentTable.of(others)
    # Every run asks this, and the openings spare it the reading of most long texts.
    may_repeat = _is_in(_together(openings(other)), _together(openings(own)))
    own_keys = keys(own)
    return _is_in(own_keys, keys(other.take(np.flatnonzero(may_repeat)))) & (own_keys != _NO_KEY)


def copy_groups(*parts: Sequence[Document], near: bool = True) -> np.ndarray:
    """For each document of the `parts`, a number that its copies and `near` copies share."""
    from scipy.sparse.csgraph import connected_components  # A cached corpus needs none of it.

    tables = list(map(DocumentTable.of, parts))
    batches, count = [own for table in tables for own in _batches(table)], sum(map(len, tables))
    if near:
        rows, columns = np.hstack(_near_copies(tables, batches))
    else:
        keys = _together(_content_keys(batch, _plain_texts(batch)) for batch in batches)
        rows, columns = _links(_first_with_same(keys))
    graph = sparse.coo_array((np.ones(len(rows), bool), (rows, columns)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def _links(others: np.ndarray) -> np.ndarray:
    """The rows for which `others` names another row, above those rows."""
    rows = np.flatnonzero(others != np.arange(len(others)))
    return np.stack([rows, others[rows]])


def _batches(table: DocumentTable) -> Iterator[DocumentTable]:
    return map(table.take, spans_of_size(table.text_bytes + 20, _BYTES_AT_ONCE))


def _hashes(values: Iterable[object]) -> np.ndarray:
    return np.fromiter(map(hash, values), np.int64)


def _together(hashes: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty(0, np.int64), *hashes])


def _is_in(hashes: np.ndarray, known: np.ndarray) -> np.ndarray:
    return pc.is_in(hashes, pa.array(known)).to_numpy(zero_copy_only=False)


def _plain(texts: Iterable[str]) -> list[str]:
    folded = map(str.casefold, map(partial(unicodedata.normalize, "NFC"), texts))
    return list(map(" ".join, map(str.split, folded)))


def _plain_texts(documents: DocumentTable) -> list[str]:
    return _plain(strings(joined_texts(documents)))


def _content_keys(documents: DocumentTable, plain: Sequence[str]) -> np.ndarray:
    """Equal for exact copies, whatever their case and spacing. An empty document has none."""
    keys = np.where(np.fromiter(map(bool, plain), bool), _hashes(plain), _NO_KEY)
    if any_features(documents):
        for row, features in enumerate(map(feature_bytes, documents)):
            if features:
                keys[row] = hash((features, plain[row]))
    return keys


def _without_numbers(plain: Sequence[str]) -> list[str]:
    texts = list(plain)
    may_have = pc.match_substring_regex(text_array(plain).view(pa.large_binary()), _MAY_HAVE_NUMBER)
    for row in pc.indices_nonzero(may_have).to_pylist():
        rest, count = _NUMBER.subn("0", texts[row])
        if count * _CHARACTERS_PER_NUMBER <= len(rest):
            texts[row] = rest
    return texts


def _first_with_same(keys: np.ndarray) -> np.ndarray:
    rows, groups = np.arange(len(keys)), pa.array(keys).dictionary_encode().indices.to_numpy()
    # Groups are numbered as they first occur.
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))
    return np.where(keys == _NO_KEY, rows, firsts[groups])


def _near_copies(
    tables: Sequence[DocumentTable], batches: Sequence[DocumentTable]
) -> list[np.ndarray]:
    """The `_links` that each way of finding copies and near-copies gives."""
    from harness.data.splitting import min_hash  # numba is slow to import.

    count = sum(map(len, tables))
    step, sample = max(1, count // _SAMPLE_FOR_BOILERPLATE), []
    for table, start in zip(tables, accumulate(map(len, tables), initial=0), strict=False):
        sample += _without_numbers(_plain_texts(table.take(slice(-start % step, None, step))))
    left_out = min_hash.boilerplate(sample)
    keys, long_keys = np.empty(count, np.int64), np.empty(count, np.int64)
    signatures = np.zeros((count, min_hash.SIGNATURE), np.uint32)
    starts = list(accumulate(map(len, batches), initial=0))

    def examine(number: int) -> None:
        rows, plain = slice(*starts[number : number + 2]), _plain_texts(batches[number])
        keys[rows], texts = _content_keys(batches[number], plain), _without_numbers(plain)
        is_long = np.fromiter(map(len, texts), int) >= _LONG_TEXT
        long_keys[rows] = np.where(is_long, _hashes(texts), _NO_KEY)
        min_hash.sign(texts, left_out, signatures[rows])

    # One thread runs the compiled part while the other has the interpreter.
    map_in_threads(examine, range(len(batches)), "Finding copies", threads=2)
    searches = [partial(_first_with_same, own) for own in (keys, long_keys)]
    searches += [partial(min_hash.similar_rows, signatures, band) for band in range(min_hash.BANDS)]
    return map_in_threads(lambda search: _links(search()), searches, threads=2)
