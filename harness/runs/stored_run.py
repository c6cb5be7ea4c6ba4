"""A finished run's stored scores with their gold labels, and which metrics they can give."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from harness.core.errors import HarnessError
from harness.data.dataset import Dataset
from harness.data.loading import DataSource
from harness.data.names import SplitName
from harness.evaluation.evaluations import EvaluationLog, Subset
from harness.evaluation.outputs import ScoredSplit
from harness.evaluation.outside.batches import RankingLengths
from harness.evaluation.outside.support import (
    Support,
    reached_cutoffs,
    stored_lengths,
    without_threshold,
)
from harness.evaluation.protocols import OpenProtocol
from harness.evaluation.pruning import certain_depth
from harness.evaluation.score_store import ScoreStore
from harness.metrics.metric import Metric
from harness.metrics.names import CUTOFFS, ZERO_SHOT
from harness.metrics.ranking import CalibrationError
from harness.store.folders import SCORES, STATISTICS, Run, stored_labels
from harness.store.gold import data_of
from harness.store.records import ImportRecord, RunRecord


class StoredRun:
    def __init__(self, run: Run, dataset: DataSource | None) -> None:
        run.require_scores()
        run.check(STATISTICS)
        self.run, self.record = run, run.record
        measure = run.record.measure if isinstance(run.record, RunRecord) else {}
        self.cutoffs = sorted({*CUTOFFS, *measure.get("k", ())})
        self.data = self._data(dataset)
        self.evaluations = [e for e in run.record.evaluations if e.protocol == OpenProtocol.name]
        self.stores = {e.split: ScoreStore(run.folder / SCORES / e.split) for e in self.evaluations}
        self.has_threshold = "validation" in self.stores

    def _data(self, dataset: DataSource | None) -> Dataset:
        path = self.record.paths.get("dataset") if isinstance(self.record, RunRecord) else None
        if dataset is None and path and Path(path).exists():
            dataset = Path(path)
        data = data_of(self.record, dataset)
        if stored_labels(self.run)["ids"] != list(data.labels.ids):
            raise HarnessError(f"{data.name} has other labels than {self.record.run} had.")
        return data

    def scored(self, split: SplitName) -> ScoredSplit:
        documents = self.data.split(split, self.record.sample[split])
        return ScoredSplit(documents, self.stores[split], decider=self.record.decider)

    @cached_property
    def depth(self) -> int | None:
        """How far down all rankings are known. None if they are stored to their ends."""
        if self.record.imported:
            return None
        batches = (scores for store in self.stores.values() for scores in store)
        return certain_depth(batches, self.data.frequency, max(self.cutoffs))

    def obstacle(self, metric: Metric) -> str | None:
        """Why the stored scores cannot give this metric, and how to get it."""
        if metric.is_optional or metric.protocol != OpenProtocol.name:
            return "The stored scores give only the open protocol's metrics of the final ranking."
        if not metric.applies_to(self.data.labels):
            return f"The labels of {self.data.name} do not have it."
        if isinstance(metric, CalibrationError) and not self.record.decider.calibrator:
            if self.record.rule:
                return "Its rule ranks by weighted values, which are no probabilities."
            if self.has_threshold:
                return "It has no calibrator. --rule threshold makes a calibrated copy of it."
        needed = math.inf if metric.reads_whole_ranking else metric.k or 0
        if needed <= max(self.cutoffs) or self.depth is None or needed <= self.depth:
            return None
        remedy = f"Repeat the run with --set measure.k=[{metric.k}]."
        if metric.reads_whole_ranking:
            remedy = f"Repeat the run with --force, or ask for {metric.name}@{max(self.cutoffs)}."
        return f"It stored only the best {max(self.cutoffs):,} labels of each group. {remedy}"

    def evaluate(
        self, outputs: Mapping[SplitName, ScoredSplit], threshold: float, cutoffs: tuple[int, ...]
    ) -> EvaluationLog:
        """The open protocol, on the documents that the run was evaluated on."""
        data, record = self.data, self.record
        subsets = {Subset(split, record.sample[split]): own for split, own in outputs.items()}
        if any(evaluation.sample == ZERO_SHOT for evaluation in self.evaluations) and len(
            rows := data.frequency.rows_with_unseen_label(outputs["test"].split)
        ):
            subsets[Subset("test", ZERO_SHOT)] = outputs["test"].take(rows)
        evaluated = EvaluationLog(record.sample["test"])
        evaluated.add(OpenProtocol(data.labels, data.frequency, cutoffs), subsets, threshold)
        if record.imported:
            supports = {split: self.support(split, cutoffs) for split in self.stores}
            for evaluation in evaluated.evaluations:
                metrics = evaluation.metrics
                metrics |= supports[evaluation.split].restrict(metrics)
                if not self.has_threshold:
                    metrics |= without_threshold(metrics)
        return evaluated

    @cached_property
    def _lengths(self) -> RankingLengths:
        return stored_lengths(self.scored("test"), self.data)

    def gap_of_import(self, metric: Metric) -> str | None:
        """Why an import has this metric as n/a, and how to get it."""
        if not self.record.imported:
            return None
        if metric.depends_on_calibration and not self.has_threshold:
            return (
                "It has no calibrator or threshold. Import it again with --validation and --force."
            )
        if metric.k and not reached_cutoffs(self._lengths, [metric.k]):
            return (
                f"Its predictions have at most {self._lengths.longest:,} labels for a document. "
                "Import longer rankings with --force."
            )
        return None

    def support(self, split: SplitName, cutoffs: tuple[int, ...]) -> Support:
        """Which ranking metrics an import's predictions support."""
        assert isinstance(self.record, ImportRecord)
        lacks_documents = self.record.imported.missing_documents > 0
        return Support.of_stored(self.scored(split), self.data, cutoffs, lacks_documents)
