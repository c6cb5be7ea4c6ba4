"""One update of the training loop: gradients, their sum over processes, and the step."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch
from torch import nn
from transformers import get_linear_schedule_with_warmup

from harness.neural.tables import EmbeddingTable, RowAdagrad
from harness.system import processes


class Optimizer:
    """The optimiser of one phase: AdamW, and row-wise Adagrad for the weights among `tables`."""

    def __init__(
        self,
        rates: Sequence[tuple[Sequence[nn.Parameter], float]],
        tables: Mapping[nn.Parameter, EmbeddingTable],
        *,
        steps: int,
        warmup_steps: int,
        weight_decay: float,
        max_gradient_norm: float | None,
        scales_loss: bool,
    ) -> None:
        self.parameters = [p for parameters, _ in rates for p in parameters]
        self._dense = [p for p in self.parameters if p not in tables]
        dense_groups = [
            {
                "params": [p for p in parameters if p not in tables and (p.ndim > 1) == matrices],
                "lr": rate,
                "weight_decay": weight_decay if matrices else 0.0,
            }
            for parameters, rate in rates
            for matrices in (True, False)
        ]
        table_groups = [
            {"params": [p for p in parameters if p in tables], "lr": rate}
            for parameters, rate in rates
        ]
        self._adamw = torch.optim.AdamW(dense_groups, fused=True) if self._dense else None
        self._adagrad = RowAdagrad(table_groups, tables) if tables else None
        optimizers = [each for each in (self._adamw, self._adagrad) if each]
        self._schedules = [
            get_linear_schedule_with_warmup(each, warmup_steps, steps) for each in optimizers
        ]
        self._scaler = torch.GradScaler("cuda", enabled=scales_loss and bool(self._dense))
        # Stored checkpoints have this order.
        self._parts: list[Any] = [*optimizers, *self._schedules, self._scaler]
        self._largest_norm = max_gradient_norm

    def update(self, losses: Iterable[torch.Tensor]) -> float:
        total = 0.0
        for loss in losses:
            self._scaler.scale(loss).backward()
            total += loss.item()
        if processes.count() > 1:
            total = self._sum_over_processes(total)
        if self._adagrad:
            self._adagrad.step(self._scaler.get_scale())
        if self._adamw:
            if self._largest_norm:
                self._scaler.unscale_(self._adamw)
                nn.utils.clip_grad_norm_(self._dense, self._largest_norm)
            self._scaler.step(self._adamw)
            self._scaler.update()
            self._adamw.zero_grad()
        for schedule in self._schedules:
            schedule.step()
        return total

    def _sum_over_processes(self, loss: float) -> float:
        """One exchange for each update, since a batch may run in any number of pieces."""
        from accelerate.utils import reduce

        own = [torch.zeros_like(p) if p.grad is None else p.grad for p in self._dense]
        flat = [*(gradient.ravel() for gradient in own), self.parameters[0].new_tensor([loss])]
        *gradients, total = reduce(torch.cat(flat), "sum").split([len(part) for part in flat])
        for weights, gradient in zip(self._dense, gradients, strict=True):
            weights.grad = gradient.view_as(weights)
        return total.item()

    def state(self) -> list[Any]:
        return [part.state_dict() for part in self._parts]

    def load(self, states: list[Any]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)
