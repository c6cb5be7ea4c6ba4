"""The transformer encoder: one backbone for documents and label names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from approaches.dual_encoder.config import DualEncoderConfig
from approaches.dual_encoder.encoder import PairEncoder
from harness import Context, Document, Split, TextField, require_text
from harness.neural import Embedder, autocast, load_trained, save_trained

_TEXTS_AT_ONCE = 10_000
# No token is this long, so cutting there loses nothing and saves tokenizing the rest.
_CHARACTERS_A_TOKEN = 30


class TransformerEncoder(PairEncoder):
    def __init__(self, config: DualEncoderConfig, context: Context) -> None:
        super().__init__()
        self._config, self._context = config, context
        self._is_trained = config.encoder == "transformer"
        self._embedder = Embedder(context, config.transformer.max_tokens)
        self.backbone = self._embedder.encoder.requires_grad_(self._is_trained).eval()

    @property
    def fields(self) -> Sequence[TextField]:
        return self._config.transformer.fields

    def texts(self, documents: Sequence[Document]) -> list[str]:
        limit = self._config.transformer.max_tokens * _CHARACTERS_A_TOKEN
        return [document.join(self.fields)[:limit] for document in documents]

    def prepare(self, train: Split) -> None:
        require_text(train.documents, self.fields, "transformer.fields")
        self._documents = train.documents

    def forward(self, rows: np.ndarray, columns: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        embedder, texts = self._embedder, self.texts([self._documents[row] for row in rows])
        names = self._context.labels.names_at(columns)
        with autocast(self._context.device, self._config.mixed_precision):
            return (
                embedder.embed_tokens(embedder.tokenize(texts, "document")),
                embedder.embed_tokens(embedder.tokenize(names)),
            )

    def training_vectors(self) -> Iterator[np.ndarray]:
        for start in range(0, len(self._documents), _TEXTS_AT_ONCE):
            yield self.document_vectors(self._documents[start : start + _TEXTS_AT_ONCE])

    def release_training_inputs(self) -> None:
        del self._documents

    def document_vectors(self, documents: Sequence[Document]) -> np.ndarray:
        return self.text_vectors(self.texts(documents))

    def text_vectors(self, texts: Sequence[str]) -> np.ndarray:
        with autocast(self._context.device, self._config.mixed_precision):
            return self._embedder.embed(texts, "document")

    def label_vectors(self) -> np.ndarray:
        labels = self._context.labels
        self._context.require_memory(
            8 * self.backbone.width * len(labels), "The label vectors", on_device=False
        )
        return self.name_vectors(labels.names)

    def name_vectors(self, names: Sequence[str]) -> np.ndarray:
        starts = range(0, len(names), _TEXTS_AT_ONCE)
        with autocast(self._context.device, self._config.mixed_precision):
            parts = [self._embedder.embed(names[n : n + _TEXTS_AT_ONCE]) for n in starts]
        return np.concatenate(parts)

    def save(self, folder: Path) -> None:
        if self._is_trained:
            save_trained(self, folder / "backbone.safetensors")

    def load(self, folder: Path) -> None:
        if self._is_trained:
            load_trained(self, folder / "backbone.safetensors")
