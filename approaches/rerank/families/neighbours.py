"""What the most similar training documents say of a label."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from approaches.rerank.families.base import Batch, Family, Features
from harness import ratio
from harness.text import group_maxima, nearest, votes

_NEIGHBOURS = 30
# Up to this many examples, all of a label's documents are compared, not just the neighbours.
_FEW_EXAMPLES = 30


def neighbour_features(view: str, similarities: np.ndarray, gold: sparse.csr_array) -> Features:
    positions, cosines = nearest(similarities, _NEIGHBOURS)
    relative = ratio(cosines, cosines[:, :1])
    yield f"{view}_votes", votes(positions, relative**3, gold).toarray()
    yield f"{view}_sharp_votes", votes(positions, relative**16, gold).toarray()
    yield f"{view}_nearest", cosines[:, :1]
    carriers = gold[positions.ravel()].tocoo()
    rows, ranks = np.divmod(carriers.row, positions.shape[1])
    first = np.full((len(positions), gold.shape[1]), positions.shape[1], np.int64)
    np.minimum.at(first, (rows, carriers.col), ranks)
    yield f"{view}_first_carrier", first
    yield (
        f"{view}_best_carrier",
        np.take_along_axis(np.pad(cosines, ((0, 0), (0, 1))), first, axis=1),
    )
    if view == "both":
        sizes = np.diff(gold.indptr)[positions]
        yield (
            "labels_expected",
            ratio(np.sum(sizes * relative**8, 1), np.sum(relative**8, 1))[:, None],
        )


class Neighbours(Family):
    suggests = {"both_votes": 25}  # noqa: RUF012
    needs_similarities = True

    def features(self, batch: Batch) -> Features:
        for view in ("text", "both"):
            yield from neighbour_features(view, batch.similarities[view], self.gold)
        examples = self.gold.T.tocsr()
        rare = np.flatnonzero((self.counts > 0) & (self.counts <= _FEW_EXAMPLES))
        of_rare = examples[rare]
        for view in ("title", "text"):
            by_example = np.ascontiguousarray(batch.similarities[view].T)
            means = ratio(examples @ by_example, self.counts[:, None]).T
            yield f"{view}_mean", means
            yield f"{view}_mean_of_best", ratio(means, means.max(axis=1, keepdims=True))
            closest = np.full(means.shape[::-1], np.nan, np.float32)
            closest[rare] = group_maxima(of_rare, by_example)
            yield f"{view}_closest_example", closest.T
