"""What a saved model needs to select labels, and to give their probabilities."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from harness.core.document_table import joined_texts
from harness.core.documents import Document
from harness.core.errors import HarnessError
from harness.core.rankings import Rankings
from harness.core.scores import Scores, reaching_counts, scores_at
from harness.data.dataset import Dataset
from harness.data.names import SPLITS, SplitName
from harness.data.splitting.samples import Size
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
    parts = [data.split(name, sample[name]).documents for name in SPLITS[1:]]
    # One empty document would make every text without evidence look familiar.
    is_read = ~np.concatenate([are_unread(documents, fields or ["all"]) for documents in parts])
    if not (decider.calibrator and is_read.any()):
        return None
    batches = (batch for name in SPLITS[1:] for batch in ScoreStore(scores / name))
    lengths = np.concatenate([pc.utf8_length(joined_texts(documents)) for documents in parts])
    return Familiarity.of(decider.calibrator, lengths, batches, is_read)


def _with_penalties(best: Rankings, penalties: np.ndarray) -> Rankings:
    assert best.probabilities is not None
    return best._replace(probabilities=lowered(best.probabilities, penalties.repeat(best.lengths)))


def _in_order_of(reranked: Scores, depth: int, best: Rankings) -> Rankings:
    """The rankings of a rule's scores, in which each label keeps its probability."""
    shown = Rankings.of(reranked, depth)
    known = sparse.csr_array((best.probabilities, best.columns, best.pointers), reranked.shape)
    rows, _ = shown.located(np.arange(len(shown.columns)))
    return shown._replace(probabilities=scores_at(known, rows, shown.columns, 0))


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

    def decide(
        self,
        policy: Policy,
        documents: Sequence[Document],
        scores: Scores,
        unread: np.ndarray,
        depth: int,
    ) -> tuple[Rankings, np.ndarray]:
        """Rankings of at least this `depth`, and how many of each document's best are selected."""
        decider, threshold, calibrator = policy.decider, policy.threshold, self.decider.calibrator
        reranked, most = policy.reranked(scores), decider.most_labels
        depth = max(depth, most or 0)
        at_least = np.inf if most or decider.on_probabilities else threshold
        best = (decider if decider.calibrator else self.decider).ranked(scores, depth, at_least)
        if calibrator and self.familiarity:
            penalties = self.familiarity.penalties(calibrator, documents, best)
            if np.count_nonzero(penalties):
                best = _with_penalties(best, np.where(unread, 0, penalties))
        if self.limits and self._uses_own_threshold:
            counts = self.limits.selected_counts(scores, threshold, unread)
        elif calibrator and decider.on_probabilities:
            counts = np.bincount(decider.likely(best, threshold)[0], minlength=len(documents))
        else:
            counts = reaching_counts(reranked, threshold)
        if policy.weighting:
            best = _in_order_of(reranked, depth, best)
        return best, np.minimum(counts, most) if most else counts

    def with_columns(self, columns: np.ndarray) -> Selection:
        """For a wider label space. `columns` has each label's old column, or -1 for a new one."""
        if self.label_weights is None:
            return self
        counts, weights = self.label_weights
        wider = LabelWeights(
            np.append(counts, 0)[columns], np.append(weights, weights.max())[columns]
        )
        return replace(self, label_weights=wider)
