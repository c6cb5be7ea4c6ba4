"""Turn any approach's scores into probabilities, without changing a document's ranking.

The log-odds of a label are a rising function of its score plus a falling function of its rank.
Both are piecewise linear, and are fitted together by penalised logistic regression.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator
from scipy import sparse, special

from harness.core.scores import (
    NO_LABEL,
    NO_SCORE,
    Scores,
    ranked_places,
    ranking,
    scored_entries,
    scores_at,
    scores_from_entries,
)
from harness.evaluation.thresholds import SELECT_NOTHING
from harness.metrics.names import KEPT_RANKS

# Lower ranks count as this one. Every run stores its rankings that deep.
DEPTH = KEPT_RANKS
_RANK_KNOTS = (1, 2, 3, 4, 6, 9, 14, 25, 50, DEPTH)
# Below DEPTH, a label needs this probability to be considered at all.
_WORTH_KEEPING = 0.1
# The score's knots lie this far apart, in the log-odds of its quantile on validation. So the fit is
# the same for probabilities, logits, cosines and votes.
_KNOT_DISTANCE = 0.5
_CELLS_BETWEEN_KNOTS = 4
# Penalties on the change of slope from piece to piece, and on the slopes themselves. With few
# documents, they leave two straight lines.
_SMOOTHNESS, _SHRINKAGE = 10.0, 0.1
_LEAST_SLOPE = 1e-3  # A higher score always gets a higher probability.
_MOST_STEPS = 50


class BestLabels(NamedTuple):
    """The best labels of each document, in order. The matrices are documents by ranks."""

    columns: np.ndarray  # Padded with NO_LABEL.
    scores: np.ndarray  # Padded with NO_SCORE.
    hits: np.ndarray

    @classmethod
    def of(cls, batches: Iterable[tuple[Scores, sparse.csr_array]], depth: int = DEPTH) -> Self:
        """From scores with their gold labels."""
        parts = []
        for scores, gold in batches:
            best, values = ranking(scores, depth)
            # Another system's predictions may have further columns.
            rows, columns, ranks = ranked_places(np.where(best < gold.shape[1], best, NO_LABEL))
            hits = np.zeros(best.shape, bool)
            hits[rows, ranks] = scores_at(gold, rows, columns, 0) > 0
            parts.append((best.astype(np.int32), values, hits))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def _ranks(ranked_scores: np.ndarray) -> np.ndarray:
    """From 1. Tied labels share their last place, so that flat scores put no label first."""
    places = np.minimum(np.arange(1, ranked_scores.shape[1] + 1), DEPTH).astype(np.int16)
    ends_tie = np.ones(ranked_scores.shape, bool)
    ends_tie[:, :-1] = ranked_scores[:, :-1] > ranked_scores[:, 1:]
    return np.minimum.accumulate(np.where(ends_tie, places, DEPTH)[:, ::-1], axis=1)[:, ::-1]


class Calibrator(BaseModel):
    """The log-odds at some scores and at some ranks. Past the outermost ones, they stay level."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    scores: tuple[float, ...]
    at_scores: tuple[float, ...]
    ranks: tuple[int, ...]
    at_ranks: tuple[float, ...]
    # The most gold labels of any validation document. A document's probabilities fall with the
    # rank and should not add up to more, so none at rank r exceeds this number over r.
    most_labels: int

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        rising = (self.scores, self.at_scores, self.ranks, np.negative(self.at_ranks))
        if any(not len(values) or (np.diff(values) < 0).any() for values in rising):
            raise ValueError("the calibrator would change a ranking")
        if (len(self.scores), len(self.ranks)) != (len(self.at_scores), len(self.at_ranks)):
            raise ValueError("the calibrator lacks values")
        return self

    @classmethod
    def fit(cls, best: BestLabels, most_labels: int) -> Self:
        is_scored = best.columns != NO_LABEL
        scores, ranks = best.scores[is_scored].astype(float), _ranks(best.scores)[is_scored]
        knots, positions = _score_knots(scores)
        at_scores, at_ranks = _fit_log_odds(
            np.interp(scores, knots, np.arange(len(knots))), positions, ranks, best.hits[is_scored]
        )
        return cls(
            scores=knots.tolist(),
            # Rounded, so that the order in which a machine adds numbers does not show.
            at_scores=at_scores.round(5).tolist(),
            ranks=_RANK_KNOTS,
            at_ranks=at_ranks.round(5).tolist(),
            most_labels=max(most_labels, 1),
        )

    def _probability(self, scores: np.ndarray, ranks: np.ndarray | int) -> np.ndarray:
        every_rank = np.arange(1, DEPTH + 1)
        by_rank = np.interp(np.log(every_rank), np.log(self.ranks), self.at_ranks)
        log_odds = np.interp(scores, self.scores, self.at_scores) + by_rank[ranks - 1]
        return np.minimum(special.expit(log_odds), self.most_labels / ranks)

    def of_ranking(self, ranked_scores: np.ndarray) -> np.ndarray:
        """The probability at each place of rankings that are whole, or at least DEPTH long."""
        probabilities = self._probability(ranked_scores, _ranks(ranked_scores))
        return np.where(ranked_scores > NO_SCORE, probabilities, 0)

    @property
    def lowest_needed(self) -> float:
        """The score from which `probabilities` has a label that lies below DEPTH."""
        scores = np.array(self.scores)
        is_worth_it = self._probability(scores, DEPTH) >= _WORTH_KEEPING
        # The lowest knot may be a score that all other labels tie on.
        first = max(int(is_worth_it.argmax()), 1)
        return self.scores[first] if is_worth_it[1:].any() else SELECT_NOTHING

    def probabilities(self, scores: Scores) -> sparse.csr_array:
        """Those of each document's DEPTH best labels, and of any further likely ones."""
        floor = self.lowest_needed
        further = np.bincount(scored_entries(scores, floor)[0], minlength=scores.shape[0])
        best, values = ranking(scores, min(max(DEPTH, further.max(initial=0)), scores.shape[1]))
        best[:, DEPTH:][values[:, DEPTH:] < floor] = NO_LABEL
        rows, columns, places = ranked_places(best)
        probabilities = self.of_ranking(values)[rows, places]
        return scores_from_entries(rows, columns, probabilities, scores.shape)


def fit_calibrator(
    batches: Iterable[tuple[Scores, sparse.csr_array]], gold: sparse.csr_array
) -> Calibrator:
    """From the validation scores with their gold labels, and all of those labels."""
    counts = np.diff(gold.indptr)
    # Where documents have very many labels, the fit must also see where the right ones end.
    depth = max(DEPTH, 2 * int(np.quantile(counts, 0.9)))
    return Calibrator.fit(BestLabels.of(batches, depth), int(counts.max()))


def _score_knots(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some of the scores, and the log-odds of the quantile of each."""
    if not len(scores):
        return np.zeros(1), np.zeros(1)
    ordered, reach = np.sort(scores), np.log(2 * len(scores))
    # The few highest and lowest scores say too little to get pieces of their own.
    inner = np.arange(0, max(reach - 3, 0), _KNOT_DISTANCE)
    shares = np.concatenate([[0, 1], special.expit(inner), special.expit(-inner[::2])])
    knots = np.unique(ordered[np.rint(shares * (len(scores) - 1)).astype(int)])
    below, up_to = (np.searchsorted(ordered, knots, side) for side in ("left", "right"))
    return knots, special.logit((below + up_to) / (2 * len(scores)))


def _ramps(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Values by pieces: how far each value has come along each piece between two knots."""
    return np.clip(values[:, None], knots[:-1], knots[1:]) - knots[:-1]


def _fit_log_odds(
    places: np.ndarray, positions: np.ndarray, ranks: np.ndarray, hits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The log-odds at each knot of score and rank. `places` says between which a score lies."""
    # Labels with one rank and nearly one score are one weighted example, so the size hardly counts.
    keys = np.rint(places * _CELLS_BETWEEN_KNOTS).astype(int) * (DEPTH + 1) + ranks
    sizes = np.bincount(keys)
    cells = np.flatnonzero(sizes)
    right, summed = (np.bincount(keys, weights)[cells] for weights in (hits, places))
    sizes, rank_knots = sizes[cells], np.log(_RANK_KNOTS)
    centres = np.interp(summed / sizes, np.arange(len(positions)), positions)
    features = np.column_stack(
        [
            np.ones(len(cells)),
            _ramps(centres, positions),
            -_ramps(np.log(cells % (DEPTH + 1)), rank_knots),
        ]
    )
    # Platt's targets: no number of examples makes a label certain.
    positives, negatives = hits.sum(), len(hits) - hits.sum()
    targets = right * (positives + 1) / (positives + 2) + (sizes - right) / (negatives + 2)
    pieces = len(positions) - 1
    weights = _rising_regression(features, targets, sizes, _penalty(pieces, len(rank_knots) - 1))
    intercept, by_score, by_rank = np.split(weights, [1, 1 + pieces])
    return (
        intercept + _ramps(positions, positions) @ by_score,
        -_ramps(rank_knots, rank_knots) @ by_rank,
    )


def _penalty(*pieces: int) -> np.ndarray:
    """The quadratic form for an intercept and the slopes of functions with so many pieces."""
    from scipy.linalg import block_diag

    blocks = [np.array([[1e-6]])]
    for count in filter(None, pieces):
        changes = np.diff(np.eye(count), axis=0)
        blocks.append(_SMOOTHNESS * changes.T @ changes + _SHRINKAGE / count * np.eye(count))
    return block_diag(*blocks)


def _rising_regression(
    features: np.ndarray, targets: np.ndarray, sizes: np.ndarray, penalty: np.ndarray
) -> np.ndarray:
    """Logistic regression by Newton's method, with positive weights after the intercept."""
    from scipy.optimize import lsq_linear

    def loss(weights: np.ndarray) -> float:
        log_odds = features @ weights
        misfit = sizes @ np.logaddexp(0, log_odds) - targets @ log_odds
        return float(misfit + weights @ penalty @ weights / 2)

    lowest = np.r_[-np.inf, np.full(features.shape[1] - 1, _LEAST_SLOPE)]
    weights = np.r_[special.logit((targets.sum() + 1) / (sizes.sum() + 2)), lowest[1:]]
    for _ in range(_MOST_STEPS):
        expected = special.expit(features @ weights)
        gradient = features.T @ (sizes * expected - targets) + penalty @ weights
        curvature = (features.T * (sizes * expected * (1 - expected))) @ features + penalty
        root = np.linalg.cholesky(curvature)
        goal = -np.linalg.solve(root, gradient)
        step = lsq_linear(root.T, goal, (lowest - weights, np.inf), "bvls").x
        before = loss(weights)
        while loss(weights + step) > before and np.abs(step).max() > 1e-9:
            step /= 2
        weights = weights + step
        if np.abs(step).max() < 1e-7:
            break
    return np.maximum(weights, lowest)
