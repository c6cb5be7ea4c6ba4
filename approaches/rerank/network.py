"""A small transformer that reads a document's best candidates together, as one list."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from approaches.rerank.config import HEADS, Network
from approaches.rerank.pairs import NO_PAIR, Pairs
from approaches.rerank.scaling import FeatureScaler
from harness import Context
from harness.neural import TrainingConfig, load_trained, save_trained, train_epochs

_LISTS_AT_ONCE = 256
_BATCH_SIZE = 64
_INITIAL_LOGIT = -2.0  # Most candidates are wrong.


class _ListTransformer(nn.Module):
    """Has no positions, so the order of the candidates tells it nothing."""

    def __init__(self, inputs: int, labels: int, settings: Network) -> None:
        super().__init__()
        width, self._settings = settings.width, settings
        self.input = nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width))
        self.label_vectors = nn.Embedding.from_pretrained(torch.zeros(labels, width), freeze=False)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, HEADS, 2 * width, dropout=0, batch_first=True, norm_first=True
            )
            for _ in range(settings.layers)
        )
        self.output = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))

    def forward(
        self, features: torch.Tensor, columns: torch.Tensor, is_padding: torch.Tensor
    ) -> torch.Tensor:
        settings = self._settings
        # A feature is dropped for a whole list, or the other candidates would give it away.
        features = nn.functional.dropout1d(features.mT, settings.feature_dropout, self.training).mT
        labels = nn.functional.dropout1d(
            self.label_vectors(columns), settings.label_dropout, self.training
        )
        states = self.input(features) + labels
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=is_padding)
        return self.output(states)[..., 0] + _INITIAL_LOGIT


class ListNetwork:
    """Gives a logit to each pair, from the features of all the pairs of its document."""

    def __init__(self, settings: Network, context: Context) -> None:
        self._settings, self._context = settings, context

    def _build(self, scaler: FeatureScaler) -> None:
        self._scaler, context = scaler, self._context
        self._model = _ListTransformer(scaler.width, len(context.labels), self._settings)
        self._model.to(context.device)

    def _logits(self, scaled: np.ndarray, columns: np.ndarray, lists: np.ndarray) -> torch.Tensor:
        """One for each place in `lists` that holds a pair."""
        features, labels, is_padding = (
            torch.from_numpy(array).to(self._context.device)
            for array in (scaled[lists], columns[lists], lists == NO_PAIR)
        )
        return self._model(features, labels, is_padding)[~is_padding]

    def fit(self, pairs: Pairs, targets: np.ndarray, weights: np.ndarray) -> None:
        settings, context = self._settings, self._context
        torch.manual_seed(context.seed)
        self._build(FeatureScaler.fit(pairs.features))
        scaled, lists = self._scaler.transform(pairs.features, self._context), pairs.by_document()

        def batch_losses(documents: np.ndarray) -> Iterator[torch.Tensor]:
            batch = lists[documents]
            logits = self._logits(scaled, pairs.columns, batch)
            numbers = batch[batch != NO_PAIR]
            right, weight = (torch.from_numpy(a[numbers]).to(logits) for a in (targets, weights))
            yield nn.functional.binary_cross_entropy_with_logits(logits, right, weight)

        training = TrainingConfig(
            epochs=settings.epochs,
            batch_size=_BATCH_SIZE,
            learning_rate=settings.learning_rate,
            weight_decay=0.05,
            warmup_share=0.05,
            mixed_precision=False,
        )
        # A nested model is not validated after each epoch, which would repeat the first stage.
        nested = replace(context, is_nested=True)
        train_epochs(self._model, len(lists), batch_losses, training, nested)

    @torch.no_grad()
    def predict(self, pairs: Pairs) -> np.ndarray:
        scaled, lists = self._scaler.transform(pairs.features, self._context), pairs.by_document()
        logits = np.empty(len(pairs.rows))
        for start in range(0, len(lists), _LISTS_AT_ONCE):
            batch = lists[start : start + _LISTS_AT_ONCE]
            logits[batch[batch != NO_PAIR]] = self._logits(scaled, pairs.columns, batch).cpu()
        return logits

    def save(self, folder: Path) -> None:
        self._scaler.save(folder / "scaler.npz")
        save_trained(self._model, folder / "network.safetensors")

    def load(self, folder: Path) -> None:
        self._build(FeatureScaler.load(folder / "scaler.npz"))
        load_trained(self._model, folder / "network.safetensors")
