"""What a saved model needs to select labels, and to give their probabilities."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harness.core.documents import Document
from harness.core.errors import HarnessError
from harness.core.scores import (
    Scores,
    ranked_places,
    ranking,
    scored_entries,
    scores_at,
    scores_from_entries,
)
from harness.data.dataset import Dataset
from harness.data.names import SPLITS, SplitName
from harness.data.splitting.samples import Size
from harness.evaluation.calibration import DEPTH
from harness.evaluation.decisions import ON_SCORES, Decider
from harness.evaluation.familiarity import Familiarity, lowered
from harness.evaluation.rules import LabelWeights, Policy, Rule, Tradeoffs
from harness.evaluation.score_store import ScoreStore
from harness.evaluation.selection_limits import SelectionLimits, are_unread


def familiarity_of(
    decider: Decider,
    data: Dataset,
    sample: Mapping[SplitName, Size],
    scores: Path,
    fields: Sequence[str] = (),
) -> Familiarity | None:
    """Of a run that reads these `fields`, and whose `scores` are stored in that folder."""
    documents = [d for name in SPLITS[1:] for d in data.split(name, sample[name]).documents]
    # One empty document would make every text without evidence look familiar.
    is_read = ~are_unread(documents, fields or ["all"])
    if not (decider.calibrator and is_read.any()):
        return None
    batches = (batch for name in SPLITS[1:] for batch in ScoreStore(scores / name))
    return Familiarity.of(decider.calibrator, documents, batches, is_read)


@dataclass(frozen=True, eq=False)
class Selection:
    """See `ModelDescription`, which stores it."""

    decider: Decider = ON_SCORES
    tradeoffs: Tradeoffs | None = None
    familiarity: Familiarity | None = None
    label_weights: LabelWeights | None = None
    rule: Rule | None = None
    limits: SelectionLimits | None = None
    labels_unread: bool = True

    @property
    def _uses_own_threshold(self) -> bool:
        return self.rule is None or self.rule.name == "threshold"

    def policy(self, threshold: float) -> Policy:
        """That of the rule, for a run with this `threshold` of its own."""
        own = Policy(self.decider, threshold)
        if self.rule is None or self._uses_own_threshold:
            return own
        if not (self.tradeoffs and self.label_weights):
            raise HarnessError(
                f"{self.rule.options} needs a calibrator, which this model of an earlier release "
                "lacks. `harness rescore RUN --rule threshold` makes a calibrated copy of its run."
            )
        return self.tradeoffs.policy(self.rule, own, self.label_weights)

    def penalties(self, documents: Sequence[Document], scores: Scores) -> np.ndarray:
        if not (self.familiarity and self.decider.calibrator):
            return np.zeros(len(documents))
        return self.familiarity.penalties(self.decider.calibrator, documents, scores)

    def counts(
        self, policy: Policy, scores: Scores, penalties: np.ndarray, unread: np.ndarray
    ) -> np.ndarray:
        """How many of its best labels each document gets."""
        if self.limits and self._uses_own_threshold:
            return self.limits.selected_counts(scores, policy.threshold, unread)
        rows, _, values = scored_entries(policy.decider.values(scores), policy.threshold)
        if policy.decider.on_probabilities:
            rows = rows[lowered(values, penalties[rows]) >= policy.threshold]
        return np.bincount(rows, minlength=len(penalties))

    def probabilities(self, scores: Scores, shown: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        """For each place of the rankings `shown`, which a rule may have put in another order."""
        if self.decider.calibrator is None:
            return np.full(shown.shape, None)
        best, values = ranking(scores, max(DEPTH, shown.shape[1]))
        rows, columns, ranks = ranked_places(best)
        known = self.decider.calibrator.of_ranking(values)[rows, ranks]
        by_column = scores_from_entries(rows, columns, known, scores.shape)
        rows, columns, ranks = ranked_places(shown)
        probabilities = np.zeros(shown.shape)
        probabilities[rows, ranks] = lowered(scores_at(by_column, rows, columns), penalties[rows])
        return probabilities

    def with_columns(self, columns: np.ndarray) -> Selection:
        """For a wider label space. `columns` has each label's old column, or -1 for a new one."""
        if self.label_weights is None:
            return self
        counts, weights = self.label_weights
        wider = LabelWeights(
            np.append(counts, 0)[columns], np.append(weights, weights.max())[columns]
        )
        return replace(self, label_weights=wider)
