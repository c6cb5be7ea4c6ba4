"""Evaluate an approach under each protocol, after an epoch and at the end of a run."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from harness.core.documents import Split
from harness.core.labels import LabelSpace
from harness.core.tagging import Tagger, gold_pairs
from harness.data.names import SplitName
from harness.data.splitting.samples import Size, take_sample
from harness.evaluation.calibration import DEPTH, Calibrator, best_for_fit
from harness.evaluation.decisions import ON_SCORES, Decider
from harness.evaluation.evaluations import Choices, EvaluationLog, Subset
from harness.evaluation.outputs import Output, ScoredSplit, TaggedSplit
from harness.evaluation.protocols import PROTOCOLS, EvaluationProtocol, OpenProtocol
from harness.evaluation.pruning import Pruner
from harness.evaluation.rules import Tradeoffs
from harness.evaluation.score_store import ScoreStore
from harness.evaluation.scoring import score_split
from harness.evaluation.settings import EvaluationSettings
from harness.evaluation.tagger_answers import ask_tagger, reordered
from harness.evaluation.thresholds import SELECT_NOTHING
from harness.metrics.frequency import LabelFrequency
from harness.metrics.names import ZERO_SHOT, Metrics, ProtocolName
from harness.metrics.registry import metrics_of
from harness.plugins.approach import Approach
from harness.plugins.protocols import TwoStages
from harness.system.meter import Meter
from harness.system.prefetching import prefetched


class Evaluator:
    """Holds the gold labels of the `evaluated` splits. The approach is shown documents only."""

    def __init__(
        self,
        approach: Approach[Any],
        splits: Mapping[SplitName, Split],
        settings: EvaluationSettings,
        meter: Meter,
        evaluated: tuple[SplitName, ...] = ("validation", "test"),
        frequency: LabelFrequency | None = None,
    ) -> None:
        self._approach, self._splits, self._settings = approach, splits, settings
        self._meter, self._evaluated = meter, evaluated
        self._frequency = frequency or LabelFrequency.of(splits["train"])
        self._protocols = protocols_for(
            approach.labels, self._frequency, settings.measure.cutoffs, approach.context.headline
        )
        self._pruner = Pruner(max(settings.measure.cutoffs), self._frequency.group_numbers)
        self.test_documents_per_second: float | None = None
        self.decider = ON_SCORES
        self.tradeoffs: Tradeoffs | None = None
        self._log = EvaluationLog(settings.sample.test)
        self.evaluations, self.statistics = self._log.evaluations, self._log.statistics

    def after_epoch(self) -> dict[SplitName, Metrics]:
        """The metrics of the approach's own protocol, with the cross-entropy where there is one.

        Labels are selected by their scores here, so calibration has no say in which epoch is kept.
        """
        names = self._evaluated if self._settings.test_each_epoch else self._evaluated[:1]
        protocol = next(filter(self._asks_tagger, self._protocols), self._protocols[0])
        with_loss, metrics = self._approach.info.gives_probabilities, {}
        thresholds: dict[ProtocolName, float] = {}
        with tempfile.TemporaryDirectory() as scratch:
            for name in names:
                output: Output
                if self._asks_tagger(protocol):
                    output = self._tag(self._documents(self._tagged_subset(name)))
                else:
                    split, place = self._documents(self._scored_subset(name)), Path(scratch, name)
                    output = self._score(split, place, [protocol], thresholds, with_loss)
                thresholds = thresholds or self._thresholds([protocol], output)
                metrics[name] = protocol.evaluate(output, thresholds[protocol.name]).metrics
                if (loss := output.loss) is not None:
                    metrics[name]["loss"] = loss
        return metrics

    def finish(self, folder: Path, refit: Callable[[], Approach[Any]] | None = None) -> None:
        """Store the scores in `folder`, and fill `evaluations` and `statistics`.

        `refit` is called once validation has decided everything. Its approach then scores test.
        """
        protocols = [protocol for protocol in self._protocols if not self._asks_tagger(protocol)]
        is_tagging = len(protocols) < len(self._protocols)
        with tempfile.TemporaryDirectory() as scratch:
            subset = self._scored_subset("validation")
            validation, thresholds = self._validate(subset, folder, Path(scratch), protocols)
            scored: dict[Subset, Output] = {subset: validation}
            tags = self._final_tags([self._tagged_subset("validation")] if is_tagging else [])
            if "test" in self._evaluated:
                self._approach = refit() if refit else self._approach
                with self._meter.stage("score"):
                    scored |= self._test_scores(folder, Path(scratch), protocols, thresholds)
                subsets = [self._tagged_subset("test"), *self._zero_shot_subsets()]
                tags |= self._final_tags(subsets if is_tagging else [])
            for protocol in self._protocols:
                if self._asks_tagger(protocol):
                    self._record_tags(protocol, tags)
                    continue
                with self._meter.stage("evaluate"):
                    self._log.add(protocol, scored, thresholds[protocol.name])

    def _record_tags(
        self, protocol: EvaluationProtocol, tags: Mapping[Subset, TaggedSplit]
    ) -> None:
        """Other approaches can pick labels only, so a tagger is also evaluated on those terms."""
        labels = self._approach.labels
        with self._meter.stage("evaluate"):
            views: dict[Choices, Mapping[Subset, TaggedSplit]] = {"labels": tags}
            if len(labels.category_column) > len(labels):
                restricted = {subset: tagged.labels_only(labels) for subset, tagged in tags.items()}
                views = {"listed": tags, "labels-only": restricted}
            for choices, outputs in views.items():
                validation, *_ = outputs.values()
                threshold = self._thresholds([protocol], validation)[protocol.name]
                self._log.add(protocol, outputs, threshold, choices)

    def _asks_tagger(self, protocol: EvaluationProtocol) -> bool:
        return protocol.uses_tagger and isinstance(self._approach, Tagger)

    def _scored_subset(self, name: SplitName) -> Subset:
        return Subset(name, getattr(self._settings.sample, name))

    def _tagged_subset(self, name: SplitName) -> Subset:
        return Subset(name, self._settings.measure.lists_on or self._scored_subset(name).sample)

    def _zero_shot_subsets(self) -> list[Subset]:
        subset = Subset("test", ZERO_SHOT)
        wanted = self._settings.measure.zero_shot and "test" in self._evaluated
        return [subset] if wanted and len(self._documents(subset)) else []

    def _documents(self, subset: Subset) -> Split:
        whole = self._splits[subset.split_name]
        if subset.sample == ZERO_SHOT:
            return whole.take(self._frequency.rows_with_unseen_label(whole))
        return take_sample(whole, cast(Size, subset.sample))

    def _score(
        self,
        split: Split,
        place: Path,
        protocols: Sequence[EvaluationProtocol],
        chosen: Mapping[ProtocolName, float],
        with_loss: bool = False,
        is_stored: bool = False,
    ) -> ScoredSplit:
        """Scores for these protocols, whose thresholds are `chosen`, fixed or still open."""
        fixed = self._settings.thresholds
        known = {p.name: chosen.get(p.name, fixed.get(p.name)) for p in protocols}
        output = score_split(
            self._approach,
            split,
            place,
            self._pruner,
            self._lowest_needed({name: v for name, v in known.items() if v is not None}),
            undecided=[protocol for protocol in protocols if known[protocol.name] is None],
            with_loss=with_loss,
            is_stored=is_stored,
        )
        return replace(output, decider=self.decider)

    def _lowest_needed(self, thresholds: Mapping[ProtocolName, float]) -> float:
        needed = (
            self.decider.lowest_needed(value) if name == OpenProtocol.name else value
            for name, value in thresholds.items()
        )
        return min(needed, default=SELECT_NOTHING)

    def _tag(self, split: Split) -> TaggedSplit:
        pairs = gold_pairs(split, self._approach.labels)
        return TaggedSplit(split, ask_tagger(cast(Tagger, self._approach), pairs))

    def _validate(
        self, subset: Subset, folder: Path, scratch: Path, protocols: Sequence[EvaluationProtocol]
    ) -> tuple[ScoredSplit, dict[ProtocolName, float]]:
        """Fit the calibrator and choose the thresholds, which say what scores must be kept."""
        split = self._documents(subset)
        with self._meter.stage("score"):
            output = self._score(split, scratch / "validation", protocols, {})
            output = self._with_first_stage(output, scratch / "validation.first")
        with self._meter.stage("evaluate"), ThreadPoolExecutor(1) as beside:
            best = best_for_fit(prefetched(output.with_gold()), split.gold)
            calibrator, counts = Calibrator.fit(best, split.gold), self._frequency.counts
            is_fixed = self._settings.thresholds.get(OpenProtocol.name) is not None
            self.decider = Decider(calibrator=calibrator, on_probabilities=not is_fixed)
            tradeoffs = beside.submit(
                Tradeoffs.of, best.first(DEPTH), split.gold, calibrator, counts
            )
            # A threshold on probabilities has no say in what is kept, so it can wait for that.
            waits = [OpenProtocol.name] if self.decider.on_probabilities else []
            thresholds = self._thresholds([p for p in protocols if p.name not in waits], output)
            lowest = self._lowest_needed(thresholds | dict.fromkeys(waits, SELECT_NOTHING))
            kept = (self._pruner.prune(scores, lowest) for scores in output.batches)
            stored = ScoreStore.write(folder / "validation", split.ids, kept)
            output = replace(output, batches=stored, decider=self.decider)
            thresholds |= self._thresholds([p for p in protocols if p.name in waits], output)
            self.tradeoffs = tradeoffs.result()
        return output, thresholds

    def _test_scores(
        self,
        folder: Path,
        scratch: Path,
        protocols: Sequence[EvaluationProtocol],
        thresholds: Mapping[ProtocolName, float],
    ) -> dict[Subset, Output]:
        outputs: dict[Subset, Output] = {}
        for subset in [own := self._scored_subset("test"), *self._zero_shot_subsets()]:
            split, temporary = self._documents(subset), scratch / f"test-{subset.sample}"
            place = folder / "test" if subset == own else temporary
            output = self._score(split, place, protocols, thresholds, is_stored=subset == own)
            if subset == own:
                self.test_documents_per_second = len(split) / max(output.seconds, 1e-9)
            outputs[subset] = self._with_first_stage(output, temporary.with_suffix(".first"))
        return outputs

    def _with_first_stage(self, output: ScoredSplit, place: Path) -> ScoredSplit:
        if not isinstance(approach := self._approach, TwoStages):
            return output
        score = approach.score_first_stage
        alone = score_split(
            approach, output.split, place, self._pruner, SELECT_NOTHING, score=score
        )
        return replace(output, first_stage=alone)

    def _final_tags(self, subsets: Sequence[Subset]) -> dict[Subset, TaggedSplit]:
        outputs = {}
        for subset in subsets:
            with self._meter.stage("tag"):
                output = self._tag(self._documents(subset))
            if subset.split_name == "validation" and self._settings.measure.flips:
                with self._meter.stage("flips"):
                    pairs = reordered([pair for pair, _ in output.answers])
                    answers = ask_tagger(cast(Tagger, self._approach), pairs)
                output = replace(output, reordered_answers=answers)
            outputs[subset] = output
        return outputs

    def _thresholds(
        self, protocols: Sequence[EvaluationProtocol], validation: Output
    ) -> dict[ProtocolName, float]:
        thresholds = {}
        for protocol in protocols:
            fixed = self._settings.thresholds.get(protocol.name)
            thresholds[protocol.name] = (
                protocol.best_threshold(validation) if fixed is None else fixed
            )
        return thresholds


def protocols_for(
    labels: LabelSpace, frequency: LabelFrequency, cutoffs: Sequence[int], headline: str
) -> list[EvaluationProtocol]:
    return [
        each(labels, frequency, cutoffs, headline)
        for each in PROTOCOLS.values()
        if each.applies_to(labels)
    ]


def validation_metrics(approach: Approach[Any], train: Split, validation: Split) -> Metrics:
    """What `end_epoch` returns to an approach that has no run of its own."""
    splits: dict[SplitName, Split] = {"train": train, "validation": validation}
    evaluator = Evaluator(approach, splits, EvaluationSettings(), Meter(), ("validation",))
    return evaluator.after_epoch()["validation"]


def metric_names(labels: LabelSpace, cutoffs: Sequence[int]) -> list[str]:
    """The metrics that every run on these labels has."""
    protocols = [name for name, protocol in PROTOCOLS.items() if protocol.applies_to(labels)]
    return [metric.full_name for name in protocols for metric in metrics_of(name, labels, cutoffs)]
