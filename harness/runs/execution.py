"""Fit an approach and judge it: for a record, for a trial, or as another process's helper."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from harness.context import Context, Notes
from harness.data.names import SplitName
from harness.errors import HarnessError
from harness.files import write_json
from harness.locations import cache_folder
from harness.metrics.names import HEADLINE, Metrics
from harness.progress import log
from harness.runs import machine, processes
from harness.runs.checkpoint import Checkpoint
from harness.runs.judging import Judge
from harness.runs.model import save_model
from harness.runs.record import FORMAT_VERSION, MODEL, RECORD, SCORES, STATISTICS, Hardware, Record
from harness.runs.request import Job
from harness.runs.reuse import ReusedRun
from harness.text.words import forget_words


class _Fitting:
    """One approach, with all that the harness keeps about it while it is fitted."""

    def __init__(
        self,
        job: Job,
        results: Path,
        held: tuple[SplitName, ...],
        *,
        checkpoint: Path | None = None,
        force: bool = False,
        on_validation: Callable[[int, Metrics], None] | None = None,
    ) -> None:
        machine.keep_freed_memory()
        self.job, self.meter, self.notes = job, machine.Meter(), Notes()
        self.history: list[Metrics] = []
        self._on_validation = on_validation
        kept = Checkpoint(checkpoint, self.history, self.meter, self.notes) if checkpoint else None
        context = Context(
            job.data.labels,
            job.identity.seed,
            job.plan.device,
            cache_folder(),
            job.plan.backbone,
            self._end_epoch if held else None,
            partial(ReusedRun.open, results=results, user=job.identity),
            refresh=force,
            notes=self.notes,
            checkpoint=kept,
        )
        self.approach = job.plan.approach_type(job.plan.config, context)
        self.judge = Judge(self.approach, job.data, job.identity, self.meter, held)
        self.train = job.data.split("train", job.identity.sample["train"])

    def fit(self) -> None:
        if self.approach.reads_training_split and not self.train.gold.nnz:
            raise HarnessError("No training document has a label.")
        validation = self.job.data.split("validation", self.job.identity.sample["validation"])
        with self.meter.stage("fit"):
            self.approach.fit(self.train, validation)

    def _end_epoch(self, losses: Mapping[str, float], validate: bool) -> Metrics:
        with self.meter.stage("epoch_figures"):
            figures = self.judge.after_epoch() if validate else {}
        entry: Metrics = {"epoch": len(self.history) + 1, **losses}
        entry |= {f"{s}/{k}": value for s, found in figures.items() for k, value in found.items()}
        self.history.append(entry)
        shown = [*losses, *(f"validation/{k}" for k in ("loss", "strict/F1", *HEADLINE.values()))]
        line = ", ".join(f"{key} {entry[key]:.4f}" for key in shown if entry.get(key) is not None)
        log.info("Epoch %d: %s", len(self.history), line)
        if self._on_validation and validate:
            self._on_validation(len(self.history), figures["validation"])
        return figures.get("validation", {})


def assist(job: Job, results: Path, checkpoint: Path, force: bool) -> None:
    """Take a share of another process's training batches."""
    if job.plan.backbone:
        _Fitting(job, results, (), checkpoint=checkpoint, force=force).fit()


def try_out(job: Job, results: Path, on_validation: Callable[[int, Metrics], None]) -> Metrics:
    """The validation figures. Nothing is kept, and the test split is never looked at."""
    fitting = _Fitting(job, results, ("validation",), on_validation=on_validation)
    fitting.fit()
    with tempfile.TemporaryDirectory() as scratch:
        fitting.judge.finish(Path(scratch))
    return {k: value for found in fitting.judge.evaluations for k, value in found.metrics.items()}


def carry_out(job: Job, draft: Path, checkpoint: Path, force: bool) -> Record:
    """Fill `draft` with a whole run."""
    forget_words()  # An earlier run in this process must not make this one look faster.
    commit, data = machine.source_commit(), job.data
    sizes = [len(data.split(split, size)) for split, size in job.identity.sample.items()]
    log.info(
        "Running %s on %d / %d / %d documents and %d labels.", job.name, *sizes, len(data.labels)
    )
    fitting = _Fitting(
        job, draft.parent, ("validation", "test"), checkpoint=checkpoint, force=force
    )
    meter, judge = fitting.meter, fitting.judge
    with meter.watching_memory():
        fitting.fit()
        judge.finish(draft / SCORES)
        with meter.stage("save"):
            thresholds = {found.protocol: found.threshold for found in judge.evaluations}
            save_model(draft / MODEL, fitting.approach, job.identity, thresholds)
            np.savez_compressed(draft / STATISTICS, allow_pickle=False, **judge.statistics)
    record = _record(fitting, commit)
    content = {"format_version": FORMAT_VERSION, "run": job.name} | record.model_dump(mode="json")
    write_json(draft / RECORD, content, indent=1)
    return record


def _record(fitting: _Fitting, commit: str | None) -> Record:
    job, notes, stages = fitting.job, fitting.notes, dict(fitting.meter.stages)
    plan, data = job.plan, job.data
    reused = [found.record for found in notes.reused_runs.values()]
    if earlier_seconds := sum(notes.cached_seconds.values()):
        stages["cached_states"] = earlier_seconds
    if reused:
        stages["reused_runs"] = sum(found.seconds for found in reused)
    # Samples nest, so the largest one holds every document that any part saw.
    own = len(fitting.train) * fitting.approach.reads_training_split
    return Record(
        **job.identity.model_dump(),
        format_version=FORMAT_VERSION,
        run=job.name,
        recipe=plan.recipe,
        overrides=plan.overrides,
        backbone=plan.backbone.name if plan.backbone else None,
        dataset=data.name,
        synthetic=data.synthetic,
        train_documents=max([own, *(found.train_documents for found in reused)]),
        split_sizes={split: len(documents) for split, documents in data.splits.items()},
        evaluations=fitting.judge.evaluations,
        history=fitting.history,
        approach_metrics=notes.metrics,
        seconds=round(sum(stages.values()), 2),
        stage_seconds={stage: round(seconds, 2) for stage, seconds in stages.items()},
        warm_cache=notes.warm_cache or any(found.warm_cache for found in reused),
        peak_memory_bytes=fitting.meter.peak_bytes,
        hardware=Hardware(**machine.hardware(plan.device), processes=processes.count()),
        packages=machine.package_versions(),
        commit=commit,
        finished=datetime.now(UTC).isoformat(timespec="milliseconds"),
    )
