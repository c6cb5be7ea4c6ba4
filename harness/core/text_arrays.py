"""Arrow arrays of text, to and from Python's strings."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Its offsets have 64 bits, so one array can hold over 2 GB.
TEXT = pa.large_string()
_RESERVED_BYTES = 50_000_000


def text_array(texts: Sequence[str | None]) -> pa.Array:
    """None becomes "", and half of a surrogate pair the bytes that "surrogatepass" decodes."""
    try:
        array = pa.array(texts, TEXT)
        return array.fill_null("") if array.null_count else array
    except UnicodeEncodeError:
        encoded = [(text or "").encode(errors="surrogatepass") for text in texts]
        return pa.array(encoded, pa.large_binary()).view(TEXT)


def strings(texts: pa.Array) -> list[str]:
    """The inverse of `text_array`."""
    try:
        return texts.to_pylist()
    except UnicodeDecodeError:
        encoded = texts.view(pa.large_binary()).to_pylist()
        return [text.decode(errors="surrogatepass") for text in encoded]


def has_surrogate(texts: pa.Array) -> bool:
    try:
        texts.validate(full=True)
    except pa.ArrowInvalid:
        return True
    return False


def empty_texts(count: int) -> pa.Array:
    return pa.repeat(pa.scalar("", TEXT), count)


def byte_offsets(texts: pa.Array) -> np.ndarray:
    """Where each text starts in the array's buffer, and where the last one ends."""
    if not len(texts):
        return np.zeros(1, np.int64)
    return np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)


def all_bytes(texts: pa.Array) -> memoryview:
    """The texts one after another, without a copy."""
    offsets = byte_offsets(texts)
    return memoryview(texts.buffers()[2] or b"")[offsets[0] : offsets[-1]]


def is_filled(texts: pa.Array) -> np.ndarray:
    return np.diff(byte_offsets(texts)) > 0


def any_text(texts: pa.Array) -> bool:
    offsets = byte_offsets(texts)
    return bool(offsets[-1] > offsets[0])


def has_repeats(ordered: pa.Array) -> bool:
    return len(ordered) > 1 and pc.any(pc.equal(ordered[1:], ordered[:-1])).as_py()


def texts_at(texts: pa.Array, places: np.ndarray) -> pa.Array:
    """Arrow's `take` reserves the mean length for each place, which one long text makes huge."""
    step = max(1, _RESERVED_BYTES * len(texts) // max(texts.get_total_buffer_size(), 1))
    if len(places) <= step:
        return texts.take(places)
    return pa.concat_arrays([texts.take(places[n : n + step]) for n in range(0, len(places), step)])


def joined(parts: Sequence[pa.Array | str], separator: str = "") -> pa.Array:
    """Row by row, without the parts that are null. The first part must have no nulls."""
    arguments = (pa.scalar(p, TEXT) if isinstance(p, str) else p for p in (*parts, separator))
    return pc.binary_join_element_wise(*arguments, null_handling="skip")


def spans_of_size(sizes: np.ndarray, most: int) -> list[slice]:
    """Runs of rows whose `sizes` add up to about `most`, for work in bounded memory."""
    if sizes.sum() <= most:
        return [slice(0, len(sizes))] if len(sizes) else []
    steps = (np.cumsum(sizes) - sizes) // most
    starts = np.flatnonzero(np.diff(steps, prepend=-1)).tolist()
    return list(map(slice, starts, [*starts[1:], len(sizes)]))
