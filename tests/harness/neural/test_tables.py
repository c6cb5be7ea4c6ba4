import numpy as np
import torch
from scipy import sparse

import harness
from harness.neural import EmbeddingTable, TrainingConfig, train_epochs


def test_a_table_follows_dense_row_wise_adagrad_beside_other_weights(demo, monkeypatch):
    monkeypatch.setattr("harness.neural.tables._CPU_ROWS_AT_ONCE", 3)
    features = sparse.random_array((6, 20), density=0.15, rng=0, format="csr", dtype=np.float32)
    start = torch.randn(20, 4, generator=torch.Generator().manual_seed(0))
    model = torch.nn.ModuleList([table := EmbeddingTable(start.clone()), torch.nn.Linear(1, 1)])
    bias = model[1].bias.item()

    def batch_losses(batch):
        for half in np.array_split(batch, 2):
            yield (table(features[half]) - 1).square().sum() + model[1].bias.sum()

    config = TrainingConfig(epochs=2, batch_size=6, learning_rate=0.3)
    train_epochs(model, 6, batch_losses, config, harness.Context(demo.labels))
    expected, squares, dense = start.clone(), 0, torch.from_numpy(features.toarray())
    for rate in (0.3, 0.15):
        gradient = 2 * dense.T @ (dense @ expected - 1)
        squares = squares + gradient.square().sum(dim=1, keepdim=True)
        expected -= rate * gradient / (squares.sqrt() + 1e-6)
    torch.testing.assert_close(table.vectors.detach(), expected)
    assert abs(model[1].bias.item() - (bias - 0.45)) < 1e-4
