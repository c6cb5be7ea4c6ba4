"""Turn any approach's scores into probabilities, without changing a document's ranking.

A label's log-odds are the sum of three functions: a rising one of its score, a falling one of its
rank, and a falling one of its document's background, which is the score far down the ranking. The
last two make scores compare between documents. All three are piecewise linear, and are fitted
together by penalised logistic regression.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from scipy import sparse

from harness.core.rankings import Rankings
from harness.core.scores import NO_LABEL, Scores, compiled_rows, ranking, ranks_at, row_of_entries
from harness.evaluation.thresholds import SELECT_NOTHING
from harness.metrics.names import KEPT_RANKS

# Lower ranks count as this one. Every run stores its rankings that deep.
DEPTH = KEPT_RANKS
_RANK_KNOTS = (1, 2, 3, 4, 6, 9, 14, 25, 50, DEPTH)
# Below DEPTH, a label needs this probability to be considered at all.
_WORTH_KEEPING = 0.1
# Knots lie this far apart, in the log-odds of a score's quantile on validation. So the fit is the
# same for probabilities, logits, cosines and votes.
_KNOT_DISTANCE = 0.5
_CELLS_A_PIECE = 4
# Penalties on the change of slope from piece to piece, and on the slopes themselves. With few
# documents, they leave straight lines. A background has only one example in each document.
_SMOOTHNESS, _SHRINKAGE, _BACKGROUND_SHRINKAGE = 10.0, 0.1, 30.0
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
            rows = row_of_entries(gold)
            ranks, _ = ranks_at(scores, rows, gold.indices, depth)
            hits = np.zeros(best.shape, bool)
            hits[rows[ranks < depth], ranks[ranks < depth]] = True
            parts.append((best.astype(np.int32), values, hits))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def first(self, depth: int) -> BestLabels:
        return BestLabels(*(matrix[:, :depth] for matrix in self))


def _ranks(ranked_scores: np.ndarray) -> np.ndarray:
    """From 1. Tied labels share their last place, so that flat scores put no label first."""
    places = np.minimum(np.arange(1, ranked_scores.shape[1] + 1), DEPTH).astype(np.int16)
    ends_tie = np.ones(ranked_scores.shape, bool)
    ends_tie[:, :-1] = ranked_scores[:, :-1] > ranked_scores[:, 1:]
    return np.minimum.accumulate(np.where(ends_tie, places, DEPTH)[:, ::-1], axis=1)[:, ::-1]


@dataclass(frozen=True, eq=False)
class _Functions:
    """A calibrator's, as its compiled loop takes them."""

    of_score: np.ndarray
    of_background: np.ndarray
    at_ranks: np.ndarray


def _with_slopes(knots: Sequence[float], at_knots: Sequence[float]) -> np.ndarray:
    with np.errstate(all="ignore"):  # No value lies between two equal knots.
        return np.array([knots, at_knots, np.append(np.diff(at_knots) / np.diff(knots), 0)])


class Calibrator(BaseModel):
    """The log-odds at some scores, ranks and backgrounds. Past the outermost, they stay level."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    scores: tuple[float, ...]
    at_scores: tuple[float, ...]
    ranks: tuple[int, ...]
    at_ranks: tuple[float, ...]
    background_rank: int = Field(default=DEPTH, ge=1, le=DEPTH)
    backgrounds: tuple[float, ...] = (0,)
    at_backgrounds: tuple[float, ...] = (0,)
    # The most gold labels of any validation document. A document's probabilities fall with the
    # rank and should not add up to more, so none at rank r exceeds this number over r.
    most_labels: int

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        functions = (
            (self.scores, self.at_scores),
            (self.ranks, np.negative(self.at_ranks)),
            (self.backgrounds, np.negative(self.at_backgrounds)),
        )
        for knots, rising in functions:
            if not 0 < len(knots) == len(rising):
                raise ValueError("the calibrator lacks values")
            if (np.diff(knots) < 0).any() or (np.diff(rising) < 0).any():
                raise ValueError("the calibrator would change a ranking")
        return self

    @classmethod
    def fit(cls, best: BestLabels, gold: sparse.csr_array) -> Self:
        """`gold` has all gold labels of the same documents."""
        is_scored, background_rank = best.columns != NO_LABEL, min(DEPTH, gold.shape[1])
        scores, ranks = best.scores[is_scored].astype(float), _ranks(best.scores)[is_scored]
        knots, positions = _knots(scores)
        # A ranking that ends before that rank has the lowest background.
        backgrounds = np.maximum(best.scores[:, background_rank - 1].astype(float), knots[0])
        levels, level_positions = _knots(backgrounds)
        of_documents = np.interp(backgrounds, levels, level_positions)
        rows = np.repeat(np.arange(len(is_scored)), is_scored.sum(axis=1))
        terms = [
            _Term(np.interp(scores, knots, positions), positions, 1, _SHRINKAGE),
            _Term(np.log(np.arange(1, DEPTH + 1)), np.log(_RANK_KNOTS), -1, _SHRINKAGE, ranks - 1),
            _Term(of_documents, level_positions, -1, _BACKGROUND_SHRINKAGE, rows),
        ]
        # Rounded, so that the order in which a machine adds numbers does not show.
        at_scores, at_ranks, at_backgrounds = (
            log_odds.round(5).tolist() for log_odds in _fit_log_odds(terms, best.hits[is_scored])
        )
        return cls(
            scores=knots.tolist(),
            at_scores=at_scores,
            ranks=_RANK_KNOTS,
            at_ranks=at_ranks,
            background_rank=background_rank,
            backgrounds=levels.tolist(),
            at_backgrounds=at_backgrounds,
            most_labels=max(int(np.diff(gold.indptr).max()), 1),
        )

    @cached_property
    def _functions(self) -> _Functions:
        by_rank = np.interp(np.log(np.arange(1, DEPTH + 1)), np.log(self.ranks), self.at_ranks)
        of_background = _with_slopes(self.backgrounds, self.at_backgrounds)
        return _Functions(_with_slopes(self.scores, self.at_scores), of_background, by_rank)

    def _probabilities(self, pointers: np.ndarray, ranked_scores: np.ndarray) -> np.ndarray:
        from harness.evaluation.interpolation import calibrate  # It imports numba.

        own = self._functions
        return calibrate(
            *(pointers, ranked_scores, own.of_score, own.of_background, own.at_ranks),
            *(self.background_rank, self.most_labels),
        )

    def of_ranking(self, ranked_scores: np.ndarray) -> np.ndarray:
        """The probability at each place of rankings that are whole, or at least DEPTH long."""
        pointers, _, values = compiled_rows(ranked_scores)
        return self._probabilities(pointers, values).reshape(ranked_scores.shape)

    def score_log_odds(self, scores: np.ndarray) -> np.ndarray:
        """The first of the three functions."""
        knots, at_knots, _ = self._functions.of_score
        return np.interp(scores, knots, at_knots)

    @cached_property
    def lowest_needed(self) -> float:
        """The score from which a label that lies below DEPTH can be selected."""
        # Its document's background is at least as high as such a score.
        at_most = np.interp(self.scores, self.backgrounds, self.at_backgrounds) + self.at_scores
        with np.errstate(over="ignore"):
            probabilities = 1 / (1 + np.exp(-(at_most + self._functions.at_ranks[-1])))
        is_worth_it = np.minimum(probabilities, self.most_labels / DEPTH) >= _WORTH_KEEPING
        # The lowest knot may be a score that all other labels tie on.
        first = max(int(is_worth_it.argmax()), 1)
        return self.scores[first] if is_worth_it[1:].any() else SELECT_NOTHING

    def ranked(self, scores: Scores, depth: int = DEPTH, at_least: float = np.inf) -> Rankings:
        """As `Rankings.of`, with probabilities, and at least DEPTH deep."""
        pointers, columns, values, _ = Rankings.of(scores, max(depth, DEPTH), at_least)
        return Rankings(pointers, columns, values, self._probabilities(pointers, values))

    def probabilities(self, scores: Scores) -> sparse.csr_array:
        """Those of each document's DEPTH best labels, and of any further likely ones."""
        best = self.ranked(scores, at_least=self.lowest_needed)
        return sparse.csr_array((best.probabilities, best.columns, best.pointers), scores.shape)


def depth_past_gold(gold: sparse.csr_array) -> int:
    """Where documents have very many labels, the fit must also see where the right ones end."""
    return 2 * int(np.quantile(np.diff(gold.indptr), 0.9))


def best_for_fit(
    batches: Iterable[tuple[Scores, sparse.csr_array]], gold: sparse.csr_array
) -> BestLabels:
    """From the validation scores with their gold labels, and all of those labels."""
    return BestLabels.of(batches, max(DEPTH, depth_past_gold(gold)))


def fit_calibrator(
    batches: Iterable[tuple[Scores, sparse.csr_array]], gold: sparse.csr_array
) -> Calibrator:
    return Calibrator.fit(best_for_fit(batches, gold), gold)


def _knots(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some of the scores, and the log-odds of the quantile of each."""
    from scipy import special

    if not len(scores):
        return np.zeros(1), np.zeros(1)
    ordered, reach = np.sort(scores), np.log(2 * len(scores))
    # The few highest and lowest scores say too little to get pieces of their own.
    inner = np.arange(0, max(reach - 3, 0), _KNOT_DISTANCE)
    shares = np.concatenate([[0, 1], special.expit(inner), special.expit(-inner[::2])])
    knots = np.unique(ordered[np.rint(shares * (len(scores) - 1)).astype(int)])
    below, up_to = (np.searchsorted(ordered, knots, side) for side in ("left", "right"))
    return knots, special.logit((below + up_to) / (2 * len(scores)))


class _Term(NamedTuple):
    """One of the functions. Its `knots` are on the scale of its `values`."""

    values: np.ndarray
    knots: np.ndarray
    sign: int  # 1 if it rises, and -1 if it falls.
    shrinkage: float
    of_labels: np.ndarray | slice = slice(None)  # Which of the values each label has.

    def cells(self) -> np.ndarray:
        places = np.interp(self.values, self.knots, np.arange(len(self.knots)))
        return np.rint(places * _CELLS_A_PIECE).astype(int)[self.of_labels]

    def features(self, values: np.ndarray) -> np.ndarray:
        """Values by pieces: how far each value has come along each piece between two knots."""
        starts, ends = self.knots[:-1], self.knots[1:]
        return self.sign * (np.clip(values[:, None], starts, ends) - starts)

    def penalty(self) -> np.ndarray:
        """The quadratic form of its slopes."""
        slopes = np.eye(len(self.knots) - 1)
        bends = np.diff(slopes, axis=0)
        return _SMOOTHNESS * bends.T @ bends + self.shrinkage / max(len(slopes), 1) * slopes


def _fit_log_odds(terms: Sequence[_Term], hits: np.ndarray) -> list[np.ndarray]:
    """Each function's value at its knots. The first one holds the intercept."""
    from scipy.linalg import block_diag
    from threadpoolctl import threadpool_limits

    # Labels with nearly the same values are one weighted example, so the size hardly counts.
    shape = [_CELLS_A_PIECE * len(term.knots) for term in terms]
    keys = np.ravel_multi_index([term.cells() for term in terms], shape)
    cells = np.flatnonzero(sizes := np.bincount(keys))
    sizes, right = sizes[cells], np.bincount(keys, hits)[cells]
    means = (np.bincount(keys, term.values[term.of_labels])[cells] / sizes for term in terms)
    pieces = [term.features(own) for term, own in zip(terms, means, strict=True)]
    # Platt's targets: no number of examples makes a label certain.
    positives, negatives = hits.sum(), len(hits) - hits.sum()
    targets = right * (positives + 1) / (positives + 2) + (sizes - right) / (negatives + 2)
    features = np.column_stack([np.ones(len(cells)), *pieces])
    penalty = block_diag([[1e-6]], *(term.penalty() for term in terms))
    with threadpool_limits(1, "blas"):  # On matrices this small, threads only wait for each other.
        weights = _rising_regression(features, targets, sizes, penalty)
    intercept, *slopes = np.split(weights, np.cumsum([1, *(own.shape[1] for own in pieces[:-1])]))
    first, *others = (t.features(t.knots) @ own for t, own in zip(terms, slopes, strict=True))
    return [intercept + first, *others]


def _rising_regression(
    features: np.ndarray, targets: np.ndarray, sizes: np.ndarray, penalty: np.ndarray
) -> np.ndarray:
    """Logistic regression by Newton's method, with positive weights after the intercept."""
    from scipy import special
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
