"""One vector for a text."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch

from harness.neural.batches import length_sorted_batches, pad
from harness.neural.encoder import load_encoder, load_tokenizer
from harness.plugins.context import Context


class Embedder:
    """The mean of a backbone's token states, scaled to length 1."""

    def __init__(self, context: Context, max_tokens: int) -> None:
        self._encoder = load_encoder(context.backbone).to(context.device)
        self._tokenizer = load_tokenizer(context.backbone)
        self._context, self._max_tokens = context, max_tokens

    @torch.no_grad()
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        device = self._context.device
        encoded = self._tokenizer(
            list(texts), truncation=True, max_length=self._max_tokens, split_special_tokens=True
        )
        tokens = [np.array(ids) for ids in encoded["input_ids"]]
        vectors = np.empty((len(tokens), self._encoder.config.hidden_size), np.float32)
        batches = length_sorted_batches([len(ids) for ids in tokens], device)
        for batch in self._context.track(batches, "Embedding"):
            ids, mask = pad([tokens[position] for position in batch], device)
            states = self._encoder(input_ids=ids, attention_mask=mask).last_hidden_state
            summed = (states * mask[..., None]).sum(dim=1)
            vectors[batch] = torch.nn.functional.normalize(summed).cpu().numpy()
        return vectors
