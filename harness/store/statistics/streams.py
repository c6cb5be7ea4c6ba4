"""Compress a list of whole numbers, most of which are small."""

from __future__ import annotations

import lzma
import zlib

import numpy as np

_ESCAPE = 255
_LZMA = [{"id": lzma.FILTER_LZMA2, "preset": 4, "dict_size": 1 << 20, "lc": 4, "pb": 0}]
_RAW_DEFLATE = -15
_TRIAL_BYTES = 1 << 15


def _huffman(content: bytes) -> bytes:
    writer = zlib.compressobj(wbits=_RAW_DEFLATE, memLevel=9, strategy=zlib.Z_HUFFMAN_ONLY)
    return b"H" + writer.compress(content) + writer.flush()


def compress(content: bytes) -> bytes:
    """Noise is smallest under a plain Huffman code, and anything that repeats under LZMA."""
    # LZMA is slow on noise, so the start of a long content decides for it all.
    if len(content) > 4 * _TRIAL_BYTES and compress(content[:_TRIAL_BYTES])[:1] == b"H":
        return _huffman(content)
    packed = b"L" + lzma.compress(content, lzma.FORMAT_RAW, filters=_LZMA)
    return min(_huffman(content), packed, key=len)


def decompress(packed: bytes, most: int) -> bytes:
    """Raises a ValueError where it is damaged, or holds over `most` bytes."""
    try:
        if packed[:1] == b"H":
            content = zlib.decompressobj(_RAW_DEFLATE).decompress(packed[1:], most + 1)
        else:
            reader = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=_LZMA)
            content = reader.decompress(packed[1:], most + 1)
    except (zlib.error, lzma.LZMAError) as error:
        raise ValueError(error) from None
    if len(content) > most:
        raise ValueError("an array is longer than it says")
    return content


def to_planes(numbers: np.ndarray) -> list[bytes]:
    """One byte for each number, and then each byte of those that did not fit. None for zeros."""
    signed = numbers.astype(np.int64)
    if not signed.any():
        return []
    is_signed = signed.min() < 0
    values = ((signed << 1) ^ (signed >> 63) if is_signed else signed).view(np.uint64)
    large = (values[values >= _ESCAPE] - np.uint64(_ESCAPE)).astype("<u8")
    width = (int(large.max(initial=0)).bit_length() + 7) // 8
    first = bytes([int(is_signed)]) + np.minimum(values, _ESCAPE).astype(np.uint8).tobytes()
    return [first, *(plane.tobytes() for plane in large.view(np.uint8).reshape(-1, 8).T[:width])]


def from_planes(planes: list[bytes], count: int) -> np.ndarray:
    if not planes:
        return np.zeros(count, np.int64)
    values = np.frombuffer(planes[0], np.uint8, count, 1).astype(np.uint64)
    large = np.flatnonzero(values == _ESCAPE)
    for place, plane in enumerate(planes[1:]):
        values[large] += np.frombuffer(plane, np.uint8).astype(np.uint64) << np.uint64(8 * place)
    if not planes[0][0]:
        return values.view(np.int64)
    return (values >> np.uint64(1)).view(np.int64) ^ -(values & np.uint64(1)).view(np.int64)


def entropy(planes: list[bytes]) -> float:
    """About how many bits they take, which is far quicker to learn than by compressing them."""
    bits = 0.0
    for plane in planes:
        counts = np.bincount(np.frombuffer(plane, np.uint8))
        counts = counts[counts > 0]
        bits += 4 * len(counts) - float(counts @ np.log2(counts / len(plane)))
    return bits
