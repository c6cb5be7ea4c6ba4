"""Add metrics to a finished run or import, from the scores that it stored."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from harness.core.errors import HarnessError
from harness.data.loading import DataSource
from harness.evaluation.evaluations import Evaluation, EvaluationLog
from harness.evaluation.protocols import OpenProtocol
from harness.evaluation.rules import Rule
from harness.metrics.metric import Metric
from harness.metrics.names import Metrics, checked_cutoffs
from harness.metrics.registry import (
    find_metric,
    is_built_in,
    metric_named,
    metric_packages,
    metrics_of,
)
from harness.runs.provenance import source_commit
from harness.runs.rule_runs import run_with_rule
from harness.runs.stored_run import StoredRun
from harness.store.folders import Run, revise
from harness.store.records import Rescoring, RunRecord
from harness.system.progress import log


def rescore(
    run: str | Path | Run,
    *,
    metrics: str | Iterable[str] | None = None,
    k: int | Iterable[int] | None = None,
    rule: str | None = None,
    per_document: int | None = None,
    precision: float | None = None,
    dataset: DataSource | None = None,
    results: str | Path = "results",
) -> Run:
    """Add metrics or cut-offs to a run from its stored scores, as `harness rescore` does.

    Nothing is trained, and no figure that the record has is changed. With neither `metrics` nor
    `k`, it adds every installed metric that the record lacks and the scores allow.

    With a `rule` or a `precision`, the run stays as it is, and a marked run of its own is made.

    Parameters
    ----------
    run : str, Path or Run
        A run or an import, or its folder, name or hash.
    metrics : str or list of str, optional
        Such as "MAP" or "R@50". "coverage@K" stands for each of `k`, or of the run's cut-offs.
    k : int or iterable of int, optional
        Further cut-offs: for the `metrics` that end in "@K", or else for every ranking metric.
    rule, per_document, precision : optional
        Select labels in another way, as in `Model.with_rule`.
    dataset : str, Path or Dataset, optional
        The run's data, if that is your own and no longer where the run found it.
    results : str or Path
        The folder of runs.

    Returns
    -------
    Run
        With the new record, whose `rescored` says what was added. Or the rule's run.

    Raises
    ------
    HarnessError
        If the run has no scores, stored too little for a metric that was asked for, or the data is
        not the run's. The run then stays as it is.
    """
    wanted_rule = Rule.of(rule, per_document, precision)
    found = Run.open(run.folder if isinstance(run, Run) else run, results)
    folder, record = found.folder.resolve(), found.record
    # The lock that a repeat of this run or import takes.
    lock = record.identity_digest if isinstance(record, RunRecord) else "import"
    with FileLock(folder.parent / f".{lock}.lock"):
        stored = StoredRun(Run.open(folder), dataset)
        if wanted_rule:
            ruled = run_with_rule(stored, wanted_rule)
            if metrics is None and k is None:
                return ruled
            stored = StoredRun(ruled, stored.data)
        wanted = _wanted(stored, metrics, () if k is None else checked_cutoffs(k))
        return _with_metrics(stored, wanted)


def _wanted(
    stored: StoredRun, metrics: str | Iterable[str] | None, k: Sequence[int]
) -> list[Metric]:
    """The metrics to add. One that the user asked for and cannot have is refused."""
    given = [metrics] if isinstance(metrics, str) else metrics or []
    names = [name.strip() for part in given for name in part.split(",") if name.strip()]
    cutoffs, own = k or stored.cutoffs, stored.record.metrics()
    named = [metric_named(name.replace("@K", f"@{n}")) for name in names for n in cutoffs]
    every = metrics_of(OpenProtocol.name, stored.data.labels, cutoffs)
    if k and not any("@K" in name for name in names):
        # A cut-off is refused for its depth alone, which is the same for all its metrics.
        named += [metric_named(f"P@{n}") for n in k]
        every = [metric for metric in every if metric.k]
    elif names:
        every = []
    for metric in dict.fromkeys(named):
        if own.get(metric.full_name) is None and (
            cause := stored.obstacle(metric) or stored.gap_of_import(metric)
        ):
            raise HarnessError(f"{stored.record.run} cannot get {metric.full_name}. {cause}")
    left_out: dict[str, list[str]] = {}
    for metric in every:
        if metric.full_name not in own and (cause := stored.obstacle(metric)):
            left_out.setdefault(cause, []).append(metric.full_name)
    for cause, lacking in left_out.items():
        log.warning("%s cannot get %s. %s", stored.record.run, ", ".join(lacking), cause)
    # A plugin's metric is also n/a where the plugin had a fault, which may be mended by now.
    return [
        metric
        for metric in dict.fromkeys([*every, *named])
        if own.get(metric.full_name) is None
        and not (metric.full_name in own and is_built_in(type(metric)))
        and not stored.obstacle(metric)
    ]


def _evaluate(stored: StoredRun, wanted: Sequence[Metric]) -> EvaluationLog:
    """The open protocol once more, with the run's own threshold."""
    cutoffs = tuple(sorted({*stored.cutoffs, *(metric.k for metric in wanted if metric.k)}))
    outputs = {split: stored.scored(split) for split in stored.stores}
    return stored.evaluate(outputs, stored.evaluations[0].threshold, cutoffs)


def _require_same_figures(stored: StoredRun, recorded: Metrics, again: Metrics) -> None:
    """Figures of other scores, data or definitions must not pass for this run's."""
    for name, value in recorded.items():
        metric, other = find_metric(name), again.get(name)
        if value is None or other is None or not (metric and is_built_in(type(metric))):
            continue
        if not (metric.reads_whole_ranking or math.isclose(value, other, abs_tol=1e-6)):
            raise HarnessError(
                f"The stored scores of {stored.record.run} now give {name} {other:.6f}, and its "
                f"record has {value:.6f}. Its data or that metric has changed. Repeat it with "
                "--force."
            )


def _with_metrics(stored: StoredRun, wanted: Sequence[Metric]) -> Run:
    record, evaluated = stored.record, _evaluate(stored, wanted)
    names = [metric.full_name for metric in wanted]
    has_depth = any(metric.reads_whole_ranking for metric in wanted)

    def key(own: Evaluation) -> tuple[object, ...]:
        return own.protocol, own.split, own.sample, own.documents_fingerprint

    fresh = {key(evaluation): evaluation for evaluation in evaluated.evaluations}
    evaluations, added = [], set()
    for evaluation in record.evaluations:
        if again := fresh.get(key(evaluation)):
            recorded = evaluation.metrics
            _require_same_figures(stored, recorded, again.metrics)
            new = {n: again.metrics[n] for n in names if recorded.get(n) is None}
            added |= {name for name, _ in new.items() - recorded.items()}
            cut_at = again.cut_at if has_depth else evaluation.cut_at
            evaluation = evaluation.model_copy(update={"metrics": recorded | new, "cut_at": cut_at})
        elif names and evaluation in stored.evaluations:
            log.warning(
                "%s did not store the scores of all %s documents, whose metrics stay as they are.",
                *(record.run, evaluation.sample),
            )
        evaluations.append(evaluation)
    earlier = dict(stored.run.statistics())
    further = {
        key: array
        for key, array in evaluated.statistics.items()
        if key not in earlier and _is_wanted(key, names, has_depth)
    }
    if not (added or further):
        return stored.run
    note = Rescoring(
        metrics=[name for name in names if name in added],
        results_digest=record.results_digest,
        packages=metric_packages(),
        commit=source_commit(),
        finished=datetime.now(UTC).isoformat(timespec="milliseconds"),
    )
    changes = {"evaluations": evaluations, "rescored": [*record.rescored, note]}
    return revise(stored.run, record.model_copy(update=changes), earlier | further)


def _is_wanted(key: str, names: Sequence[str], has_depth: bool) -> bool:
    """Whether to keep this statistic. Whole ranks would be wrong where scores were pruned."""
    _, is_of_plugin, name = key.partition("/metric/")
    return name in names if is_of_plugin else has_depth or not key.endswith("/whole_ranks")
