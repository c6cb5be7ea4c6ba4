"""A token classifier on the upper layers of an encoder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import nn

from approaches.qa_multianswer.config import QaConfig
from approaches.qa_multianswer.windows import IGNORED, Window
from harness import Context
from harness.neural import (
    FrozenStates,
    SplitEncoder,
    autocast,
    length_sorted_batches,
    pad,
)

_NEVER = -1e4


class TokenClassifier(nn.Module):
    def __init__(self, config: QaConfig, context: Context) -> None:
        super().__init__()
        self.encoder = SplitEncoder(context.backbone, config.tagger_layers)
        self.encoder.require_positions(config.max_length, "max_length")
        torch.manual_seed(context.seed)
        # Dropout and first weights are those of transformers' BertForTokenClassification.
        self.dropout = nn.Dropout(0.1)
        self.classifier = nn.Linear(self.encoder.width, 2)
        nn.init.normal_(self.classifier.weight, std=0.02)
        nn.init.zeros_(self.classifier.bias)
        if config.is_residual:
            self.scale_output(0)  # It starts level with the first stage.
        self.to(context.device).eval()
        self._context, self._mixed = context, config.mixed_precision
        self.states = FrozenStates(self.encoder, context, config.state_precision, self._mixed)
        self._pooled = config.pooling == "category"

    @torch.no_grad()
    def scale_output(self, factor: float) -> None:
        """Multiply the network's own logits. The shifts stay as they are."""
        for weights in self.classifier.parameters():
            weights.mul_(factor)

    def forward(self, windows: Sequence[Window]) -> torch.Tensor:
        """The log-odds of I-CONCEPT against O: windows by tokens."""
        device = self._context.device
        states, mask = pad(self.states.get([window.sequence for window in windows]), device)
        with autocast(device, self._mixed):
            final = self.encoder(states, mask)
        outside, inside = self.classifier(self.dropout(final.float())).unbind(-1)
        odds = self._category_means(inside - outside, windows) if self._pooled else inside - outside
        return odds + pad([window.spread(window.shifts, 0) for window in windows], device)[0]

    def _category_means(self, odds: torch.Tensor, windows: Sequence[Window]) -> torch.Tensor:
        # Group 0 holds the tokens of no category, which can then never be tagged.
        numbered = [w.spread(np.arange(1, len(w.shifts) + 1), 0) for w in windows]
        groups, _ = pad(numbered, self._context.device)
        means = odds.new_zeros(len(odds), int(groups.max()) + 1)
        means = means.scatter_reduce(1, groups, odds, "mean", include_self=False)
        return means.gather(1, groups).masked_fill(groups == 0, _NEVER)

    def _batches(self, windows: Sequence[Window]) -> list[list[int]]:
        return length_sorted_batches([len(window) for window in windows], self._context.device)

    def losses(
        self, windows: Sequence[Window], labels: Sequence[np.ndarray]
    ) -> Iterator[torch.Tensor]:
        """Parts of the mean token loss, which one padded batch of these windows would also give."""
        counted = sum(int(np.count_nonzero(row != IGNORED)) for row in labels)
        for batch in self._batches(windows):
            logits = self([windows[position] for position in batch])
            targets, _ = pad([labels[p] for p in batch], self._context.device, IGNORED)
            loss = nn.functional.binary_cross_entropy_with_logits(
                logits[targets != IGNORED], targets[targets != IGNORED].float(), reduction="sum"
            )
            yield loss / counted

    @torch.no_grad()
    def probabilities(self, windows: Sequence[Window]) -> list[np.ndarray]:
        """The probability of I-CONCEPT for the list tokens that each window answers for."""
        by_position = {}
        for batch in self._context.track(self._batches(windows), "Tagging"):
            probabilities = self([windows[position] for position in batch]).sigmoid().cpu()
            for position, row in zip(batch, probabilities.numpy(), strict=True):
                by_position[position] = row[windows[position].of_input].copy()
        return [by_position[position] for position in range(len(windows))]
