"""Train an encoder to rank each gold label above sampled and hard negatives."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import nn

from approaches.dual_encoder.config import DualEncoderConfig
from approaches.dual_encoder.encoder import PairEncoder
from approaches.dual_encoder.search import LabelIndex
from harness import NO_LABEL, Context, Split
from harness.neural import train_epochs

_MINED_LABELS = 10
_MOST_DRAWS = 200  # So many draws find each of a document's mined labels.
_NEVER = -1e4
_FAISS = {"exact_up_to": 1000}


def label_biases(counts: np.ndarray, config: DualEncoderConfig) -> np.ndarray:
    """What a label's frequency adds to its cosine."""
    return (float(config.prior) / config.scale * np.log1p(counts)).astype(np.float32)


def decoupled_softmax_loss(
    logits: torch.Tensor, rows: torch.Tensor, columns: torch.Tensor, margin: float
) -> torch.Tensor:
    """The mean over documents of the mean loss of their gold labels, at `rows` and `columns`.

    Each gold label competes with the wrong labels only, not with the document's other gold labels
    (Gupta et al., ICLR 2024).
    """
    wrong = logits.index_put((rows, columns), logits.new_tensor(_NEVER)).logsumexp(dim=1)
    losses = nn.functional.softplus(wrong[rows] + margin - logits[rows, columns])
    return (losses / rows.bincount()[rows]).sum() / len(logits)


class Trainer(nn.Module):
    """A module, so that checkpoints hold the mined labels together with the encoder."""

    mined: torch.Tensor

    def __init__(
        self, encoder: PairEncoder, train: Split, config: DualEncoderConfig, context: Context
    ) -> None:
        super().__init__()
        self.encoder, self._gold, self._config, self._context = encoder, train.gold, config, context
        self._biases = label_biases(train.label_counts, config)
        # An unseen label is never a negative, or it would be learned as always wrong.
        self._seen = np.flatnonzero(train.label_counts)
        self.register_buffer("mined", torch.full((len(train), _MINED_LABELS), NO_LABEL))

    def fit(self) -> None:
        config, documents = self._config, self._gold.shape[0]
        batch_size = min(int(config.batch_size), math.ceil(documents / config.min_batches))
        settings = config.model_copy(update={"batch_size": batch_size})
        train_epochs(self, documents, self._losses, settings, self._context, None, self._mine)

    def _mine(self, epoch: int) -> None:
        config = self._config
        sees_all_labels = len(self._seen) <= config.sampled_negatives
        is_due = epoch >= 2 and (epoch - 2) % config.mine_every == 0
        if sees_all_labels or not (config.hard_negatives and is_due):
            return
        self._context.log("Searching for hard negatives.")
        vectors = self.encoder.label_vectors()
        settings = config.index if config.mine_exactly else config.index.model_copy(update=_FAISS)
        index = LabelIndex(vectors, self._biases, self._seen, settings, self._context)
        best = [index.search(batch, _MINED_LABELS) for batch in self.encoder.training_vectors()]
        self.mined[:, : best[0].shape[1]] = torch.from_numpy(np.concatenate(best))

    def _losses(self, rows: np.ndarray) -> Iterator[torch.Tensor]:
        config, device, gold = self._config, self._context.device, self._gold[rows]
        rng = np.random.default_rng(int(torch.randint(2**31, ())))
        draws = min(config.hard_negatives, _MOST_DRAWS)
        places = rng.integers(_MINED_LABELS, size=(len(rows), draws))
        hard = self.mined.numpy()[rows[:, None], places]
        # The batch shares its labels: one document's gold or hard label is a negative for the rest.
        shared = np.union1d(gold.indices, hard[hard != NO_LABEL])
        others = np.delete(self._seen, np.searchsorted(self._seen, shared))
        sampled = rng.choice(others, min(config.sampled_negatives, len(others)), replace=False)
        columns = np.concatenate([shared, sampled])
        if not len(columns):
            return
        shifts = config.scale * self._biases[columns]
        if len(sampled):  # Each one stands for several labels that were not drawn.
            shifts[len(shared) :] += math.log(len(others) / len(sampled))
        documents, labels = self.encoder(rows, columns)
        logits = torch.addmm(
            torch.from_numpy(shifts).to(device), config.scale * documents, labels.T
        )
        gold_rows = torch.from_numpy(np.repeat(np.arange(len(rows)), np.diff(gold.indptr)))
        gold_columns = torch.from_numpy(np.searchsorted(shared, gold.indices))
        yield decoupled_softmax_loss(
            logits, gold_rows.to(device), gold_columns.to(device), config.margin
        )
