"""One run, from its plan to its folder."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from harness.context import Context, Notes
from harness.data.dataset import Dataset, load_dataset
from harness.errors import HarnessError
from harness.files import remove, write_json
from harness.locations import cache_folder
from harness.metrics.names import HEADLINE, Metrics
from harness.progress import log
from harness.runs import machine
from harness.runs.checkpoint import Checkpoint
from harness.runs.judging import Judge
from harness.runs.model import save_model
from harness.runs.plan import Plan, make_plan
from harness.runs.record import (
    FORMAT_VERSION,
    MODEL,
    RECORD,
    SCORES,
    STATISTICS,
    Hardware,
    Identity,
    Record,
    Run,
)
from harness.runs.reuse import ReusedRun
from harness.runs.tracking import mirror_to_mlflow
from harness.text.words import forget_words


def run(
    approach: str,
    *,
    backbone: str | Path | None = None,
    dataset: str | Path | Dataset = "eurlex57k",
    task: str = "concepts",
    recipe: str | None = None,
    config: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    sample: str | int | None = None,
    seed: int = 0,
    device: str = "auto",
    results: str | Path = "results",
    force: bool = False,
    mlflow: bool = True,
) -> Run:
    """Train and score an approach, as `harness run` does. A complete run is not repeated."""
    if not 0 <= seed < 2**31:
        raise HarnessError(f"The seed must be from 0 to {2**31 - 1}, not {seed}.")
    plan = make_plan(
        approach,
        recipe=recipe,
        config_file=Path(config) if config else None,
        overrides=overrides,
        backbone=str(backbone) if backbone else None,
        sample=sample,
        device=device,
    )
    data = dataset if isinstance(dataset, Dataset) else load_dataset(dataset, task)
    if data.synthetic:
        log.info("The %s data is synthetic: its figures say nothing about real text.", data.name)
    identity = _identity(plan, data, seed)
    folder = Path(results) / _run_name(plan, data, identity)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        earlier = _earlier_run(folder)
        if earlier and earlier.complete and not force:
            log.info("%s is already done. --force runs it again.", folder.name)
            finished = earlier
        else:
            draft = folder.with_name(f".partial-{folder.name}")
            remove(draft)
            if force:
                remove(_checkpoint_folder(draft))
            try:
                finished = Run(folder, _carry_out(plan, data, identity, folder.name, draft, force))
                if earlier:
                    log.warning("%s", _comparison(earlier, finished))
                _publish(draft, folder)
                remove(_checkpoint_folder(draft))
            finally:
                remove(draft)
        if mlflow:
            mirror_to_mlflow(finished)
    return finished


def _identity(plan: Plan, data: Dataset, seed: int) -> Identity:
    fixed = {name: value for name, value in plan.settings.thresholds.items() if value is not None}
    sizes = plan.settings.sample.model_dump()
    return Identity(
        approach=plan.approach,
        approach_version=plan.approach_type.version,
        config=plan.config.model_dump(mode="json"),
        backbone_revision=plan.backbone.revision if plan.backbone else None,
        data_fingerprint=data.fingerprint,
        thesaurus_fingerprint=data.thesaurus_fingerprint,
        task=data.task,
        sample={
            name: "full" if isinstance(sizes[name], int) and sizes[name] >= len(s) else sizes[name]
            for name, s in data.splits.items()
        },
        fixed_thresholds=fixed,
        test_each_epoch=plan.settings.test_each_epoch,
        seed=seed,
        device_type=plan.device.partition(":")[0],
        measure=plan.settings.measure.model_dump(exclude_defaults=True),
    )


def _run_name(plan: Plan, data: Dataset, identity: Identity) -> str:
    backbone = plan.backbone.name if plan.backbone else ""
    parts = [plan.approach, backbone, plan.recipe, data.name, data.task, identity.hash]
    return "-".join(re.sub(r"[^A-Za-z0-9_-]", "_", part)[:40] for part in parts if part)


def _checkpoint_folder(draft: Path) -> Path:
    return draft.with_name(draft.name.replace(".partial-", ".checkpoint-", 1))


def _earlier_run(folder: Path) -> Run | None:
    if not (folder / RECORD).exists():
        return None
    try:
        return Run.open(folder)
    except HarnessError as error:
        raise HarnessError(f"{error} Move that folder away to make the run again.") from None


def _carry_out(
    plan: Plan, data: Dataset, identity: Identity, name: str, draft: Path, force: bool
) -> Record:
    machine.keep_freed_memory()
    forget_words()  # An earlier run in this process must not make this one look faster.
    meter, commit = machine.Meter(), machine.source_commit()
    sizes = identity.sample
    train, validation, test = (data.split(split, sizes[split]) for split in data.splits)
    if plan.approach_type.reads_training_split and not train.gold.nnz:
        raise HarnessError("No training document has a label.")
    log.info(
        "Running %s on %d / %d / %d documents and %d labels.",
        *(name, len(train), len(validation), len(test), len(data.labels)),
    )
    history: list[Metrics] = []
    notes = Notes()

    def on_epoch(losses: Mapping[str, float], validate: bool) -> Metrics:
        with meter.stage("epoch_figures"):
            figures = judge.after_epoch() if validate else {}
        entry: Metrics = {"epoch": len(history) + 1, **losses}
        entry |= {
            f"{s}/{key}": value for s, found in figures.items() for key, value in found.items()
        }
        history.append(entry)
        shown = [*losses, *(f"validation/{k}" for k in ("loss", "strict/F1", *HEADLINE.values()))]
        line = ", ".join(f"{key} {entry[key]:.4f}" for key in shown if entry.get(key) is not None)
        log.info("Epoch %d: %s", len(history), line)
        return figures.get("validation", {})

    context = Context(
        data.labels,
        identity.seed,
        plan.device,
        cache_folder(),
        plan.backbone,
        on_epoch,
        partial(ReusedRun.open, results=draft.parent, user=identity),
        refresh=force,
        notes=notes,
        checkpoint=Checkpoint(_checkpoint_folder(draft), history, meter, notes),
    )
    approach = plan.approach_type(plan.config, context)
    judge = Judge(approach, data, identity, meter)
    with meter.watching_memory():
        with meter.stage("fit"):
            approach.fit(train, validation)
        judge.finish(draft / SCORES)
        with meter.stage("save"):
            thresholds = {found.protocol: found.threshold for found in judge.evaluations}
            save_model(draft / MODEL, approach, identity, thresholds)
            np.savez_compressed(draft / STATISTICS, allow_pickle=False, **judge.statistics)
    reused = [found.record for found in notes.reused_runs.values()]
    if earlier_seconds := sum(notes.cached_seconds.values()):
        meter.stages["cached_states"] = earlier_seconds
    if reused:
        meter.stages["reused_runs"] = sum(found.seconds for found in reused)
    # Samples nest, so the largest one holds every document that any part saw.
    seen = [len(train) * approach.reads_training_split, *(r.train_documents for r in reused)]
    record = Record(
        **identity.model_dump(),
        format_version=FORMAT_VERSION,
        run=name,
        recipe=plan.recipe,
        overrides=plan.overrides,
        backbone=plan.backbone.name if plan.backbone else None,
        dataset=data.name,
        synthetic=data.synthetic,
        train_documents=max(seen),
        split_sizes={split: len(documents) for split, documents in data.splits.items()},
        evaluations=judge.evaluations,
        history=history,
        approach_metrics=notes.metrics,
        seconds=round(sum(meter.stages.values()), 2),
        stage_seconds={stage: round(seconds, 2) for stage, seconds in meter.stages.items()},
        warm_cache=notes.warm_cache or any(found.warm_cache for found in reused),
        peak_memory_bytes=meter.peak_bytes,
        hardware=Hardware(**machine.hardware(plan.device)),
        packages=machine.package_versions(),
        commit=commit,
        finished=datetime.now(UTC).isoformat(timespec="milliseconds"),
    )
    content = {"format_version": FORMAT_VERSION, "run": name} | record.model_dump(mode="json")
    write_json(draft / RECORD, content, indent=1)
    return record


def _comparison(earlier: Run, again: Run) -> str:
    changes = {
        name: (old, new)
        for name, new in again.metrics.items()
        if new is not None and (old := earlier.metrics.get(name)) is not None and new != old
    }
    if not changes:
        return "Replacing the earlier record of this run. Every test figure is the same."
    largest = max(changes, key=lambda name: abs(changes[name][0] - changes[name][1]))
    shown = [name for name in dict.fromkeys([*HEADLINE.values(), largest]) if name in changes]
    moves = ", ".join(f"{n} {100 * changes[n][0]:.3f} -> {100 * changes[n][1]:.3f}" for n in shown)
    return (
        f"Replacing the earlier record of this run. {len(changes)} test figures differ, "
        f"{largest} the most: {moves}."
    )


def _publish(draft: Path, folder: Path) -> None:
    """The folder always has one whole record, and counts as complete only when all is new."""
    if not folder.exists():
        draft.rename(folder)
        return
    for part in (MODEL, SCORES):
        if (folder / part).exists():
            (folder / part).rename(draft / f"old-{part}")
    for part in (SCORES, STATISTICS, RECORD, MODEL):
        (draft / part).replace(folder / part)
