"""Attention from token states to logits: one query for each label, or one for all."""

from __future__ import annotations

import torch
from torch import nn
from torch.nn.functional import embedding
from torch.utils.checkpoint import checkpoint

# Documents x labels x tokens worked on at once. A CPU is fastest while they fit its caches.
_CPU_CELLS, _GPU_CELLS = 1 << 19, 1 << 26


def _attend(
    queries: torch.Tensor, outputs: torch.Tensor, states: torch.Tensor, padding: torch.Tensor
) -> torch.Tensor:
    """Logits without the bias, as documents by labels.

    The output weights are applied to each token before attention averages them. That equals
    applying them after it, and needs no vector for each document and label.
    """
    tokens = states.mT
    # The padding is float32, so under mixed precision the weights and their sum are too.
    return ((queries @ tokens + padding).softmax(-1) * (outputs @ tokens)).sum(-1)


def _padding(mask: torch.Tensor) -> torch.Tensor:
    return torch.where(mask[:, None] == 0, -torch.inf, 0)


class AttentionHead(nn.Module):
    def __init__(self, width: int, labels: int, label_wise: bool, bias: float) -> None:
        super().__init__()
        self.label_wise = label_wise
        self.queries = nn.Parameter(0.02 * torch.randn(labels if label_wise else 1, width))
        self.outputs = nn.Parameter(0.02 * torch.randn(labels, width))
        self.bias = nn.Parameter(torch.full((labels,), float(bias)))

    def forward(
        self, states: torch.Tensor, mask: torch.Tensor, columns: torch.Tensor | None = None
    ) -> torch.Tensor:
        """The logits of all labels, or of each document's own `columns`."""
        if not self.label_wise:
            summary = (self.attention(states, mask) @ states)[:, 0]
            logits = summary @ self.outputs.T + self.bias
            return logits if columns is None else logits.gather(1, columns)
        if columns is None:
            return self._all_labels(states, _padding(mask)) + self.bias
        queries, outputs = embedding(columns, self.queries), embedding(columns, self.outputs)
        bias = embedding(columns, self.bias[:, None])[..., 0]
        return _attend(queries, outputs, states, _padding(mask)) + bias

    def attention(
        self, states: torch.Tensor, mask: torch.Tensor, columns: list[int] | None = None
    ) -> torch.Tensor:
        """Weights as documents by queries by tokens."""
        queries: torch.Tensor = self.queries
        if columns is not None:
            queries = queries[columns if self.label_wise else [0] * len(columns)]
        return (queries @ states.mT + _padding(mask)).softmax(-1)

    def _all_labels(self, states: torch.Tensor, padding: torch.Tensor) -> torch.Tensor:
        cells = _CPU_CELLS if states.is_cpu else _GPU_CELLS
        size = max(cells // (states.shape[0] * states.shape[1]), 1)
        chunks = zip(self.queries.split(size), self.outputs.split(size), strict=True)
        if not torch.is_grad_enabled():
            return torch.cat([_attend(*chunk, states, padding) for chunk in chunks], dim=1)
        # The backward pass works each chunk out again, so that no more than one is ever held.
        parts = [checkpoint(_attend, *c, states, padding, use_reentrant=False) for c in chunks]
        return torch.cat(parts, dim=1)
