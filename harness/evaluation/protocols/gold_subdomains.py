"""The gold-subdomains protocol: pick from the category lists that hold a gold label.

A tagger is asked those lists. Any other approach has its predictions restricted to them.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from harness.core.labels import LabelSpace
from harness.core.scores import repeated_scores, select
from harness.core.tagging import category_scores
from harness.evaluation.outputs import Answers, Output, ScoredSplit, TaggedSplit
from harness.evaluation.protocols.base import EvaluationProtocol, ProtocolResult
from harness.evaluation.thresholds import SELECT_NOTHING, best_threshold
from harness.metrics.category_lists import selection_counts, tagged_counts, times_listed
from harness.metrics.names import ZERO_SHOT, Metrics
from harness.metrics.ratios import mean, pooled
from harness.metrics.spans import span_metrics, span_statistics


class GoldSubdomainsProtocol(EvaluationProtocol):
    name = "gold-subdomains"
    headline = "relaxed/F1"
    depends_on = ("labels", "lists")
    uses_tagger = True

    @classmethod
    def applies_to(cls, labels: LabelSpace) -> bool:
        return bool(labels.lists)

    def needed_scores(self, gold: sparse.csr_array) -> list[sparse.csr_array]:
        return [self._times_listed(gold)]

    def best_threshold(self, validation: Output) -> float:
        if isinstance(validation, TaggedSplit):
            return _tagging_threshold(validation.answers)
        gold_scores = [
            repeated_scores(scores, sparse.csr_array(self._times_listed(gold).multiply(gold)))
            for scores, gold in validation.with_gold()
        ]
        listed_scores = (
            repeated_scores(scores, times_listed(self.labels, gold)[:, : scores.shape[1]])
            for scores, gold in validation.with_gold()
        )
        return best_threshold(np.concatenate(gold_scores), listed_scores)

    def _times_listed(self, gold: sparse.csr_array) -> sparse.csr_array:
        return times_listed(self.labels, gold)[:, : len(self.labels)]

    def evaluate(
        self, output: Output, threshold: float, rows: Sequence[int] | None = None
    ) -> ProtocolResult:
        flips: Metrics = {}
        if isinstance(output, ScoredSplit):
            counts = np.concatenate(
                [
                    selection_counts(self.labels, select(scores, threshold), gold)
                    for scores, gold in output.with_gold(rows)
                ]
            )
        else:
            counts = np.zeros((len(output.split), 2, 5), np.int64)
            for pair, tagged in output.answers:
                counts[pair.row] += tagged_counts(pair, tagged, threshold)
            counts = counts if rows is None else counts[list(rows)]
            if output.reordered_answers is not None:
                flips = _flip_metrics(output.answers, output.reordered_answers, threshold)
        return ProtocolResult(span_metrics(counts) | flips, span_statistics(counts))

    def zero_shot_metrics(self, output: Output, threshold: float) -> Metrics:
        """Relaxed precision, recall and F1 among the labels that no training document has."""
        columns = self.frequency.groups["zero"]
        if isinstance(output, TaggedSplit):
            unseen = {self.labels.ids[column] for column in columns}
            return pooled("zero/relaxed/", *_counts_among(unseen, output.answers, threshold))
        selected = sparse.vstack([select(batch, threshold) for batch in output.batches], "csr")
        gold = output.split.gold[:, columns]
        listed = self._times_listed(output.split.gold)[:, columns]
        picked = listed.multiply(selected[:, columns])
        return pooled(
            "zero/relaxed/", picked.multiply(gold).sum(), picked.sum(), listed.multiply(gold).sum()
        )

    @classmethod
    def tested_metrics(cls, dataset_headline: str) -> list[str]:
        return ["relaxed/F1", "strict/F1"]

    @classmethod
    def table_columns(cls, dataset_headline: str, task: str, sample: str | int) -> list[str]:
        if sample == ZERO_SHOT:
            return ["zero/relaxed/F1", "zero/relaxed/P", "zero/relaxed/R", "relaxed/F1"]
        return ["relaxed/F1", "relaxed/P", "relaxed/R", "strict/F1"]


def _tagging_threshold(answers: Answers) -> float:
    if not answers:
        return SELECT_NOTHING
    scores = np.concatenate([category_scores(p.question.choices, tagged) for p, tagged in answers])
    is_gold = np.concatenate([pair.answers for pair, _ in answers])
    return best_threshold(scores[is_gold], [scores])


def _picked_ids(answers: Answers, threshold: float) -> list[set[str]]:
    picked = []
    for pair, tagged in answers:
        choices = pair.question.choices
        positions = np.flatnonzero(category_scores(choices, tagged) >= threshold)
        picked.append({choices.categories[position].id for position in positions})
    return picked


def _counts_among(ids: set[str], answers: Answers, threshold: float) -> np.ndarray:
    """The correct, picked and gold categories that have one of these ids."""
    counts = np.zeros(3, int)
    for (pair, _), picked in zip(answers, _picked_ids(answers, threshold), strict=True):
        categories = pair.question.choices.categories
        gold = {categories[position].id for position in np.flatnonzero(pair.answers)} & ids
        counts += [len(picked & gold), len(picked & ids), len(gold)]
    return counts


def _flip_metrics(answers: Answers, reordered: Answers, threshold: float) -> Metrics:
    """How much the picks differ between two orders of the same lists."""
    both = list(
        zip(_picked_ids(answers, threshold), _picked_ids(reordered, threshold), strict=True)
    )
    in_one_order = np.array([len(first ^ second) for first, second in both])
    in_any_order = sum(len(first | second) for first, second in both)
    return {
        "flips/answers": float(in_one_order.sum() / in_any_order) if in_any_order else None,
        "flips/lists": mean(in_one_order > 0),
    }
