"""One vector for a text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from harness.core.errors import HarnessError
from harness.neural.batches import length_sorted_batches, pad
from harness.neural.encoder import Encoder
from harness.neural.loading import load_tokenizer
from harness.plugins.context import Context


def pool(states: np.ndarray, pooling: str) -> np.ndarray:
    """One vector from the states of a text's tokens. It is still to be scaled to length 1."""
    if pooling in ("mean", "mean_sqrt_len_tokens"):
        return states.sum(axis=0)
    if pooling == "max":
        return states.max(axis=0)
    if pooling in ("cls", "lasttoken"):
        return states[0 if pooling == "cls" else -1]
    raise HarnessError(f"This backbone's pooling, {pooling}, is not supported. Use another one.")


class Embedder:
    """Embeds texts with the backbone's own pooling and prefixes, or else by the mean state.

    Parameters
    ----------
    context : Context
        Gives the backbone and the device.
    max_tokens : int
        Texts are truncated to this many tokens, or to as many as the backbone reads.
    """

    def __init__(self, context: Context, max_tokens: int) -> None:
        self._encoder = Encoder(context.backbone).to(context.device)
        self._tokenizer = load_tokenizer(context.backbone)
        self._context, self._max_tokens = context, min(max_tokens, self._encoder.max_positions)

    def embed(
        self, texts: Sequence[str], role: Literal["query", "document"] = "query"
    ) -> np.ndarray:
        """Embed some texts.

        Parameters
        ----------
        texts : sequence of str
        role : {"query", "document"}
            Which prefix a backbone such as e5 gets. Label names are queries.

        Returns
        -------
        numpy.ndarray
            One row of length 1 for each text.
        """
        device, style = self._context.device, self._context.backbone.embedding_style
        prefix = style.query_prefix if role == "query" else style.document_prefix
        encoded = self._tokenizer(
            [prefix + text for text in texts],
            truncation=True,
            max_length=self._max_tokens,
            split_special_tokens=True,
        )
        tokens = [np.array(ids) for ids in encoded["input_ids"]]
        vectors = np.empty((len(tokens), self._encoder.width), np.float32)
        batches = length_sorted_batches([len(ids) for ids in tokens], device)
        for batch in self._context.track(batches, "Embedding"):
            ids, mask = pad([tokens[position] for position in batch], device)
            states = self._encoder.encode(ids, ids.new_zeros(ids.shape), mask).cpu().numpy()
            for position, row in zip(batch, states, strict=True):
                vectors[position] = pool(row[: len(tokens[position])], style.pooling)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
