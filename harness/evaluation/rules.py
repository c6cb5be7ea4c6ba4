"""Rules that select labels for another aim than the best F1, and what validation says for them."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict
from scipy import sparse

from harness.core.errors import HarnessError, unknown
from harness.core.scores import (
    NO_LABEL,
    Scores,
    ranked_places,
    ranking,
    scored_entries,
    scores_at,
    scores_from_entries,
)
from harness.evaluation.calibration import DEPTH, BestLabels, Calibrator
from harness.evaluation.decisions import Decider
from harness.evaluation.outputs import ScoredSplit
from harness.evaluation.thresholds import SELECT_NOTHING
from harness.metrics.names import RULES, RuleName

_EXPONENTS = np.linspace(0, 1, 11)
# A model keeps the threshold for each of these precisions. Another one is rounded up to them.
_PRECISIONS = (*(n / 100 for n in range(1, 100)), 0.995, 0.999)


class Rule(BaseModel):
    """What a user asks for."""

    model_config = ConfigDict(frozen=True)

    name: RuleName | Literal["precision"]
    per_document: int | None = None  # None stands for as many as a validation document has.
    precision: float | None = None

    @classmethod
    def of(cls, name: str | None, per_document: int | None, precision: float | None) -> Self | None:
        """From the options of `predict` and `rescore`. None if they ask for no rule."""
        if name is not None and name not in RULES:
            raise unknown("rule", name, RULES)
        if per_document is not None:
            if name in (None, "threshold"):
                raise HarnessError(f"--per-document needs a --rule: {', '.join(RULES[1:])}.")
            if not (isinstance(per_document, Integral) and 1 <= per_document <= DEPTH):
                raise HarnessError(f"--per-document must be from 1 to {DEPTH}, not {per_document}.")
        if precision is None:
            return cls(name=name, per_document=per_document) if name else None
        if name not in (None, "threshold"):
            raise HarnessError(f"--precision sets a threshold, and the rule {name} has none.")
        if not (isinstance(precision, Real) and 0 < precision < 1):
            raise HarnessError(
                f"--precision is a share between 0 and 1, such as 0.9, not {precision}."
            )
        return cls(name="precision", precision=precision)

    @property
    def options(self) -> str:
        """As a command has it."""
        if self.precision:
            return f"--precision {self.precision:g}"
        count = f" --per-document {self.per_document}" if self.per_document else ""
        return f"--rule {self.name}{count}"

    def __str__(self) -> str:
        if self.precision:
            return f"rule: precision {self.precision:g}"
        return f"rule: {self.name}" + (f" at {self.per_document}" if self.per_document else "")


class OperatingPoint(NamedTuple):
    """What a threshold on the probabilities gave on validation."""

    threshold: float
    selected: int
    correct: int
    recall: float

    @property
    def precision(self) -> float:
        return self.correct / self.selected

    def __str__(self) -> str:
        return (
            f"Labels with a probability of at least {self.threshold:.3f} are selected. On "
            f"validation, {self.precision:.1%} of {self.selected:,} such labels were right, and "
            f"they were {self.recall:.1%} of all gold labels (the recall)."
        )


def _assured(correct: np.ndarray | int, selected: np.ndarray | int) -> np.ndarray:
    """The precision by Laplace's rule, so that three right labels of three promise only 80%."""
    return np.divide(correct + 1, selected + 2)


class LabelWeights(NamedTuple):
    """What the rules take from the training split, for each label."""

    counts: np.ndarray
    inverse_propensity: np.ndarray


@dataclass(frozen=True, eq=False)
class Policy:
    """A rule made concrete. The `decider` gets the scores that `reranked` gives."""

    decider: Decider
    threshold: float
    weighting: tuple[Calibrator, np.ndarray] | None = None

    def reranked(self, scores: Scores) -> Scores:
        """Probability times weight for the DEPTH best labels. The others follow in their order."""
        if self.weighting is None:
            return scores
        calibrator, weights = self.weighting
        best, values = ranking(scores, DEPTH)
        best_rows, best_columns, ranks = ranked_places(best)
        # The last weight is for another system's predictions outside the label space.
        gains = calibrator.of_ranking(values)[best_rows, ranks]
        gains *= weights[np.minimum(best_columns, len(weights) - 1)]
        weighted = scores_from_entries(best_rows, best_columns, gains, scores.shape)
        rows, columns, own = scored_entries(scores)
        gains = scores_at(weighted, rows, columns)
        below = own.astype(float) - values[rows, -1]  # At most 0, and so under every gain.
        return scores_from_entries(rows, columns, np.where(gains >= 0, gains, below), scores.shape)


class Tradeoffs(BaseModel):
    """All that the rules need of validation, so that a model can do without its documents."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    per_document: int  # The mean number of gold labels.
    # A label on n training documents gets the weight (n + 1) ** -exponent.
    exponents: dict[RuleName, float]
    points: tuple[OperatingPoint, ...]  # From the lowest precision to the highest.

    @classmethod
    def fit(cls, validation: ScoredSplit, calibrator: Calibrator, counts: np.ndarray) -> Self:
        return cls.of(
            BestLabels.of(validation.with_gold()), validation.split.gold, calibrator, counts
        )

    @classmethod
    def of(
        cls, best: BestLabels, gold: sparse.csr_array, calibrator: Calibrator, counts: np.ndarray
    ) -> Self:
        """From the DEPTH `best` labels of validation, and all its gold labels."""
        probabilities = calibrator.of_ranking(best.scores)
        labelled = max(np.count_nonzero(np.diff(gold.indptr)), 1)
        per_document = int(np.clip(round(gold.nnz / labelled), 1, DEPTH))
        is_scored = best.columns != NO_LABEL
        return cls(
            per_document=per_document,
            exponents=_best_exponents(best, probabilities, per_document, counts, gold),
            points=_operating_points(probabilities[is_scored], best.hits[is_scored], gold.nnz),
        )

    def settled(self, rule: Rule) -> Rule:
        """With the number of labels that it gives each document, if it has one."""
        if rule.per_document or rule.name in ("threshold", "precision"):
            return rule
        return rule.model_copy(update={"per_document": self.per_document})

    def point_for(self, precision: float) -> OperatingPoint:
        """The one with the highest recall."""
        for point in self.points:
            if _assured(point.correct, point.selected) >= precision:
                return point
        cause = "No label that this run ranked there was right."
        if self.points:
            last = self.points[-1]
            most = max(p for p in _PRECISIONS if p <= _assured(last.correct, last.selected))
            cause = (
                f"The most that it supports is --precision {most:g}, where {last.correct:,} of "
                f"{last.selected:,} selected labels were right, with a recall of {last.recall:.1%}."
            )
        raise HarnessError(
            f"No threshold reaches the precision {precision:g} on validation. {cause}"
        )

    def policy(self, rule: Rule, own: Policy, labels: LabelWeights) -> Policy:
        """`own` is the run's threshold, with its calibrator."""
        calibrator = own.decider.calibrator
        if rule.name == "threshold" or calibrator is None:
            return own
        if rule.name == "precision":
            decider = Decider(calibrator=calibrator, on_probabilities=True, most_labels=DEPTH)
            return Policy(decider, self.point_for(rule.precision or 0).threshold)
        count = self.settled(rule).per_document
        if rule.name == "top-k":
            return Policy(Decider(calibrator=calibrator, most_labels=count), -SELECT_NOTHING)
        if rule.name == "propensity":
            weights = np.append(labels.inverse_propensity, labels.inverse_propensity.max())
        else:
            weights = (np.append(labels.counts, 0) + 1.0) ** -self.exponents[rule.name]
        return Policy(Decider(most_labels=count), -SELECT_NOTHING, (calibrator, weights))


def _operating_points(
    probabilities: np.ndarray, hits: np.ndarray, gold: int
) -> tuple[OperatingPoint, ...]:
    thresholds = np.unique(probabilities[hits])
    selected, correct = (
        len(values) - np.searchsorted(np.sort(values), thresholds)
        for values in (probabilities, probabilities[hits])
    )
    reaching = (np.flatnonzero(_assured(correct, selected) >= wanted) for wanted in _PRECISIONS)
    return tuple(
        OperatingPoint(float(thresholds[n]), int(selected[n]), int(correct[n]), correct[n] / gold)
        for n in sorted({places[0] for places in reaching if len(places)})
    )


def _highest_places(gains: np.ndarray, k: int) -> np.ndarray:
    places, values = ranking(gains, k + 1)
    # The exponents of stored models come from this way to settle a tie.
    tied = np.flatnonzero(values[:, k - 1] == values[:, k])
    places[tied, :k] = np.argpartition(-gains[tied], k - 1)[:, :k]
    return places[:, :k]


def _best_exponents(
    best: BestLabels, probabilities: np.ndarray, k: int, counts: np.ndarray, gold: sparse.csr_array
) -> dict[RuleName, float]:
    """Those with the best macro-F1@K and coverage@K. The lowest one wins a tie."""
    width, rows = len(counts), np.arange(len(probabilities))[:, None]
    # Padding, and labels outside the label space, share one further column.
    columns = np.where((best.columns == NO_LABEL) | (best.columns >= width), width, best.columns)
    log_counts = np.log1p(np.append(counts, 0)).astype(np.float32)[columns]
    log_probabilities = np.log(probabilities.clip(1e-300)).astype(np.float32)
    gold_counts, f1, coverage = np.bincount(gold.indices, minlength=width + 1), [], []
    for exponent in _EXPONENTS.tolist():
        places = _highest_places(log_probabilities - exponent * log_counts, k)
        chosen, hits = columns[rows, places], best.hits[rows, places]
        found, correct = np.unique(chosen[hits], return_counts=True)
        selected = np.bincount(chosen.ravel())[found]
        f1.append((2 * correct / (selected + gold_counts[found])).sum())
        coverage.append(len(found))
    macro, covering = (round(float(_EXPONENTS[np.argmax(values)]), 1) for values in (f1, coverage))
    return {"macro-f1": macro, "coverage": covering}
