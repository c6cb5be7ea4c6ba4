"""Large embedding tables, of which each update touches only the rows that its batch used."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn

from harness.system import processes
from harness.system.threads import map_in_threads

_CPU_ROWS_AT_ONCE = 1024  # Their gradient then stays in the processor's cache.
_CPU_ROWS_A_TASK = 4 * _CPU_ROWS_AT_ONCE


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
        if vectors.is_cpu:
            _update_on_cpu(vectors, state["squares"], by_feature, used, gradient, rate)
            return
        rows = torch.as_tensor(used, device=vectors.device)
        steps = _weighted_sums(by_feature[used], gradient)
        squares = state["squares"][rows] + torch.linalg.vector_norm(steps, dim=1) ** 2
        state["squares"][rows] = squares
        steps *= _factors(squares, rate)[:, None]
        vectors[rows] = steps.add_(vectors.index_select(0, rows))


def _update_on_cpu(
    vectors: torch.Tensor,
    squares: torch.Tensor,
    by_feature: sparse.csr_array,
    used: np.ndarray,
    gradient: torch.Tensor,
    rate: float,
) -> None:
    """Each row is read and written once. Torch's operations would go over it five times."""
    # Only now is numba worth importing.
    from harness.neural.table_update import add_to_rows, gradients_of_rows

    entries = (
        by_feature.indptr.astype(np.int64, copy=False),
        by_feature.indices.astype(np.int32, copy=False),
        by_feature.data.astype(np.float32, copy=False),
    )
    table, sums, outer = vectors.detach().numpy(), squares.numpy(), gradient.contiguous().numpy()

    def update(first: int) -> None:
        for start in range(first, min(first + _CPU_ROWS_A_TASK, len(used)), _CPU_ROWS_AT_ONCE):
            rows = used[start : start + _CPU_ROWS_AT_ONCE]
            steps = gradients_of_rows(outer, entries, rows, sums)
            add_to_rows(table, rows, steps, _factors(torch.from_numpy(sums[rows]), rate).numpy())

    map_in_threads(update, range(0, len(used), _CPU_ROWS_A_TASK))


def _factors(squares: torch.Tensor, rate: float) -> torch.Tensor:
    return -rate / (squares.sqrt() + 1e-6)
