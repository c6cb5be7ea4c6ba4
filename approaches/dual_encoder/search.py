"""Find the labels with the highest logits: exactly, or through Faiss where there are too many."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np
import torch

from approaches.dual_encoder.config import IndexConfig
from harness import NO_LABEL, Context, isolated, top_k

_CELLS_AT_ONCE = 16_000_000
# Faiss ranks by compressed vectors, and then rescores this many times the wanted labels exactly.
_SHORTLIST_FACTOR = 4


class LabelIndex:
    """Searches the labels in `columns` by their inner product with a query, plus their bias."""

    def __init__(
        self,
        vectors: np.ndarray,
        biases: np.ndarray,
        columns: np.ndarray,
        config: IndexConfig,
        context: Context,
    ) -> None:
        self._columns, self._config, self._context = columns, config, context
        self._all_vectors, self._biases = vectors, biases[columns]

    def __len__(self) -> int:
        return len(self._columns)

    def search(self, queries: np.ndarray, count: int) -> np.ndarray:
        """The columns of each query's best labels, padded with NO_LABEL."""
        is_exact = len(self) <= self._config.exact_up_to
        search = self._search_exactly if is_exact else self._search_faiss
        positions = search(queries, min(count, len(self)))
        return np.where(positions != NO_LABEL, self._columns[positions], NO_LABEL)

    @cached_property
    def _on_device(self) -> tuple[torch.Tensor, torch.Tensor]:
        device, vectors = self._context.device, self._all_vectors[self._columns]
        return torch.from_numpy(vectors).to(device), torch.from_numpy(self._biases).to(device)

    def _search_exactly(self, queries: np.ndarray, count: int) -> np.ndarray:
        vectors, biases = self._on_device
        size, positions = max(64, _CELLS_AT_ONCE // max(len(self), 1)), []
        for block in torch.from_numpy(queries).to(vectors.device).split(size):
            products = torch.addmm(biases, block, vectors.T).cpu().numpy()
            parts = np.array_split(products, self._context.threads)
            positions += self._context.map_in_threads(lambda part: top_k(part, count), parts)
        return np.concatenate(positions)

    @cached_property
    def _faiss_index(self) -> Any:
        vectors = _with_column(self._all_vectors[self._columns], self._biases)
        clusters = int(2 * math.sqrt(len(self)))
        self._context.log(f"Indexing {len(self):,} labels in {clusters:,} clusters.")
        return isolated(_build_index, vectors, clusters, self._config.probes, self._context.seed)

    def _search_faiss(self, queries: np.ndarray, count: int) -> np.ndarray:
        extended = _with_column(queries, np.ones(len(queries), np.float32))
        _, positions = self._faiss_index.search(extended, count)
        return positions


def _build_index(vectors: np.ndarray, clusters: int, probes: int, seed: int) -> Any:
    import faiss

    width = vectors.shape[1]
    layout = f"IVF{clusters},PQ{width // 2}x4fs,RFlat"
    index: Any = faiss.index_factory(width, layout, faiss.METRIC_INNER_PRODUCT)
    index.k_factor = _SHORTLIST_FACTOR
    inverted = faiss.extract_index_ivf(index)
    inverted.nprobe, inverted.cp.min_points_per_centroid = probes, 1
    index.train(vectors[np.random.default_rng(seed).permutation(len(vectors))[: 40 * clusters]])
    index.add(vectors)
    return index


def _with_column(vectors: np.ndarray, column: np.ndarray) -> np.ndarray:
    """The bias becomes one more dimension. Zeros then make the width even, for the quantizer."""
    width = vectors.shape[1]
    extended = np.pad(vectors, ((0, 0), (0, 2 - width % 2)))
    extended[:, width] = column
    return extended
