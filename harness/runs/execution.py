"""Fit and evaluate an approach: for a record, for a trial, or as a worker of another process."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from harness.core.documents import protected, require_text
from harness.core.errors import HarnessError
from harness.data.checks.misleading import require_label_names, require_labels, require_seen_labels
from harness.data.names import SplitName
from harness.evaluation.evaluator import Evaluator, validation_metrics
from harness.evaluation.protocols import PROTOCOLS
from harness.evaluation.rules import LabelWeights
from harness.evaluation.score_store import ScoreStore
from harness.evaluation.selection_limits import SelectionLimits, are_unread
from harness.metrics.names import Metrics
from harness.plugins.approach import Approach
from harness.plugins.checkpoint import Checkpoint
from harness.plugins.context import Context
from harness.plugins.notes import Notes
from harness.plugins.protocols import fields_read
from harness.plugins.registry import is_given_class
from harness.plugins.separate.process import ending_processes
from harness.runs.adapters.marks import NO_MODEL
from harness.runs.copies import copies_in_test
from harness.runs.plan import Plan
from harness.runs.provenance import package_versions, source_commit
from harness.runs.refitting import for_choices_only, refitted
from harness.runs.reuse import ReusedRun
from harness.runs.selection import familiarity_of
from harness.store.folders import MODEL, SCORES, STATISTICS
from harness.store.gold import TestGold
from harness.store.models import ModelDescription, write_model
from harness.store.records import Hardware, RunRecord, data_fields
from harness.store.statistics import write_statistics
from harness.system import hardware, processes
from harness.system.locations import work_cache_folder
from harness.system.meter import Meter
from harness.system.progress import log
from harness.text.corpus_words import clear_word_cache


class _Training:
    """One approach, with all that the harness keeps about it while it is fitted."""

    def __init__(
        self,
        plan: Plan,
        evaluated: tuple[SplitName, ...],
        *,
        checkpoint: Path | None = None,
        force: bool = False,
        on_validation: Callable[[int, Metrics], None] | None = None,
    ) -> None:
        hardware.keep_freed_memory()
        self.environments = plan.install_environments()  # Before any clock starts.
        self.plan, self.meter, self.notes = plan, Meter(), Notes()
        self.started = datetime.now(UTC).isoformat(timespec="milliseconds")
        self.history: list[Metrics] = []
        self._on_validation = on_validation
        kept = Checkpoint(checkpoint, self.history, self.meter, self.notes) if checkpoint else None
        context = Context(
            plan.data.labels,
            plan.identity.seed,
            plan.device,
            work_cache_folder(),
            plan.backbone,
            self._end_epoch if evaluated else None,
            partial(
                ReusedRun.open,
                results=plan.results,
                members=plan.members,
                user=plan.identity,
                train=plan.data.splits["train"],
            ),
            refresh=force or not plan.code.is_known,
            notes=self.notes,
            checkpoint=kept,
            validate_nested=validation_metrics,
            approach_version=plan.code.version,
            headline=plan.data.headline,
            meter=self.meter,
            test_documents=len(plan.split("test")) if "test" in evaluated else 0,
            will_refit=plan.fits_twice and "test" in evaluated,
        )
        self.approach = plan.code.kind(plan.settings.config, context)
        self.evaluator = Evaluator(
            self.approach,
            plan.data.splits,
            plan.evaluation_settings,
            self.meter,
            evaluated,
            plan.data.frequency,
        )
        self.train = plan.split("train")

    def fit(self) -> None:
        if self.plan.learns_from == "labels" and not self.train.gold.nnz:
            raise HarnessError("No training document has a label.")
        validation = protected(self.plan.split("validation"))
        if self.plan.fits_twice:
            validation = for_choices_only(validation, self.approach, self.plan.approach)
        company = nullcontext() if self.plan.shares_training else processes.alone()
        with self.meter.stage("fit"), company:
            self.approach.fit(protected(self.train), validation)

    def refit(self) -> Approach[Any]:
        log.info("Fitting again, on train and validation together.")
        with self.meter.stage("refit"):
            self.approach = refitted(self.approach, self.plan, self.history)
        return self.approach

    def _end_epoch(self, losses: Mapping[str, float], validate: bool) -> Metrics:
        with self.meter.stage("epoch_figures"):
            by_split = self.evaluator.after_epoch() if validate else {}
        entry: Metrics = {"epoch": len(self.history) + 1, **losses}
        for split, metrics in by_split.items():
            entry |= {f"{split}/{name}": value for name, value in metrics.items()}
        self.history.append(entry)
        headlines = dict.fromkeys(
            [self.plan.data.headline, *(p.headline for p in PROTOCOLS.values())]
        )
        shown = [*losses, *(f"validation/{name}" for name in ("loss", "strict/F1", *headlines))]
        line = ", ".join(f"{key} {entry[key]:.4f}" for key in shown if entry.get(key) is not None)
        log.info("Epoch %d: %s", len(self.history), line)
        if self._on_validation and validate:
            self._on_validation(len(self.history), by_split["validation"])
        return by_split.get("validation", {})


def require_learnable_labels(plan: Plan, split: SplitName) -> None:
    """Refuse a run in which the approach has no way to know the labels of this `split`."""
    reads_names, learns = plan.code.kind.info.reads_label_names, plan.learns_from == "labels"
    if learns and not reads_names:
        require_seen_labels(plan.data, split, plan.approach)
    elif reads_names and not learns:
        require_label_names(plan.data, plan.approach)


@ending_processes()
def train_as_worker(plan: Plan, checkpoint: Path, force: bool) -> None:
    """Take a share of another process's training batches."""
    if plan.shares_training:
        _Training(plan, (), checkpoint=checkpoint, force=force).fit()


@ending_processes()
def validate_settings(plan: Plan, on_validation: Callable[[int, Metrics], None]) -> Metrics:
    """The validation metrics. Nothing is kept, and the test split is never looked at."""
    require_labels(plan.data, "validation", plan.identity.sample["validation"])
    require_learnable_labels(plan, "validation")
    training = _Training(plan, ("validation",), on_validation=on_validation)
    training.fit()
    with tempfile.TemporaryDirectory() as scratch:
        training.evaluator.finish(Path(scratch))
    # Each protocol's own evaluation comes first, and wins here as it does in a record.
    evaluations = reversed(training.evaluator.evaluations)
    return {name: value for result in evaluations for name, value in result.metrics.items()}


@ending_processes()
def execute_run(plan: Plan, name: str, draft: Path, checkpoint: Path, force: bool) -> RunRecord:
    """Fill `draft` with a run's scores, statistics and model, and give its record."""
    clear_word_cache()  # An earlier run in this process must not make this one look faster.
    commit, data = source_commit(), plan.data
    sizes = [len(data.split(split, size)) for split, size in plan.identity.sample.items()]
    log.info("Running %s on %d / %d / %d documents and %d labels.", name, *sizes, len(data.labels))
    training = _Training(plan, ("validation", "test"), checkpoint=checkpoint, force=force)
    meter, evaluator = training.meter, training.evaluator
    with meter.watching_memory():
        training.fit()
        # Which fields to read is the user's or the plugin's choice, if they hold any text at all.
        if data.has_text and (fields := fields_read(training.approach)):
            require_text(data.splits["test"].documents, fields)
        evaluator.finish(draft / SCORES, training.refit if plan.fits_twice else None)
        with meter.stage("save"):
            thresholds = {r.protocol: r.threshold for r in reversed(evaluator.evaluations)}
            description = ModelDescription(
                **plan.identity.model_dump(include=set(ModelDescription.model_fields)),
                backbone=plan.backbone.source if plan.backbone else None,
                thresholds=thresholds,
                decider=evaluator.decider,
                tradeoffs=evaluator.tradeoffs,
                familiarity=familiarity_of(
                    evaluator.decider,
                    data,
                    plan.identity.sample,
                    draft / SCORES,
                    fields_read(training.approach),
                ),
                selection_limits=_selection_limits(training, draft / SCORES, thresholds["open"]),
                labels_unread=_labels_unread(training),
                corpus_fields=tuple(data.fields),
            )
            weights = LabelWeights(data.frequency.counts, data.frequency.inverse_propensity)
            write_model(draft / MODEL, description, data.labels, training.approach.save, weights)
            TestGold.of(data, plan.split("test")).save(draft / SCORES)
            write_statistics(draft / STATISTICS, evaluator.statistics)
    return _record(training, name, commit, _model_bytes(draft / MODEL))


def _selection_limits(
    training: _Training, scores: Path, threshold: float
) -> SelectionLimits | None:
    """For a threshold that the recipe fixes. One on probabilities has `Familiarity` instead."""
    if training.evaluator.decider.on_probabilities:
        return None
    validation = training.plan.split("validation"), ScoreStore(scores / "validation")
    test = training.plan.split("test"), ScoreStore(scores / "test")
    fields = None if training.notes.reused_runs else fields_read(training.approach)
    return SelectionLimits.of(validation, test, threshold, fields)


def _labels_unread(training: _Training) -> bool:
    """Whether the test split may have documents with nothing to read, which then got labels."""
    if training.notes.reused_runs:  # What a blend reads shows only when its members are loaded.
        return True
    test = training.plan.split("test")
    return bool(are_unread(test.documents, fields_read(training.approach) or ["all"]).any())


def _model_bytes(folder: Path) -> int | None:
    if any(folder.rglob(NO_MODEL)):
        return None
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _prediction_speed(training: _Training) -> float | None:
    """Test documents a second. A blend's members score each document too."""
    notes = training.notes
    if any(notes.cached_seconds.values()) or training.plan.identity.test_each_epoch:
        return None
    speeds = [run.record.test_documents_per_second for run in notes.reused_runs.values()]
    speeds.append(training.evaluator.test_documents_per_second)
    return float(f"{1 / sum(1 / speed for speed in speeds):.4g}") if all(speeds) else None


def _record(
    training: _Training, name: str, commit: str | None, model_bytes: int | None
) -> RunRecord:
    plan, notes, stages = training.plan, training.notes, dict(training.meter.stages)
    reused = [run.record for run in notes.reused_runs.values()]
    if earlier_seconds := sum(notes.cached_seconds.values()):
        stages["cached_states"] = earlier_seconds
    if reused:
        stages["reused_runs"] = sum(other.seconds for other in reused)
    # Samples nest, so the largest one holds every document that any part saw.
    own = 0 if plan.learns_from == "nothing" else len(training.train)
    own += len(plan.split("validation")) if plan.fits_twice else 0
    named = {member.record.run for member in plan.members}
    return RunRecord(
        **plan.identity.model_dump(),
        **data_fields(plan.data),
        **plan.origin._asdict(),
        run=name,
        track=plan.track,
        recipe=plan.recipe,
        overrides=plan.settings.overrides,
        backbone=plan.backbone_name,
        train_documents=max([own, *(other.train_documents for other in reused)]),
        evaluations=training.evaluator.evaluations,
        decider=training.evaluator.decider,
        copies_in_test=copies_in_test(
            plan.data, plan.identity.sample["test"], training.evaluator.statistics
        ),
        history=training.history,
        approach_metrics=notes.metrics,
        choices=notes.choices,
        started=training.started,
        seconds=round(sum(stages.values()), 2),
        stage_seconds={stage: round(seconds, 2) for stage, seconds in stages.items()},
        warm_cache=notes.warm_cache or any(other.warm_cache for other in reused),
        peak_memory_bytes=training.meter.peak_bytes,
        hardware=Hardware(**hardware.describe(plan.device), processes=processes.count()),
        packages=package_versions(),
        environments=training.environments,
        commit=commit,
        approach_in_memory=is_given_class(plan.approach),
        identity_is_complete=plan.code.is_known and named >= notes.reused_runs.keys(),
        test_documents_per_second=_prediction_speed(training),
        model_bytes=model_bytes,
        finished=datetime.now(UTC).isoformat(timespec="milliseconds"),
    )
