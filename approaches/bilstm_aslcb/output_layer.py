"""A linear layer whose backward pass skips the logits that have no gradient.

The asymmetric loss gives none to a negative below its margin, which is soon nearly every label.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import nn

# Past this share of logits with a gradient, dense products are faster.
_MOST_DENSITY = 0.04


def _product(
    rows: torch.Tensor, columns: torch.Tensor, values: torch.Tensor, height: int, by: torch.Tensor
) -> torch.Tensor:
    """A sparse matrix, given row by row, times a dense one. torch.sparse.mm is far slower."""
    starts = torch.searchsorted(rows, torch.arange(height))
    return nn.functional.embedding_bag(columns, by, starts, mode="sum", per_sample_weights=values)


class _SkippingZeros(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor
    ) -> torch.Tensor:
        context.save_for_backward(inputs, weight)
        return nn.functional.linear(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, slope: torch.Tensor) -> tuple[torch.Tensor, ...]:
        inputs, weight = (saved.detach() for saved in context.saved_tensors)
        if slope.count_nonzero() > _MOST_DENSITY * slope.numel():
            return slope @ weight, slope.T @ inputs, slope.sum(0)
        documents, labels = slope.nonzero().T.contiguous()
        values, order = slope[documents, labels], labels.argsort(stable=True)
        return (
            _product(documents, labels, values, len(inputs), weight),
            _product(labels[order], documents[order], values[order], len(weight), inputs),
            slope.sum(0),
        )


class OutputLayer(nn.Linear):
    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        if inputs.is_cpu and not torch.is_autocast_enabled("cpu"):
            return _SkippingZeros.apply(inputs, self.weight, self.bias)
        return super().forward(inputs)
