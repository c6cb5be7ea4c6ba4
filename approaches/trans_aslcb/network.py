"""Encode a document's segments apart, join their states, and hand them to the head."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from approaches.trans_aslcb.config import TransConfig
from approaches.trans_aslcb.head import AttentionHead
from harness import Context, Document
from harness.neural import Encoder, SegmentReader, TokenSequence, autocast, pad

# One document: a token sequence for each segment.
Segments = tuple[TokenSequence, ...]


class FusedNetwork(nn.Module):
    def __init__(self, config: TransConfig, context: Context) -> None:
        super().__init__()
        self.encoder = Encoder(context.backbone)
        reading = context if config.cache_states else replace(context, cache=None)
        precision = config.state_precision, config.mixed_precision
        self.readers = [
            SegmentReader(self.encoder, reading, segment, *precision) for segment in config.segments
        ]
        torch.manual_seed(context.seed)
        label_wise = config.attention == "label-wise"
        self.head = AttentionHead(
            self.encoder.width, len(context.labels), label_wise, config.bias_start
        )
        self.to(context.device).eval()
        self._device, self._mixed = context.device, config.mixed_precision

    def tokenize(self, documents: Sequence[Document]) -> list[Segments]:
        return list(zip(*(reader.sequences(documents) for reader in self.readers), strict=True))

    def forward(
        self, documents: Sequence[Segments], columns: torch.Tensor | None = None
    ) -> torch.Tensor:
        states, mask = self._fused(documents)
        with autocast(self._device, self._mixed):
            return self.head(states, mask, columns).float()

    def _fused(self, documents: Sequence[Segments]) -> tuple[torch.Tensor, torch.Tensor]:
        segments = zip(self.readers, zip(*documents, strict=True), strict=True)
        encoded = zip(*(self._states(*segment) for segment in segments), strict=True)
        joined = [parts[0] if len(parts) == 1 else torch.cat(parts) for parts in encoded]
        states = pad_sequence(joined, batch_first=True).to(self._device)
        lengths = torch.tensor([len(document) for document in joined], device=self._device)
        return states, torch.arange(states.shape[1], device=self._device) < lengths[:, None]

    def _states(self, reader: SegmentReader, tokens: Sequence[TokenSequence]) -> list[torch.Tensor]:
        # A backbone that has been or is being trained must never read or write the cache.
        if self.encoder.is_frozen:
            return [torch.from_numpy(states) for states in reader.states.get(tokens)]
        ids, mask = pad([sequence.ids for sequence in tokens], self._device)
        with autocast(self._device, self._mixed):
            states = self.encoder.encode(ids, torch.zeros_like(ids), mask).float()
        return [row[: len(sequence.ids)] for row, sequence in zip(states, tokens, strict=True)]
