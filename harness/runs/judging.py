"""Put an approach to both protocols, after an epoch and at the end of a run."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from harness.approach import Approach, TwoStages
from harness.data.dataset import Dataset
from harness.data.names import SplitName
from harness.data.samples import sample_rows
from harness.documents import Split
from harness.errors import HarnessError
from harness.files import digest
from harness.metrics.evaluator import Answers, Evaluator, Verdict
from harness.metrics.frequency import LabelFrequency
from harness.metrics.list_protocol import token_losses
from harness.metrics.names import ZERO_SHOT, Metrics, ProtocolName
from harness.metrics.thresholds import SELECT_NOTHING
from harness.runs.machine import Meter
from harness.runs.measures import (
    Measures,
    flip_metrics,
    reordered,
    zero_group_metrics,
    zero_group_of_scores,
)
from harness.runs.record import Evaluation, Identity
from harness.runs.score_store import Scorer, ScoreStore, score_in_batches
from harness.tagging import GoldPair, Tagger, category_scores, gold_pairs

_QUESTIONS_AT_ONCE = 4096
_FIRST_STAGE_METRICS = ("RP@5", "nDCG@5", "P@1", "zero/RP@5")


class _Output(NamedTuple):
    """What an approach gave for some documents of a split."""

    name: SplitName
    sample: str | int
    split: Split
    found: ScoreStore | Answers
    first_stage: ScoreStore | None = None


class Judge:
    """Holds the gold labels of the `held` splits. The approach is shown documents only."""

    def __init__(
        self,
        approach: Approach[Any],
        data: Dataset,
        identity: Identity,
        meter: Meter,
        held: tuple[SplitName, ...] = ("validation", "test"),
    ) -> None:
        self._approach, self._data, self._identity = approach, data, identity
        self._meter, self._held = meter, held
        self._measures = Measures(**identity.measure)
        self._evaluator = Evaluator(data.labels, LabelFrequency.of(data.splits["train"]))
        self._tags = isinstance(approach, Tagger) and bool(data.labels.lists)
        self.evaluations: list[Evaluation] = []
        self.statistics: dict[str, np.ndarray] = {}

    def after_epoch(self) -> dict[SplitName, Metrics]:
        """The figures of the approach's own protocol, with the cross-entropy where there is one."""
        names = self._held if self._identity.test_each_epoch else self._held[:1]
        protocol: ProtocolName = "gold-subdomains" if self._tags else "open"
        with tempfile.TemporaryDirectory() as scratch:
            outputs = [self._ask(n) if self._tags else self._score(n, Path(scratch)) for n in names]
            threshold = self._threshold(protocol, outputs[0])
            return {
                output.name: self._judge(protocol, output, threshold).metrics | self._loss(output)
                for output in outputs
            }

    def finish(self, folder: Path) -> None:
        """Store the scores in `folder`, and fill `evaluations` and `statistics`."""
        unseen = self._zero_shot_split()
        with tempfile.TemporaryDirectory() as scratch:
            with self._meter.stage("score"):
                outputs = [self._score(name, folder) for name in self._held]
                outputs += [self._score("test", Path(scratch), unseen)] if unseen else []
                outputs = [self._with_first_stage(output, Path(scratch)) for output in outputs]
            self._record("open", outputs)
            if self._tags:
                with self._meter.stage("tag"):
                    outputs = [self._ask(name) for name in self._held]
                    outputs += [self._ask("test", unseen)] if unseen else []
            if self._data.labels.lists:
                self._record("gold-subdomains", outputs)

    def _zero_shot_split(self) -> Split | None:
        if not (self._measures.zero_shot and "test" in self._held):
            return None
        test, unseen = self._data.splits["test"], self._evaluator.frequency.groups["zero"]
        return test.take(np.flatnonzero(test.gold[:, unseen].sum(axis=1)))

    def _score(self, name: SplitName, folder: Path, zero_shot: Split | None = None) -> _Output:
        size = self._identity.sample[name]
        split = zero_shot or self._data.split(name, size)
        found = self._store(self._approach.score, split, folder / name)
        return _Output(name, ZERO_SHOT if zero_shot else size, split, found)

    def _store(self, score: Scorer, split: Split, folder: Path) -> ScoreStore:
        batches = score_in_batches(self._approach, split.documents, score)
        return ScoreStore.write(folder, split.ids, batches)

    def _with_first_stage(self, output: _Output, scratch: Path) -> _Output:
        if not isinstance(self._approach, TwoStages):
            return output
        folder = scratch / f"first-{output.name}-{output.sample}"
        alone = self._store(self._approach.score_first_stage, output.split, folder)
        return output._replace(first_stage=alone)

    def _ask(self, name: SplitName, zero_shot: Split | None = None) -> _Output:
        size = self._measures.lists_on or self._identity.sample[name]
        split = zero_shot or self._data.split(name, size)
        answers = self._answers(gold_pairs(split, self._data.labels))
        return _Output(name, ZERO_SHOT if zero_shot else size, split, answers)

    def _answers(self, pairs: list[GoldPair]) -> Answers:
        assert isinstance(self._approach, Tagger)
        answers = []
        for start in range(0, len(pairs), _QUESTIONS_AT_ONCE):
            asked = pairs[start : start + _QUESTIONS_AT_ONCE]
            tagged = self._approach.tag([pair.question for pair in asked])
            if len(tagged) != len(asked):
                raise HarnessError(f"The tagger answered {len(tagged)} of {len(asked)} questions.")
            answers += list(zip(asked, tagged, strict=True))
        for pair, found in answers:
            category_scores(pair.question.choices, found)  # Refuses a list with gaps.
        return answers

    def _threshold(self, protocol: ProtocolName, validation: _Output) -> float:
        if protocol in self._identity.fixed_thresholds:
            return self._identity.fixed_thresholds[protocol]
        if not isinstance(validation.found, ScoreStore):
            return self._evaluator.tag_threshold(validation.found)
        if protocol == "open":
            return self._evaluator.open_threshold(validation.found, validation.split)
        return self._evaluator.list_threshold(validation.found, validation.split)

    def _judge(
        self,
        protocol: ProtocolName,
        output: _Output,
        threshold: float,
        rows: list[int] | None = None,
    ) -> Verdict:
        evaluator = self._evaluator
        if not isinstance(output.found, ScoreStore):
            return evaluator.judge_tags(output.found, output.split, threshold, rows)
        judge = evaluator.judge_open if protocol == "open" else evaluator.judge_lists
        return judge(output.found, output.split, threshold, rows)

    def _loss(self, output: _Output) -> Metrics:
        if not isinstance(output.found, ScoreStore):
            losses = [token_losses(*answer) for answer in output.found]
            return {"loss": float(np.concatenate(losses).mean())} if losses else {}
        if self._approach.gives_probabilities:
            return {"loss": self._evaluator.cross_entropy(output.found, output.split)}
        return {}

    def _further_metrics(
        self, protocol: ProtocolName, output: _Output, threshold: float, rows: list[int] | None
    ) -> Metrics:
        found, evaluator = output.found, self._evaluator
        if protocol == "open" and output.first_stage:
            alone = evaluator.judge_open(output.first_stage, output.split, SELECT_NOTHING, rows)
            return {f"first-stage/{name}": alone.metrics[name] for name in _FIRST_STAGE_METRICS}
        unseen = threshold, self._data.labels, evaluator.frequency.groups["zero"]
        zero_shot = (protocol, output.sample) == ("gold-subdomains", ZERO_SHOT)
        if isinstance(found, ScoreStore):
            return zero_group_of_scores(found, output.split, *unseen) if zero_shot else {}
        if zero_shot:
            return zero_group_metrics(found, *unseen)
        if output.name == "validation" and self._measures.flips:
            with self._meter.stage("flips"):
                again = self._answers(reordered([pair for pair, _ in found]))
            return flip_metrics(found, again, threshold)
        return {}

    def _record(self, protocol: ProtocolName, outputs: Sequence[_Output]) -> None:
        with self._meter.stage("evaluate"):
            threshold = self._threshold(protocol, outputs[0])
            for output in outputs:
                verdict = self._add_evaluation(protocol, output, threshold, output.sample)
                if output.name == "validation" or output.sample == ZERO_SHOT:
                    continue
                ids = output.split.ids
                own_ids = output.sample != self._identity.sample["test"]
                self.statistics[f"{protocol}/ids" if own_ids else "ids"] = np.array(ids)
                self.statistics |= {f"{protocol}/{k}": v for k, v in verdict.per_document.items()}
                # So that a full run can stand beside the runs that can afford only the sample.
                if output.sample == "full" and len(common := sample_rows(ids, "z95")) < len(ids):
                    self._add_evaluation(protocol, output, threshold, "z95", common)

    def _add_evaluation(
        self,
        protocol: ProtocolName,
        output: _Output,
        threshold: float,
        sample: str | int,
        rows: list[int] | None = None,
    ) -> Verdict:
        verdict = self._judge(protocol, output, threshold, rows)
        ids = (output.split if rows is None else output.split.take(rows)).ids
        self.evaluations.append(
            Evaluation(
                split=output.name,
                sample=sample,
                protocol=protocol,
                documents=len(ids),
                documents_fingerprint=digest(ids),
                threshold=threshold,
                depths=verdict.depths,
                metrics=verdict.metrics | self._further_metrics(protocol, output, threshold, rows),
            )
        )
        return verdict
