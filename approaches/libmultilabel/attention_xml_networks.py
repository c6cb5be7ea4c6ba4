"""LibMultiLabel's two networks for AttentionXML, made to ignore padding.

In the library the labels also attend to padding, so a score would depend on the batch.
"""

from typing import Any

import torch
from libmultilabel.nn.networks import AttentionXML_0, AttentionXML_1


def _fused_lstm(lstm: Any, vectors: torch.Tensor, lengths: torch.Tensor) -> torch.Tensor:
    """The states of packed sequences. A CPU has its fast kernel only for padded ones."""
    steps = torch.arange(vectors.shape[1])
    rows = torch.arange(len(vectors))[:, None]
    backwards = (lengths[:, None] - 1 - steps) % len(steps)  # The padding stays at the end.
    start = (vectors.new_zeros(1, len(vectors), lstm.hidden_size),) * 2

    def read(sequences: torch.Tensor, weights: list[torch.Tensor]) -> torch.Tensor:
        options = {"has_biases": True, "num_layers": 1, "dropout": 0.0, "train": lstm.training}
        return torch.lstm(
            sequences, start, weights, **options, bidirectional=False, batch_first=True
        )[0]

    first, second = lstm.all_weights
    from_the_end = read(vectors[rows, backwards], second)[rows, backwards]
    return torch.cat([read(vectors, first), from_the_end], dim=-1)


def token_states(network: Any, ids: torch.Tensor) -> list[torch.Tensor]:
    """For each document, a batch of it alone."""
    lengths, encoder = (ids != 0).sum(dim=1), network.encoder
    vectors = network.embedding(ids[:, : int(lengths.max())])
    if vectors.is_cpu:
        states = encoder.post_encoder_dropout(_fused_lstm(encoder.rnn, vectors, lengths))
    else:
        states = encoder(vectors, lengths)
    return [own[None, :length] for own, length in zip(states, lengths.tolist(), strict=True)]


class ClusterNetwork(AttentionXML_0):
    def forward(self, inputs: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        attended = [self.attention(own)[0] for own in token_states(self, inputs["text"])]
        return {"logits": self.output(torch.cat(attended))}


class LabelNetwork(AttentionXML_1):
    def forward(self, inputs: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        # One look-up for the batch, since each has a gradient as large as the whole table.
        queries = self.attention.attention(inputs["labels_selected"])
        pairs = zip(queries, token_states(self, inputs["text"]), strict=True)
        attended = [(own @ states.mT).softmax(dim=-1) @ states for own, states in pairs]
        return {"logits": self.output(torch.cat(attended))}
