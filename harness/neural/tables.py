"""Large embedding tables, of which each update touches only the rows that its batch used."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn

from harness.system import processes

_CPU_ROWS_AT_ONCE = 4096  # Their gradient then stays in the processor's cache.


def _weighted_sums(features: sparse.csr_array, vectors: torch.Tensor) -> torch.Tensor:
    columns, pointers, weights = (
        torch.as_tensor(array.astype(dtype, copy=False), device=vectors.device)
        for array, dtype in (
            (features.indices, np.int64),
            (features.indptr, np.int64),
            (features.data, np.float32),
        )
    )
    return nn.functional.embedding_bag(
        columns, vectors, pointers, mode="sum", per_sample_weights=weights, include_last_offset=True
    )


class EmbeddingTable(nn.Module):
    """A vector for each feature. `train_epochs` trains it with row-wise Adagrad, not AdamW.

    An update then costs only the rows in its batch, and the optimiser keeps one number a row. The
    learning rate is the length of a row's first step. There is no weight decay or clipping.

    Parameters
    ----------
    vectors : torch.Tensor
        Features by width: the initial values, in float32.
    """

    def __init__(self, vectors: torch.Tensor) -> None:
        super().__init__()
        self.vectors = nn.Parameter(vectors)
        # Since the last update: the features of each call, and the gradient of its result. The
        # table's own gradient would be far larger, so it is only ever computed in pieces.
        self.pending: list[tuple[sparse.csr_array, torch.Tensor]] = []

    def forward(self, features: sparse.csr_array) -> torch.Tensor:
        """The weighted sum of the table's vectors for each row of `features`."""
        sums = _weighted_sums(features, self.vectors.detach())
        if torch.is_grad_enabled() and self.vectors.requires_grad:
            sums.requires_grad_().register_hook(lambda g: self.pending.append((features, g)))
        return sums


def tables_in(model: nn.Module) -> dict[nn.Parameter, EmbeddingTable]:
    return {m.vectors: m for m in model.modules() if isinstance(m, EmbeddingTable)}


class RowAdagrad(torch.optim.Optimizer):
    """Adagrad with one accumulated squared gradient norm for each row."""

    def __init__(
        self, groups: Iterable[dict[str, Any]], tables: Mapping[nn.Parameter, EmbeddingTable]
    ) -> None:
        super().__init__(groups, {})
        self._tables = tables

    @torch.no_grad()
    def step(self, loss_scale: float = 1) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for vectors in group["params"]:
                table = self._tables[vectors]
                own = [(features, gradient.cpu()) for features, gradient in table.pending]
                table.pending.clear()
                if calls := [call for part in processes.gather(own) for call in part]:
                    features = sparse.vstack([features for features, _ in calls], format="csr")
                    gradient = torch.cat([gradient for _, gradient in calls]) / loss_scale
                    if gradient.sum().isfinite():  # Scaled half precision can overflow.
                        self._update(vectors, features, gradient.to(vectors.device), group["lr"])

    def _update(
        self, vectors: torch.Tensor, features: sparse.csr_array, gradient: torch.Tensor, rate: float
    ) -> None:
        if not (state := self.state[vectors]):
            state["squares"] = vectors.new_zeros(len(vectors))
        by_feature = features.T.tocsr()
        used = np.flatnonzero(np.diff(by_feature.indptr))
        by_feature, used_rows = by_feature[used], torch.as_tensor(used, device=vectors.device)
        size = _CPU_ROWS_AT_ONCE if vectors.is_cpu else max(len(used), 1)
        for start in range(0, len(used), size):
            rows = used_rows[start : start + size]
            steps = _weighted_sums(by_feature[start : start + size], gradient)
            squares = state["squares"][rows] + torch.linalg.vector_norm(steps, dim=1) ** 2
            state["squares"][rows] = squares
            steps *= (-rate / (squares.sqrt() + 1e-6))[:, None]
            vectors[rows] = steps.add_(vectors.index_select(0, rows))
