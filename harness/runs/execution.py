"""Fit and evaluate an approach: for a record, for a trial, or as a worker of another process."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from harness.core.documents import fields_with_text, protected
from harness.core.errors import HarnessError
from harness.data.checks.misleading import require_labels, warn_of_unread_text
from harness.data.names import SplitName
from harness.evaluation.evaluator import Evaluator, validation_metrics
from harness.evaluation.protocols import PROTOCOLS
from harness.metrics.names import Metrics
from harness.plugins.checkpoint import Checkpoint
from harness.plugins.context import Context
from harness.plugins.notes import Notes
from harness.plugins.registry import is_given_class
from harness.runs.gold import TestGold
from harness.runs.provenance import package_versions, source_commit
from harness.runs.record import (
    FORMAT_VERSION,
    MODEL,
    SCORES,
    STATISTICS,
    Hardware,
    Record,
    data_fields,
    write_record,
)
from harness.runs.request import Job
from harness.runs.reuse import ReusedRun
from harness.runs.saved_models import save_model
from harness.system import hardware, processes
from harness.system.locations import cache_folder
from harness.system.meter import Meter
from harness.system.progress import log
from harness.text.corpus_words import clear_word_cache


class _Training:
    """One approach, with all that the harness keeps about it while it is fitted."""

    def __init__(
        self,
        job: Job,
        results: Path,
        evaluated: tuple[SplitName, ...],
        *,
        checkpoint: Path | None = None,
        force: bool = False,
        on_validation: Callable[[int, Metrics], None] | None = None,
    ) -> None:
        hardware.keep_freed_memory()
        self.job, self.meter, self.notes = job, Meter(), Notes()
        self.history: list[Metrics] = []
        self._on_validation = on_validation
        kept = Checkpoint(checkpoint, self.history, self.meter, self.notes) if checkpoint else None
        context = Context(
            job.data.labels,
            job.identity.seed,
            job.plan.device,
            cache_folder(),
            job.plan.backbone,
            self._end_epoch if evaluated else None,
            partial(
                ReusedRun.open, results=results, user=job.identity, train=job.data.splits["train"]
            ),
            refresh=force,
            notes=self.notes,
            checkpoint=kept,
            validate_nested=validation_metrics,
            approach_version=job.plan.version,
        )
        self.approach = job.plan.approach_type(job.plan.config, context)
        self.evaluator = Evaluator(
            self.approach,
            job.data.splits,
            job.evaluation_settings,
            self.meter,
            evaluated,
            job.data.frequency,
        )
        self.train = job.data.split("train", job.identity.sample["train"])

    def fit(self) -> None:
        if self.job.plan.needs_training_labels and not self.train.gold.nnz:
            raise HarnessError("No training document has a label.")
        validation = self.job.data.split("validation", self.job.identity.sample["validation"])
        company = nullcontext() if self.job.plan.shares_training else processes.alone()
        with self.meter.stage("fit"), company:
            self.approach.fit(protected(self.train), protected(validation))

    def _end_epoch(self, losses: Mapping[str, float], validate: bool) -> Metrics:
        with self.meter.stage("epoch_figures"):
            by_split = self.evaluator.after_epoch() if validate else {}
        entry: Metrics = {"epoch": len(self.history) + 1, **losses}
        for split, metrics in by_split.items():
            entry |= {f"{split}/{name}": value for name, value in metrics.items()}
        self.history.append(entry)
        headlines = dict.fromkeys(
            [self.job.data.headline, *(p.headline for p in PROTOCOLS.values())]
        )
        shown = [*losses, *(f"validation/{name}" for name in ("loss", "strict/F1", *headlines))]
        line = ", ".join(f"{key} {entry[key]:.4f}" for key in shown if entry.get(key) is not None)
        log.info("Epoch %d: %s", len(self.history), line)
        if self._on_validation and validate:
            self._on_validation(len(self.history), by_split["validation"])
        return by_split.get("validation", {})


def train_as_worker(job: Job, results: Path, checkpoint: Path, force: bool) -> None:
    """Take a share of another process's training batches."""
    if job.plan.shares_training:
        _Training(job, results, (), checkpoint=checkpoint, force=force).fit()


def validate_settings(
    job: Job, results: Path, on_validation: Callable[[int, Metrics], None]
) -> Metrics:
    """The validation metrics. Nothing is kept, and the test split is never looked at."""
    require_labels(job.data, "validation", job.identity.sample["validation"])
    training = _Training(job, results, ("validation",), on_validation=on_validation)
    training.fit()
    with tempfile.TemporaryDirectory() as scratch:
        training.evaluator.finish(Path(scratch))
    # Each protocol's own evaluation comes first, and wins here as it does in a record.
    evaluations = reversed(training.evaluator.evaluations)
    return {name: value for result in evaluations for name, value in result.metrics.items()}


def execute_run(job: Job, draft: Path, checkpoint: Path, force: bool) -> Record:
    """Fill `draft` with a whole run."""
    clear_word_cache()  # An earlier run in this process must not make this one look faster.
    commit, data = source_commit(), job.data
    sizes = [len(data.split(split, size)) for split, size in job.identity.sample.items()]
    log.info(
        "Running %s on %d / %d / %d documents and %d labels.", job.name, *sizes, len(data.labels)
    )
    training = _Training(
        job, draft.parent, ("validation", "test"), checkpoint=checkpoint, force=force
    )
    meter, evaluator = training.meter, training.evaluator
    with meter.watching_memory():
        training.fit()
        warn_of_unread_text(data, job.plan.approach, training.approach.fields_read())
        evaluator.finish(draft / SCORES)
        with meter.stage("save"):
            thresholds = {r.protocol: r.threshold for r in reversed(evaluator.evaluations)}
            fields = fields_with_text(
                data.splits["train"].documents or data.splits["test"].documents
            )
            save_model(draft / MODEL, training.approach, job.identity, thresholds, fields)
            TestGold.of(data, data.split("test", job.identity.sample["test"])).save(draft / SCORES)
            np.savez_compressed(draft / STATISTICS, allow_pickle=False, **evaluator.statistics)
    record = _record(training, commit, _bytes_in(draft / MODEL))
    write_record(draft, record)
    return record


def _bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _prediction_speed(training: _Training) -> float | None:
    """Test documents a second. A blend's members score each document too."""
    notes = training.notes
    if any(notes.cached_seconds.values()) or training.job.identity.test_each_epoch:
        return None
    speeds = [run.record.test_documents_per_second for run in notes.reused_runs.values()]
    speeds.append(training.evaluator.test_documents_per_second)
    return float(f"{1 / sum(1 / speed for speed in speeds):.4g}") if all(speeds) else None


def _record(training: _Training, commit: str | None, model_bytes: int) -> Record:
    job, notes, stages = training.job, training.notes, dict(training.meter.stages)
    plan, data = job.plan, job.data
    reused = [run.record for run in notes.reused_runs.values()]
    if earlier_seconds := sum(notes.cached_seconds.values()):
        stages["cached_states"] = earlier_seconds
    if reused:
        stages["reused_runs"] = sum(other.seconds or 0 for other in reused)
    # Samples nest, so the largest one holds every document that any part saw.
    is_read = plan.approach_type.reads_training_split
    own = len(training.train) * (is_read and not plan.approach_type.trains_nothing(plan.config))
    return Record(
        **job.identity.model_dump(),
        **data_fields(data),
        format_version=FORMAT_VERSION,
        run=job.name,
        recipe=plan.recipe,
        overrides=plan.overrides,
        backbone=plan.backbone.name if plan.backbone else None,
        train_documents=max([own, *(other.train_documents or 0 for other in reused)]),
        evaluations=training.evaluator.evaluations,
        history=training.history,
        approach_metrics=notes.metrics,
        seconds=round(sum(stages.values()), 2),
        stage_seconds={stage: round(seconds, 2) for stage, seconds in stages.items()},
        warm_cache=notes.warm_cache or any(other.warm_cache for other in reused),
        peak_memory_bytes=training.meter.peak_bytes,
        hardware=Hardware(**hardware.describe(plan.device), processes=processes.count()),
        packages=package_versions(),
        commit=commit,
        approach_in_memory=is_given_class(plan.approach),
        test_documents_per_second=_prediction_speed(training),
        model_bytes=model_bytes,
        finished=datetime.now(UTC).isoformat(timespec="milliseconds"),
    )
