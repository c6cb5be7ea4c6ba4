"""Judge an approach's output on a split: thresholds first, then every figure."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from harness.documents import Document, Split, indicator_matrix
from harness.labels import LabelSpace
from harness.metrics import list_protocol
from harness.metrics.frequency import LabelFrequency
from harness.metrics.names import Metrics
from harness.metrics.open_protocol import OpenTally
from harness.metrics.thresholds import SELECT_NOTHING, best_threshold
from harness.scores import Scores, dense_scores, row_of_entries, scores_at, select
from harness.tagging import GoldPair, TaggedList, category_scores

# Batches of consecutive documents. Choosing a threshold goes through them twice.
Batches = Iterable[Scores]
Answers = Sequence[tuple[GoldPair, TaggedList]]


@dataclass(frozen=True)
class Verdict:
    metrics: Metrics
    per_document: dict[str, np.ndarray]
    depths: dict[str, int | None] = field(default_factory=dict)


def _with_gold(
    batches: Batches, split: Split, rows: Sequence[int] | None = None
) -> Iterator[tuple[Scores, sparse.csr_array]]:
    """Each batch with its gold labels, cut to `rows` of the split if they are given."""
    wanted = np.isin(np.arange(len(split)), rows) if rows is not None else None
    end = 0
    for scores in batches:
        start, end = end, end + scores.shape[0]
        gold = split.gold[start:end]
        if wanted is None:
            yield scores, gold
        elif len(kept := np.flatnonzero(wanted[start:end])):
            yield scores[kept], gold[kept]
    if end != len(split):
        raise ValueError(f"Got scores for {end} of {len(split)} documents.")


def _scores_of(scores: Scores, times: sparse.csr_array) -> np.ndarray:
    """The score at each place of `times`, repeated that many times."""
    found = scores_at(scores, row_of_entries(times), times.indices)
    return np.repeat(found, times.data.astype(int))


@dataclass(frozen=True)
class Evaluator:
    labels: LabelSpace
    frequency: LabelFrequency

    def open_threshold(self, batches: Batches, split: Split) -> float:
        gold_scores = np.concatenate([_scores_of(*pair) for pair in _with_gold(batches, split)])
        values = (s if isinstance(s, np.ndarray) else s.data for s in batches)
        return best_threshold(gold_scores, values)

    def judge_open(
        self, batches: Batches, split: Split, threshold: float, rows: Sequence[int] | None = None
    ) -> Verdict:
        tally = OpenTally(self.labels, self.frequency)
        for scores, gold in _with_gold(batches, split, rows):
            tally.add(scores, select(scores, threshold), gold)
        return Verdict(tally.metrics(), tally.per_document(), tally.depths())

    def cross_entropy(self, batches: Batches, split: Split) -> float:
        """The mean over documents and labels, of scores that are probabilities."""
        total = 0.0
        for scores, gold in _with_gold(batches, split):
            chances = dense_scores(scores, 0)
            likelihood = np.where(gold.toarray() > 0, chances, 1 - chances)
            total -= np.log(likelihood.clip(1e-12)).sum(dtype=np.float64)
        return float(total / (len(split) * len(self.labels)))

    def list_threshold(self, batches: Batches, split: Split) -> float:
        def listed(gold: sparse.csr_array) -> sparse.csr_array:
            return list_protocol.times_listed(self.labels, gold)[:, : len(self.labels)]

        gold_scores = [
            _scores_of(scores, sparse.csr_array(listed(gold).multiply(gold)))
            for scores, gold in _with_gold(batches, split)
        ]
        values = (_scores_of(scores, listed(gold)) for scores, gold in _with_gold(batches, split))
        return best_threshold(np.concatenate(gold_scores), values)

    def judge_lists(
        self, batches: Batches, split: Split, threshold: float, rows: Sequence[int] | None = None
    ) -> Verdict:
        counts = [
            list_protocol.lay_on_lists(self.labels, select(scores, threshold), gold)
            for scores, gold in _with_gold(batches, split, rows)
        ]
        return _list_verdict(np.concatenate(counts))

    def tag_threshold(self, answers: Answers) -> float:
        scores = [category_scores(pair.question.choices, tagged) for pair, tagged in answers]
        gold = [found[pair.answers] for found, (pair, _) in zip(scores, answers, strict=True)]
        if not answers:
            return SELECT_NOTHING
        return best_threshold(np.concatenate(gold), [np.concatenate(scores)])

    def judge_tags(
        self, answers: Answers, split: Split, threshold: float, rows: Sequence[int] | None = None
    ) -> Verdict:
        counts = np.zeros((len(split), 2, 5), np.int64)
        for pair, tagged in answers:
            counts[pair.row] += list_protocol.tagged_counts(pair, tagged, threshold)
        return _list_verdict(counts if rows is None else counts[list(rows)])


def _list_verdict(counts: np.ndarray) -> Verdict:
    return Verdict(list_protocol.list_metrics(counts), list_protocol.list_statistics(counts))


def metric_names(labels: LabelSpace) -> list[str]:
    """The figures that every run on these labels has, found by judging one made-up document."""
    gold = indicator_matrix([[0]], len(labels))
    split, scores = Split([Document("")], gold), [gold.toarray()]
    evaluator = Evaluator(labels, LabelFrequency.of(split))
    judges = [evaluator.judge_open, *([evaluator.judge_lists] if labels.lists else [])]
    return [name for judge in judges for name in judge(scores, split, 1).metrics]
