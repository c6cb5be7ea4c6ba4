"""Compute a bundled run's figures again from its rankings, and refuse any that differ."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from harness.core.config import validate
from harness.core.errors import HarnessError
from harness.core.scores import scored_entries, scores_from_entries
from harness.core.strings import one_line
from harness.data.dataset import Dataset
from harness.data.names import SplitName
from harness.evaluation.calibration import Calibrator, depth_past_gold, fit_calibrator
from harness.evaluation.decisions import ON_SCORES, Decider
from harness.evaluation.evaluations import Evaluation, EvaluationLog, Subset
from harness.evaluation.evaluator import protocols_for
from harness.evaluation.outputs import ScoredSplit
from harness.evaluation.outside.support import Support, without_threshold
from harness.evaluation.protocols import PROTOCOLS, EvaluationProtocol, OpenProtocol
from harness.evaluation.pruning import certain_depth
from harness.evaluation.settings import Measures
from harness.evaluation.thresholds import SELECT_NOTHING
from harness.metrics.names import (
    FIRST_STAGE,
    LARGEST_CUTOFF,
    ZERO_SHOT,
    Metrics,
    cutoff_of,
)
from harness.metrics.registry import find_metric, is_built_in, metric_named
from harness.metrics.whole_ranks import UNRANKED, WholeRanks
from harness.runs.copies import copies_in_test
from harness.store.bundles import BundledRun
from harness.store.records import CopiesInTest, Record, RunRecord

MOST_CUTOFFS = 100
# Machines round differently. A table shows a hundred times the first of these.
_TOLERANCE, _LOG_ODDS_TOLERANCE, _RELIABILITY_TOLERANCE = 1e-6, 1e-3, 2e-4
_MOST_OUTSIDE_LABELS = 10_000_000


def refuse(record: Record, cause: str) -> NoReturn:
    raise HarnessError(f"{record.run} is refused: {one_line(cause)[:400]}")


def _agree(one: Any, other: Any, tolerance: float = _TOLERANCE) -> bool:
    if one is None or other is None:
        return one is other
    one, other = np.asarray(one), np.asarray(other)
    if one.shape != other.shape:
        return False
    if "f" not in (one.dtype.kind, other.dtype.kind):
        return bool((one == other).all())
    return np.allclose(one, other, rtol=_TOLERANCE, atol=tolerance)


class Recomputation:
    """`data` must be the record's. `run` fills `statistics`, and `unchecked` with sentences."""

    def __init__(self, bundled: BundledRun, record: Record, data: Dataset) -> None:
        self._bundled, self._record, self._data = bundled, record, data
        self._frequency, is_run = data.frequency, isinstance(record, RunRecord)
        measure = record.measure if isinstance(record, RunRecord) else {}
        self._kept = validate(Measures, measure, f"the record of {record.run}").cutoffs
        self._fixed = record.fixed_thresholds if isinstance(record, RunRecord) else {}
        self._has_validation = is_run or bool(record.own_evaluations("validation"))
        self._log = EvaluationLog(record.sample["test"])
        # The ranks that the rankings show, where a split's stated ones go deeper.
        self._proven: dict[SplitName, WholeRanks] = {}
        self.statistics = self._log.statistics
        self.unchecked: list[str] = []

    def run(self) -> Record:
        """The record, with only the figures that its rankings show."""
        record, data = self._record, self._data
        splits: list[SplitName] = ["validation", "test"] if self._has_validation else ["test"]
        outputs = {split: self._output(split) for split in splits}
        decider = self._decider(outputs.get("validation"))
        outputs = {
            split: self._with_whole_ranks(split, own, decider) for split, own in outputs.items()
        }
        claimed = self._checkable()
        evaluated = []
        for protocol in protocols_for(data.labels, self._frequency, self._cutoffs, data.headline):
            own = [each for each in claimed if each.protocol == protocol.name]
            if own and (self._has_validation or isinstance(protocol, OpenProtocol)):
                threshold = self._threshold(protocol, own[0].threshold, outputs.get("validation"))
                self._log.add(protocol, self._subsets(outputs, own), threshold)
                evaluated.append((protocol, own, threshold))
        if record.imported:
            self._restrict_import(outputs)
        evaluations = self._compared(claimed, splits)
        self._compare_statistics()
        self._compare_copies()
        for protocol, own, threshold in evaluated:
            if self._proven and isinstance(protocol, OpenProtocol):
                proven = {
                    split: replace(output, whole_ranks=self._proven.get(split, output.whole_ranks))
                    for split, output in outputs.items()
                }
                log = EvaluationLog(record.sample["test"])
                log.add(protocol, self._subsets(proven, own), threshold)
                evaluations = _with_whole_rankings_of(log.evaluations, evaluations)
                self.statistics |= log.statistics
        changes = {"evaluations": evaluations, "copies_in_test": self._copies()}
        return record.model_copy(update=changes)

    def _refuse(self, cause: str) -> NoReturn:
        refuse(self._record, cause)

    @cached_property
    def _cutoffs(self) -> tuple[int, ...]:
        """With those that `harness rescore` has added."""
        names = {name for own in self._record.evaluations for name in own.metrics}
        cutoffs = {*self._kept, *filter(None, map(cutoff_of, filter(find_metric, names)))}
        if len(cutoffs) > MOST_CUTOFFS or max(cutoffs) > LARGEST_CUTOFF:
            self._refuse(f"the limit is {MOST_CUTOFFS} cut-offs, up to {LARGEST_CUTOFF:,}.")
        return tuple(sorted(cutoffs))

    def _output(self, split: SplitName) -> ScoredSplit:
        documents = self._data.split(split, self._record.sample[split])
        if (rankings := self._bundled.rankings.get(split)) is None:
            self._refuse(f"the bundle lacks its {split} rankings.")
        rows = sum(scores.shape[0] for scores in rankings)
        if rankings.ids != list(documents.ids) or rows != len(documents):
            self._refuse(f"it ranks other {split} documents than those of {self._data.name}.")
        outside = rankings.columns - len(self._data.labels)
        if not 0 <= outside <= (_MOST_OUTSIDE_LABELS if self._record.imported else 0):
            self._refuse(f"it ranks other labels than those of {self._data.name}.")
        return ScoredSplit(documents, rankings)

    def _depth(self, output: ScoredSplit) -> int | None:
        """How far down its rankings are known. None if the run can have dropped no score."""
        if self._record.imported:
            return None
        return certain_depth(output.batches, self._frequency, max(self._kept))

    def _decider(self, validation: ScoredSplit | None) -> Decider:
        claimed = self._record.decider
        if validation is None or claimed.calibrator is None:  # Tables mark it as uncalibrated.
            expected = ON_SCORES
        else:
            self._check_calibrator(claimed.calibrator, validation)
            is_fixed = OpenProtocol.name in self._fixed
            expected = Decider(calibrator=claimed.calibrator, on_probabilities=not is_fixed)
        if claimed != expected:
            self._refuse("it selects labels in another way than a run does.")
        return expected

    def _check_calibrator(self, claimed: Calibrator, validation: ScoredSplit) -> None:
        gold = validation.split.gold
        again = fit_calibrator(validation.with_gold(), gold).model_dump()
        if all(_agree(own, again[name], _LOG_ODDS_TOLERANCE) for name, own in claimed):
            return
        # For documents with very many labels, the fit reads further down than a run stores.
        if (depth := self._depth(validation)) is None or depth_past_gold(gold) <= depth:
            self._refuse("its calibrator is not the one that its validation rankings give.")
        self.unchecked.append(
            f"Its calibrator was fitted on ranks below {depth:,}, which a run does not store."
        )

    def _threshold(
        self, protocol: EvaluationProtocol, claimed: float, validation: ScoredSplit | None
    ) -> float:
        if validation is None:
            return SELECT_NOTHING
        if protocol.name in self._fixed:
            self.unchecked.append(
                f"Its fixed {protocol.name} threshold may have been chosen on test."
            )
            return self._fixed[protocol.name]
        on_probabilities = (
            isinstance(protocol, OpenProtocol) and validation.decider.on_probabilities
        )
        if not on_probabilities and self._depth(validation) is not None:
            self.unchecked.append(
                f"No higher {protocol.name} threshold is better on validation. A lower one may be, "
                "but a run does not store the scores that would show it."
            )
            reaching = [
                scores_from_entries(*scored_entries(scores, claimed), scores.shape)
                for scores in validation.batches
            ]
            validation = replace(validation, batches=reaching)
        return protocol.best_threshold(validation)

    def _with_whole_ranks(
        self, split: SplitName, output: ScoredSplit, decider: Decider
    ) -> ScoredSplit:
        """MAP and MRR were measured before the run dropped its low scores."""
        output = replace(output, decider=decider)
        prefix = "" if split == "test" else f"{split}/"
        claimed = self._bundled.statistic(f"{prefix}{OpenProtocol.name}/whole_ranks")
        if claimed is None or (depth := self._depth(output)) is None:
            return output
        known = WholeRanks.joined([WholeRanks.of(*batch) for batch in output.with_gold()])
        if not _could_be_whole(claimed, known, depth):
            self._refuse(f"the ranks behind its {split} MAP are not those of its rankings.")
        is_deep = (claimed >= depth) & (claimed != UNRANKED)
        if is_deep.any():
            ranks = np.where(is_deep, UNRANKED, claimed).astype(np.int32)
            self._proven[split] = WholeRanks(known.gold, ranks, np.minimum(known.lengths, depth))
        if split == "test" and is_deep.any():
            stated = self._record.metrics().get("MAP")
            figure = "" if stated is None else f" of {metric_named('MAP').format(stated)}"
            self.unchecked.append(
                f"Its stated test MAP{figure} also counts ranks below {depth:,}, which the run did "
                f"not store. An added row has the MAP and MRR of the top {depth:,}."
            )
        return replace(output, whole_ranks=known._replace(ranks=claimed.astype(np.int32)))

    def _checkable(self) -> list[Evaluation]:
        checkable = []
        for own in self._record.evaluations:
            if own.choices and PROTOCOLS[own.protocol].uses_tagger:
                self._leave_out(f"its {own.protocol} figures, which come from a tagger's answers")
            elif own.sample == ZERO_SHOT and self._record.sample["test"] != "full":
                self._leave_out("its figures on the zero-shot documents outside its sample")
            else:
                checkable.append(own)
        return checkable

    def _leave_out(self, what: str) -> None:
        if (sentence := f"No rankings show {what}. An added row lacks them.") not in self.unchecked:
            self.unchecked.append(sentence)

    def _subsets(
        self, outputs: Mapping[SplitName, ScoredSplit], claimed: list[Evaluation]
    ) -> dict[Subset, ScoredSplit]:
        subsets = {Subset(split, self._record.sample[split]): own for split, own in outputs.items()}
        rows = self._frequency.rows_with_unseen_label((test := outputs["test"]).split)
        if len(rows) and any(own.sample == ZERO_SHOT for own in claimed):
            part, ranks = test.take(rows), test.whole_ranks
            subsets[Subset("test", ZERO_SHOT)] = replace(
                part, batches=list(part.batches), whole_ranks=ranks and ranks.within(rows.tolist())
            )
        return subsets

    def _restrict_import(self, outputs: Mapping[SplitName, ScoredSplit]) -> None:
        assert self._record.imported
        lacks_documents = self._record.imported.missing_documents > 0
        for split, output in outputs.items():
            support = Support.of_stored(output, self._data, self._cutoffs, lacks_documents)
            for metrics in (own.metrics for own in self._log.evaluations if own.split == split):
                metrics |= support.restrict(metrics)
                if not self._has_validation:
                    metrics |= without_threshold(metrics)

    def _compared(self, claimed: list[Evaluation], splits: list[SplitName]) -> list[Evaluation]:
        """In the order of a run's record, where a protocol's own sample comes first."""
        fresh = {(own.protocol, own.split, own.sample): own for own in self._log.evaluations}
        checked = {}
        for own in claimed:
            again = fresh.get(key := (own.protocol, own.split, own.sample))
            same = {"documents", "documents_fingerprint", "choices"}
            if again is None or own.model_dump(include=same) != again.model_dump(include=same):
                self._refuse(f"it has figures for other {own.split} documents than it ranks.")
            if not math.isclose(own.threshold, again.threshold, rel_tol=_TOLERANCE):
                self._refuse(
                    f"its {own.protocol} threshold is {own.threshold:.7g}, and should be "
                    f"{again.threshold:.7g}."
                )
            if own.reliability and not _agree(
                own.reliability, again.reliability, _RELIABILITY_TOLERANCE
            ):
                self._refuse(f"its {own.split} reliability curve is not that of its rankings.")
            if metrics := self._same_metrics(own, again.metrics):
                checked[key] = own.model_copy(update={"metrics": metrics})
        for split in splits:
            if (OpenProtocol.name, split, self._record.sample[split]) not in checked:
                self._refuse(f"it lacks its {split} figures.")
        return [checked[key] for key in fresh if key in checked]

    def _same_metrics(self, claimed: Evaluation, again: Metrics) -> Metrics:
        def shown(value: float | None) -> str:
            return "n/a" if value is None else f"{value:.6f}"

        metrics = {name: value for name, value in claimed.metrics.items() if name in again}
        for name, value in metrics.items():
            # A plugin's metric is n/a where that plugin had a fault.
            is_excused = value is None and not is_built_in(type(metric_named(name)))
            if not (is_excused or _agree(value, again[name])):
                self._refuse(
                    f"its record has {name} {shown(value)} on {claimed.split}, and its rankings "
                    f"give {shown(again[name])}."
                )
        others = claimed.metrics.keys() - again.keys()
        if first_stage := {name for name in others if name.startswith(f"{FIRST_STAGE}/")}:
            self._leave_out("the figures of its first stage")
        if unknown := sorted(others - first_stage):
            names = one_line(", ".join(unknown))[:200]
            sentence = f"These metrics are not installed, and an added row lacks them: {names}."
            self.unchecked += [] if sentence in self.unchecked else [sentence]
        return metrics

    def _compare_statistics(self) -> None:
        """A run of an earlier release has fewer of them."""
        if self._bundled.statistic("ids") is None:
            self._refuse("the bundle lacks its per-document statistics.")
        for key, again in self.statistics.items():
            if (claimed := self._bundled.statistic(key)) is not None and not _agree(claimed, again):
                self._refuse(f"its per-document statistic {key} is not that of its rankings.")

    def _copies(self) -> CopiesInTest:
        again = copies_in_test(self._data, self._record.sample["test"], self.statistics)
        if not self._has_validation and metric_named(self._data.headline).needs_threshold:
            again = again.model_copy(update={"headline_without": None})
        return again

    def _compare_copies(self) -> None:
        again = self._copies()
        if not all(_agree(own, getattr(again, n)) for n, own in self._record.copies_in_test or ()):
            self._refuse("its figures on copies of training texts are not those of its rankings.")


def reads_whole_ranking(name: str) -> bool:
    return bool((metric := find_metric(name)) and metric.reads_whole_ranking)


def _with_whole_rankings_of(source: list[Evaluation], target: list[Evaluation]) -> list[Evaluation]:
    """The `target`, with the `source`'s values of metrics such as MAP, and their depth."""
    by_key, changed = {(own.protocol, own.split, own.sample): own for own in source}, []
    for own in target:
        if again := by_key.get((own.protocol, own.split, own.sample)):
            values = {
                name: again.metrics[name] for name in filter(reads_whole_ranking, own.metrics)
            }
            own = own.model_copy(update={"metrics": own.metrics | values, "cut_at": again.cut_at})
        changed.append(own)
    return changed


def _could_be_whole(claimed: np.ndarray, known: WholeRanks, depth: int) -> bool:
    """Down to `depth`, the `known` ranks are exact. Below, dropped labels may lie between."""
    if claimed.shape != known.ranks.shape or claimed.dtype.kind != "i":
        return False
    lowest = np.where(known.ranks == UNRANKED, depth, known.ranks)
    highest = np.where(known.ranks < depth, known.ranks, UNRANKED)
    documents = np.repeat(np.arange(len(known.gold), dtype=np.int64), known.gold)
    places = (documents * UNRANKED + claimed)[claimed != UNRANKED]
    is_within = ((lowest <= claimed) & (claimed <= highest)).all()
    return bool(is_within) and len(np.unique(places)) == len(places)
