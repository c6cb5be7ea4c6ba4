"""BiLSTM, additive attention and a linear layer."""

from __future__ import annotations

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from approaches.bilstm_aslcb.output_layer import OutputLayer


class BilstmAttention(nn.Module):
    def __init__(self, width: int, units: int, labels: int, dropout: float, bias: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, units, batch_first=True, bidirectional=True)
        self.attention = nn.Sequential(
            nn.Linear(2 * units, units), nn.Tanh(), nn.Linear(units, 1, bias=False)
        )
        self.dropout = nn.Dropout(dropout)
        self.output = OutputLayer(2 * units, labels)
        self.output.bias.data += bias

    def forward(self, vectors: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """Logits, from documents by steps by width."""
        one_step = vectors.shape[1] == 1
        summary = self.one_step(vectors[:, 0]) if one_step else self.attend(vectors, mask)
        if self.training:
            return self.output(self.dropout(summary))
        with torch.autocast(summary.device.type, enabled=False):  # Scores in 16 bits would tie.
            return self.output(summary.float())

    def attend(self, vectors: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        packed = pack_padded_sequence(vectors, mask.sum(1).cpu(), True, enforce_sorted=False)
        # Under any autocast, cuDNN runs an LSTM in float16 (aten/src/ATen/cudnn/AutocastRNN.cpp).
        # Training in bfloat16 has no loss scaling, so its small gradients would become 0.
        with torch.autocast("cuda", enabled=False):
            states, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        weights = self.attention(states).masked_fill(mask[..., None] == 0, -torch.inf).softmax(1)
        return (weights * states).sum(1)

    def one_step(self, vectors: torch.Tensor) -> torch.Tensor:
        """What `attend` gives for one step, where nothing recurs and attention has no choice."""
        directions = []
        for suffix in ("l0", "l0_reverse"):
            weight, bias, recurrent_bias = (
                getattr(self.lstm, f"{name}_{suffix}")
                for name in ("weight_ih", "bias_ih", "bias_hh")
            )
            gates = nn.functional.linear(vectors, weight, bias + recurrent_bias)
            entry, _forget, candidate, exit_ = gates.chunk(4, dim=1)
            directions.append(exit_.sigmoid() * (entry.sigmoid() * candidate.tanh()).tanh())
        return torch.cat(directions, dim=1)
