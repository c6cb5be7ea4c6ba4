"""Apply another rule to a run's stored scores, and keep the result as a run of its own."""

from __future__ import annotations

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from harness.core.errors import HarnessError
from harness.data.names import SplitName
from harness.evaluation.calibration import DEPTH, fit_calibrator
from harness.evaluation.decisions import Decider
from harness.evaluation.evaluations import EvaluationLog
from harness.evaluation.outputs import ScoredSplit
from harness.evaluation.protocols import OpenProtocol
from harness.evaluation.rules import LabelWeights, Policy, Rule, Tradeoffs
from harness.evaluation.score_store import ScoreStore
from harness.metrics.names import ZERO_SHOT
from harness.metrics.registry import metric_named
from harness.metrics.whole_ranks import WholeRanks
from harness.runs.copies import copies_in_test
from harness.runs.provenance import source_commit
from harness.runs.selection import familiarity_of
from harness.runs.stored_run import StoredRun
from harness.store.folders import MODEL, SCORES, STATISTICS, Run, finish_draft
from harness.store.models import read_description, revise_model
from harness.store.publishing import drafting, link_into, publish
from harness.store.records import Record, RunRecord
from harness.store.statistics import write_statistics
from harness.system.files import digest, remove
from harness.system.progress import log


def run_with_rule(stored: StoredRun, rule: Rule) -> Run:
    """The run itself, if that rule is already its own."""
    record, frequency = stored.record, stored.data.frequency
    if record.rule:
        raise HarnessError(
            f"{record.run} has a rule already. Rescore its run, {record.rule_applied_to}."
        )
    if not stored.has_threshold:
        raise HarnessError(
            f"A rule needs validation scores. Import {record.run} again with --validation and "
            "--force."
        )
    if rule.name == "threshold" and not record.is_uncalibrated:
        return stored.run
    own, validation = _own_policy(stored), stored.scored("validation")
    assert own.decider.calibrator
    tradeoffs = Tradeoffs.fit(validation, own.decider.calibrator, frequency.counts)
    weights = LabelWeights(frequency.counts, frequency.inverse_propensity)
    policy = tradeoffs.policy(rule := tradeoffs.settled(rule), own, weights)
    if rule.precision:
        log.info("%s", tradeoffs.point_for(rule.precision))
    with drafting(stored.run.folder.parent) as draft:
        _link_files(stored.run, draft)
        outputs = {split: _output(stored, split, policy, draft) for split in stored.stores}
        evaluated = stored.evaluate(outputs, policy.threshold, tuple(stored.cutoffs))
        _drop_unknown_depths(evaluated, outputs, stored)
        write_statistics(draft / STATISTICS, evaluated.statistics)
        if not record.imported:
            saved = read_description(draft / MODEL)
            changes = {
                "decider": own.decider,
                "thresholds": saved.thresholds | {OpenProtocol.name: own.threshold},
                "tradeoffs": tradeoffs,
                "familiarity": saved.familiarity
                or familiarity_of(
                    own.decider, stored.data, record.sample, stored.run.folder / SCORES
                ),
                "rule": rule,
                "selection_limits": None
                if own.decider.on_probabilities
                else saved.selection_limits,
                "labels_unread": saved.labels_unread,
            }
            revise_model(draft / MODEL, changes, weights)
        made = finish_draft(draft, _record(stored, rule, policy.decider, evaluated))
        publish(draft, folder := stored.run.folder.with_name(made.run))
    return Run(folder, made)


def _own_policy(stored: StoredRun) -> Policy:
    """The run's calibrator and threshold. An earlier run gets those that it would have today."""
    record, data, threshold = stored.record, stored.data, stored.evaluations[0].threshold
    if not record.is_uncalibrated:
        return Policy(record.decider, threshold)
    validation = stored.scored("validation")
    calibrator = fit_calibrator(validation.with_gold(), validation.split.gold)
    if isinstance(record, RunRecord) and OpenProtocol.name in record.fixed_thresholds:
        return Policy(Decider(calibrator=calibrator), threshold)
    decider = Decider(calibrator=calibrator, on_probabilities=True)
    protocol = OpenProtocol(data.labels, data.frequency, dataset_headline=record.headline)
    return Policy(decider, protocol.best_threshold(replace(validation, decider=decider)))


def _link_files(run: Run, draft: Path) -> None:
    """Scores and model take no further space. What the user keeps in the folder is not copied."""
    for part in (SCORES, MODEL):
        if (run.folder / part).is_dir():
            link_into(draft / part, run.folder / part)


def _output(stored: StoredRun, split: SplitName, policy: Policy, draft: Path) -> ScoredSplit:
    output = replace(stored.scored(split), decider=policy.decider)
    if policy.weighting:
        remove(folder := draft / SCORES / split)
        reranked = map(policy.reranked, output.batches)
        output = replace(output, batches=ScoreStore.write(folder, output.split.ids, reranked))
    if stored.depth is None:
        return output
    return replace(output, whole_ranks=_whole_ranks(stored, split, output))


def _whole_ranks(stored: StoredRun, split: SplitName, output: ScoredSplit) -> WholeRanks | None:
    """A rule moves no label below DEPTH, so those keep the ranks that the run measured."""
    evaluation = next(own for own in stored.evaluations if own.split == split)
    measured = stored.run.statistics().get(f"{evaluation.statistics_prefix}whole_ranks")
    if measured is None:
        return None
    now = WholeRanks.joined([WholeRanks.of(scores, gold) for scores, gold in output.with_gold()])
    return now._replace(ranks=np.where(now.ranks < DEPTH, now.ranks, measured))


def _drop_unknown_depths(
    evaluated: EvaluationLog, outputs: dict[SplitName, ScoredSplit], stored: StoredRun
) -> None:
    """Pruned scores say neither how long a ranking was, nor where a gold label lay far down."""
    if stored.depth is None:
        return
    lengths = {(own.split, own.sample): own.cut_at for own in stored.evaluations}
    for place, evaluation in enumerate(evaluated.evaluations):
        metrics, cut_at = evaluation.metrics, lengths.get((evaluation.split, evaluation.sample))
        if outputs[evaluation.split].whole_ranks is None or evaluation.sample == ZERO_SHOT:
            metrics |= {name: None for name in metrics if metric_named(name).reads_whole_ranking}
        evaluated.evaluations[place] = evaluation.model_copy(update={"cut_at": cut_at})


def _record(stored: StoredRun, rule: Rule, decider: Decider, evaluated: EvaluationLog) -> Record:
    record = stored.record
    # An earlier run may have evaluated other documents too, whose scores it did not store.
    documents = {own.documents_fingerprint for own in stored.evaluations}
    evaluations = [own for own in evaluated.evaluations if own.documents_fingerprint in documents]
    own_hash = digest([record.hash, rule.model_dump()])[:10]
    changes = {
        "run": f"{record.run.removesuffix(record.hash)}{rule.name}-{own_hash}",
        "track": "free",
        "rule": rule,
        "rule_applied_to": record.hash,
        "decider": decider,
        "evaluations": evaluations,
        "copies_in_test": copies_in_test(stored.data, record.sample["test"], evaluated.statistics),
        "rescored": [],
        "commit": source_commit(),
        "finished": datetime.now(UTC).isoformat(timespec="milliseconds"),
    }
    return record.model_copy(update=changes)
