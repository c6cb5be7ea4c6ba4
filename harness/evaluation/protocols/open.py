"""The open protocol: rank the whole label space."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from harness.core.scores import repeated_scores
from harness.evaluation.outputs import Output, ScoredSplit
from harness.evaluation.protocols.base import EvaluationProtocol, ProtocolResult
from harness.evaluation.thresholds import SELECT_NOTHING, best_threshold, best_ufet_threshold
from harness.metrics.label_space import LabelSpaceMetrics
from harness.metrics.names import RELIABILITY_AT, TRAIN_LABELS, UFET_F1, ZERO_SHOT
from harness.metrics.registry import find_metric
from harness.system.prefetching import prefetched

_FIRST_STAGE_METRICS = ("RP@5", "nDCG@5", "P@1", "zero/RP@5")


class OpenProtocol(EvaluationProtocol):
    name = "open"
    headline = "RP@5"
    depends_on = ("labels", "hierarchy")

    def best_threshold(self, validation: Output) -> float:
        assert isinstance(validation, ScoredSplit)
        if (calibrator := validation.decider.calibrator) and validation.decider.on_probabilities:
            probabilities = [calibrator.probabilities(scores) for scores in validation.batches]
            validation = ScoredSplit(validation.split, probabilities)
        gold_scores = [repeated_scores(scores, gold) for scores, gold in validation.with_gold()]
        if self.dataset_headline == UFET_F1:
            return best_ufet_threshold(
                np.concatenate(gold_scores), validation.with_gold(), validation.complete_from
            )
        all_scores = (s if isinstance(s, np.ndarray) else s.data for s in validation.batches)
        return best_threshold(np.concatenate(gold_scores), all_scores, validation.complete_from)

    def evaluate(
        self, output: Output, threshold: float, rows: Sequence[int] | None = None
    ) -> ProtocolResult:
        assert isinstance(output, ScoredSplit)
        whole_ranks = output.whole_ranks
        if whole_ranks is not None and rows is not None:
            whole_ranks = whole_ranks.within(rows)
        accumulator = LabelSpaceMetrics(
            self.labels, self.frequency, self.cutoffs, whole_ranks=whole_ranks
        )
        rank, depth = output.decider.ranked, max(self.cutoffs)
        ranked = ((scores, gold, rank(scores, depth)) for scores, gold in output.with_gold(rows))
        for scores, gold, best in prefetched(ranked):
            accumulator.add(scores, output.decider.select(scores, threshold, best), gold, best)
        metrics = accumulator.metrics()
        if output.first_stage:
            alone = self.evaluate(output.first_stage, SELECT_NOTHING, rows).metrics
            metrics |= {f"first-stage/{name}": alone[name] for name in _FIRST_STAGE_METRICS}
        excluded = output.split.excluded
        if excluded is not None and rows is not None:
            excluded = excluded[np.sort(rows)]
        rankable = len(self.labels) - (0 if excluded is None else np.diff(excluded.indptr))
        cut_at = accumulator.whole_ranks.cut_at(rankable)
        curve = (
            accumulator.top.reliability(RELIABILITY_AT) if RELIABILITY_AT in self.cutoffs else []
        )
        statistics, depths = accumulator.per_document(), accumulator.depths()
        return ProtocolResult(metrics, statistics, depths, cut_at, curve)

    @classmethod
    def tested_metrics(cls, dataset_headline: str) -> list[str]:
        return list(dict.fromkeys([dataset_headline, "RP@5", "nDCG@5", "P@1", "micro-F1"]))

    @classmethod
    def table_columns(cls, dataset_headline: str, task: str, sample: str | int) -> list[str]:
        if sample == ZERO_SHOT:
            # A ranking of the training labels alone could find no unseen one.
            plain = dataset_headline.removeprefix(f"{TRAIN_LABELS}/")
            if not find_metric(f"zero/{plain}"):
                plain = cls.headline
            return [f"zero/{plain}", plain]
        columns = cls.tested_metrics(dataset_headline)
        if task == "domains":
            return [*columns, "subset-accuracy", "pair-accuracy"]  # As in the multi-answer paper.
        columns += ["PSP@5", "macro-F1", "few/RP@5"]
        # A sample holds too few documents with unseen labels.
        return [*columns, "zero/RP@5"] if sample == "full" else columns
