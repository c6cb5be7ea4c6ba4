"""Find documents that repeat one another, in a time that grows linearly with the corpus."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from harness.core.documents import Document
from harness.core.features import feature_bytes

# A number or a date that is not part of a word, as the 4 of log4j is.
_NUMBER = re.compile(r"\d(?<![a-z_\d]\d)[\d.,:/-]*+(?: \w{3,10} \d{4})?(?![a-z])")
_CHARACTERS_PER_NUMBER = 10  # With more numbers than this, they are what the text says.
_LONG_TEXT = 64  # Characters. Two such texts are not equal but for their numbers by chance.
# A shingle is a run of 8 characters. Near-copies share most of theirs, which MinHash estimates.
_LEAST_SHARED, _FEWEST_SHINGLES, _MOST_SHINGLES = 0.7, 16, 256
_BANDS, _ROWS = 16, 4
# The generator whose output NumPy keeps the same in every release, since splits depend on it.
_MIXERS = np.random.RandomState(0).randint(0, 2**64, _BANDS * _ROWS, np.uint64) | np.uint64(1)
_SAMPLE_FOR_BOILERPLATE, _SLOT_BITS = 1000, 22


def repeated_in(documents: Sequence[Document], others: Sequence[Document]) -> np.ndarray:
    """Whether each document has an exact copy among the `others`."""

    def opening(document: Document) -> str:
        return _plain(document.text[:400])[:100]

    # Every run asks this, and the openings spare it the reading of most texts.
    openings = set(map(opening, documents))
    known = {_content_key(other) for other in others if opening(other) in openings} - {None}
    return np.array([_content_key(document) in known for document in documents], bool)


def _content_key(document: Document) -> int | None:
    """Equal for exact copies, whatever their case and spacing. An empty document has none."""
    content = feature_bytes(document), _plain(document.text)
    return hash(content) if any(content) else None


def copy_groups(documents: Sequence[Document], *, near: bool = True) -> np.ndarray:
    """A number for each document, which it shares with its copies and its `near` copies."""
    firsts = [_first_with_same(map(_content_key, documents))]
    if near:
        firsts += _near_copies(documents)
    rows = np.tile(np.arange(len(documents)), len(firsts))
    columns = np.concatenate(firsts)
    linked = rows != columns
    links = (np.ones(linked.sum(), bool), (rows[linked], columns[linked]))
    graph = sparse.coo_array(links, shape=(len(documents), len(documents)))
    return connected_components(graph, directed=False)[1]


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def _without_numbers(document: Document) -> str:
    text = _plain(document.text)
    rest, count = _NUMBER.subn("0", text)
    return rest if count * _CHARACTERS_PER_NUMBER <= len(rest) else text


def _first_with_same(keys: Iterable[Hashable | None]) -> np.ndarray:
    first: dict[Hashable, int] = {}
    rows = (row if key is None else first.setdefault(key, row) for row, key in enumerate(keys))
    return np.fromiter(rows, np.intp)


def _near_copies(documents: Sequence[Document]) -> Iterator[np.ndarray]:
    """Several times over: for each document, the row of a near-copy, or else its own."""
    is_boilerplate = _boilerplate(documents)
    signatures = np.zeros((len(documents), len(_MIXERS)), np.uint32)
    long_texts = []
    for row, text in enumerate(map(_without_numbers, documents)):
        long_texts.append(hash(text) if len(text) >= _LONG_TEXT else None)
        shingles = _shingles(text)
        own = shingles[~is_boilerplate[_slots(shingles)]][:_MOST_SHINGLES]
        if len(own) >= _FEWEST_SHINGLES:
            signatures[row] = (own[:, None] * _MIXERS).min(axis=0) >> np.uint64(32)
    yield _first_with_same(long_texts)
    rows, is_signed = np.arange(len(documents)), signatures.any(axis=1)
    # Each document is compared with one other in each band, and never with all.
    for band in np.split(signatures, _BANDS, axis=1):
        _, firsts, groups = np.unique(
            band @ _MIXERS[:_ROWS], return_index=True, return_inverse=True
        )
        shared = (signatures == signatures[firsts[groups]]).mean(axis=1)
        yield np.where(is_signed & (shared >= _LEAST_SHARED), firsts[groups], rows)


def _shingles(text: str) -> np.ndarray:
    """Their hashes in order, so that the first few are a sample that similar texts agree on."""
    hashes = np.frombuffer(text.encode("utf-32-le", "replace"), "<u4").astype(np.uint64)
    for step in (1, 2, 4):
        hashes = hashes[:-step] * _MIXERS[step] + hashes[step:]
    hashes *= _MIXERS[0]
    hashes = np.sort(hashes ^ (hashes >> np.uint64(32)))
    return hashes[np.diff(hashes, prepend=np.uint64(0)) != 0]


def _slots(shingles: np.ndarray) -> np.ndarray:
    return shingles & np.uint64(2**_SLOT_BITS - 1)


def _boilerplate(documents: Sequence[Document]) -> np.ndarray:
    """The shingles of a footer or a form that many documents have. It makes none a copy."""
    sample = documents[:: max(1, len(documents) // _SAMPLE_FOR_BOILERPLATE)]
    counts = np.zeros(2**_SLOT_BITS, np.uint16)
    for document in sample:
        counts[_slots(_shingles(_without_numbers(document)))] += 1
    return counts > max(10, len(sample) // 10)
