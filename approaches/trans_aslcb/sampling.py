"""Train each document on a few labels: its own, hard negatives and a random draw of the rest."""

from __future__ import annotations

import numpy as np
import torch
from scipy import sparse

from approaches.trans_aslcb.config import SamplingConfig
from harness import NO_LABEL, top_k

_SIMILARITIES_AT_ONCE = 1 << 22


def listed_labels(
    vectors: np.ndarray, gold: sparse.csr_array, config: SamplingConfig
) -> np.ndarray:
    """Each document's gold labels, then those of its neighbours, padded with NO_LABEL."""
    depth = max(config.listed, int(np.diff(gold.indptr).max()))  # No gold label is left out.
    points, count = torch.from_numpy(vectors), min(config.neighbours + 1, len(vectors))
    size, listed = max(_SIMILARITIES_AT_ONCE // len(vectors), 1), []
    # Nearer neighbours have more say.
    say = 1 / np.sqrt(np.arange(count, dtype=np.float32) + 1)
    for start in range(0, len(vectors), size):
        nearest = (points[start : start + size] @ points.T).topk(count).indices.numpy()
        pointers = np.arange(len(nearest) + 1) * count
        weights = sparse.csr_array(
            (np.tile(say, len(nearest)), nearest.ravel(), pointers), (len(nearest), len(vectors))
        )
        votes = weights @ gold + (say.sum() + 1) * gold[start : start + size]
        listed.append(top_k(sparse.csr_array(votes), depth))
    return np.concatenate(listed)


def with_random_labels(
    listed: torch.Tensor, labels: int, draws: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Columns to score, and weights under which their loss is on average that of all labels."""
    drawn = torch.randint(labels, (len(listed), draws))
    unlisted = (drawn[:, :, None] != listed[:, None, :]).all(-1)
    weights = torch.cat([(listed != NO_LABEL).float(), unlisted * (labels / draws)], dim=1)
    return torch.cat([listed.clamp(min=0), drawn], dim=1), weights
