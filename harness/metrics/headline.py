"""The headline metric of each document, for an approach's choices on validation."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from harness.core.scores import Scores
from harness.metrics.gold_ranks import GoldRanks
from harness.metrics.names import TRAIN_LABELS
from harness.metrics.ranking import AveragePrecision, RankingMetric
from harness.metrics.registry import metric_named


def headline_values(
    headline: str, scores: Scores, gold: sparse.csr_array, training_counts: np.ndarray
) -> np.ndarray:
    """One value for each document that has a gold label. Their mean is the metric."""
    metric = metric_named(headline)
    if metric.needs_threshold:  # A threshold is the evaluator's business. MAP rates every one.
        metric = AveragePrecision()
    among = training_counts > 0 if metric.prefix == TRAIN_LABELS else None
    ranks = GoldRanks(metric.k or scores.shape[1], among=among, whole_gold=True)
    ranks.add(scores, gold)
    if isinstance(metric, AveragePrecision):
        counts, _, of_gold = ranks.labelled
        return metric.of_ranks(counts, of_gold)
    assert isinstance(metric, RankingMetric)
    return metric.by_document(ranks)
