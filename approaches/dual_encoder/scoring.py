"""Score labels with a trained encoder."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.special import softmax

from approaches.dual_encoder.config import DualEncoderConfig
from approaches.dual_encoder.encoder import PairEncoder
from approaches.dual_encoder.search import LabelIndex
from approaches.dual_encoder.training import label_biases
from harness import NO_LABEL, NO_SCORE, Context, Document, ranked_places, scores_from_entries


class TrainedScorer:
    """Searches seen and unseen labels apart, so that the unseen ones always get a ranking."""

    def __init__(
        self,
        encoder: PairEncoder,
        vectors: np.ndarray,
        counts: np.ndarray,
        config: DualEncoderConfig,
        context: Context,
    ) -> None:
        self._encoder, self._scale, self._label_count = encoder, config.scale, len(counts)
        biases, settings = label_biases(counts, config), config.index
        self._vectors, self._biases = vectors, biases
        self._searches = [
            (LabelIndex(vectors, biases, np.flatnonzero(group), settings, context), top)
            for group, top in ((counts > 0, settings.top), (counts == 0, settings.top_unseen))
            if group.any()
        ]

    def score(self, documents: Sequence[Document]) -> sparse.csr_array:
        """The softmax over the labels that the searches find."""
        queries = self._encoder.document_vectors(documents)
        best = np.hstack([index.search(queries, top) for index, top in self._searches])
        # A matrix product rounds differently for each batch size, which trees built on these
        # scores would notice. One document at a time, it always rounds the same way.
        cosines = [self._vectors[own] @ query for own, query in zip(best, queries, strict=True)]
        values = np.where(best == NO_LABEL, np.float32(NO_SCORE), cosines + self._biases[best])
        probabilities = softmax(self._scale * values, axis=1)
        rows, columns, ranks = ranked_places(best)
        shape = (len(documents), self._label_count)
        return scores_from_entries(rows, columns, probabilities[rows, ranks], shape)
