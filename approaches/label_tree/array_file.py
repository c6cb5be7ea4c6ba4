"""An .npz file of flat arrays, in which the large ones are compressed without loss.

Their first bytes lie together, then their second bytes, and so on, which lets Zstandard find what
the numbers share. Wide integers are mostly in rising order, so their differences are stored.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

_LARGE_BYTES = 1 << 16


def _has_differences(kind: np.dtype) -> bool:
    return kind.kind in "iu" and kind.itemsize > 1


def save_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    members = {}
    for name, array in arrays.items():
        if array.nbytes < _LARGE_BYTES:
            members[name] = array
            continue
        if _has_differences(array.dtype):
            array = np.diff(array, prepend=array.dtype.type(0))
        members[f"{name}.form"] = np.array([array.dtype.str, str(len(array))])
        for place, plane in enumerate(array.view(np.uint8).reshape(len(array), -1).T):
            packed = pa.compress(np.ascontiguousarray(plane), "zstd")
            members[f"{name}.{place}"] = np.frombuffer(packed, np.uint8)
    np.savez(path, allow_pickle=False, **members)


def load_arrays(path: Path, names: Iterable[str]) -> list[np.ndarray]:
    with np.load(path) as stored, ThreadPoolExecutor() as pool:
        return list(pool.map(partial(_unpacked, dict(stored)), names))


def _unpacked(stored: Mapping[str, np.ndarray], name: str) -> np.ndarray:
    if name in stored:
        return stored[name]
    kind, length = stored[f"{name}.form"]
    array = np.empty(int(length), kind)
    for place, plane in enumerate(array.view(np.uint8).reshape(len(array), -1).T):
        packed = stored[f"{name}.{place}"]
        plane[:] = np.frombuffer(pa.decompress(packed, len(array), "zstd"), np.uint8)
    return array.cumsum(out=array) if _has_differences(array.dtype) else array
