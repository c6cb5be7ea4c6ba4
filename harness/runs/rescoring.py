"""Add metrics to a finished run or import, from the scores that it stored."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import numpy as np
from filelock import FileLock

from harness.core.errors import HarnessError
from harness.data.dataset import Dataset
from harness.data.loading import DataSource
from harness.data.names import SplitName
from harness.evaluation.evaluations import Evaluation, EvaluationLog, Subset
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
from harness.metrics.names import CUTOFFS, ZERO_SHOT, Metrics, checked_cutoffs
from harness.metrics.ranking import CalibrationError
from harness.metrics.registry import (
    find_metric,
    is_built_in,
    metric_named,
    metric_packages,
    metrics_of,
)
from harness.plugins.registry import approach_names, is_given_class, load_approach
from harness.runs.provenance import source_commit
from harness.store.folders import SCORES, STATISTICS, Run, revise, stored_labels
from harness.store.gold import data_of
from harness.store.records import ImportRecord, Rescoring, RunRecord
from harness.system.progress import log


def rescore(
    run: str | Path | Run,
    *,
    metrics: str | Iterable[str] | None = None,
    k: int | Iterable[int] | None = None,
    dataset: DataSource | None = None,
    results: str | Path = "results",
) -> Run:
    """Add metrics or cut-offs to a run from its stored scores, as `harness rescore` does.

    Nothing is trained, and no figure that the record has is changed. With neither `metrics` nor
    `k`, it adds every installed metric that the record lacks and the scores allow.

    Parameters
    ----------
    run : str, Path or Run
        A run or an import, or its folder, name or hash.
    metrics : str or list of str, optional
        Such as "MAP" or "R@50". "coverage@K" stands for each of `k`, or of the run's cut-offs.
    k : int or iterable of int, optional
        Further cut-offs: for the `metrics` that end in "@K", or else for every ranking metric.
    dataset : str, Path or Dataset, optional
        The run's data, if that is your own and no longer where the run found it.
    results : str or Path
        The folder of runs.

    Returns
    -------
    Run
        With the new record, whose `rescored` says what was added.

    Raises
    ------
    HarnessError
        If the run has no scores, stored too little for a metric that was asked for, or the data is
        not the run's. The run then stays as it is.
    """
    found = Run.open(run.folder if isinstance(run, Run) else run, results)
    folder, record = found.folder.resolve(), found.record
    # The lock that a repeat of this run or import takes.
    lock = record.identity_digest if isinstance(record, RunRecord) else "import"
    with FileLock(folder.parent / f".{lock}.lock"):
        stored = _StoredRun(Run.open(folder), dataset)
        wanted = _wanted(stored, metrics, () if k is None else checked_cutoffs(k))
        return _with_metrics(stored, wanted)


class _StoredRun:
    """A run's scores with their gold labels, and which metrics they can give."""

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

    def scored(self, split: SplitName, are_probabilities: bool = False) -> ScoredSplit:
        documents = self.data.split(split, self.record.sample[split])
        return ScoredSplit(documents, self.stores[split], are_probabilities=are_probabilities)

    @cached_property
    def depth(self) -> int | None:
        """How far down all rankings are known. None if they are stored to their ends."""
        if self.record.imported:
            return None
        batches = (scores for store in self.stores.values() for scores in store)
        return certain_depth(batches, self.data.frequency, max(self.cutoffs))

    @cached_property
    def gives_probabilities(self) -> bool | None:
        """None where that is not known. A file that a record names is never run to find out."""
        name, own = self.record.approach, self.record.metrics()
        if (first := CalibrationError(1).full_name) in own or self.record.imported:
            return own.get(first) is not None
        if name in approach_names() or is_given_class(name):
            return load_approach(name).info.gives_probabilities
        return None

    def obstacle(self, metric: Metric) -> str | None:
        """Why the stored scores cannot give this metric, and how to get it."""
        if metric.is_optional or metric.protocol != OpenProtocol.name:
            return "The stored scores give only the open protocol's metrics of the final ranking."
        if not metric.applies_to(self.data.labels):
            return f"The labels of {self.data.name} do not have it."
        if isinstance(metric, CalibrationError) and self.gives_probabilities is None:
            return (
                f"{self.record.approach} is not installed, so it is not known whether its scores "
                "are probabilities. Repeat the run with --force."
            )
        needed = math.inf if metric.reads_whole_ranking else metric.k or 0
        if needed <= max(self.cutoffs) or self.depth is None or needed <= self.depth:
            return None
        remedy = f"Repeat the run with --set measure.k=[{metric.k}]."
        if metric.reads_whole_ranking:
            remedy = f"Repeat the run with --force, or ask for {metric.name}@{max(self.cutoffs)}."
        return f"It stored only the best {max(self.cutoffs):,} labels of each group. {remedy}"

    @cached_property
    def _lengths(self) -> RankingLengths:
        return stored_lengths(self.scored("test"), self.data)

    def gap_of_import(self, metric: Metric) -> str | None:
        """Why an import has this metric as n/a, and how to get it."""
        if not self.record.imported:
            return None
        if metric.needs_threshold and not self.has_threshold:
            return "It has no threshold. Import it again with --validation and --force."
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


def _wanted(
    stored: _StoredRun, metrics: str | Iterable[str] | None, k: Sequence[int]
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


def _evaluate(stored: _StoredRun, wanted: Sequence[Metric]) -> EvaluationLog:
    """The open protocol once more, with the run's own threshold."""
    data, record = stored.data, stored.record
    cutoffs = tuple(sorted({*stored.cutoffs, *(metric.k for metric in wanted if metric.k)}))
    is_calibrated = any(isinstance(metric, CalibrationError) for metric in wanted)
    outputs = {
        Subset(split, record.sample[split]): stored.scored(
            split, is_calibrated and bool(stored.gives_probabilities)
        )
        for split in stored.stores
    }
    if any(evaluation.sample == ZERO_SHOT for evaluation in stored.evaluations):
        test = outputs[Subset("test", record.sample["test"])]
        if len(rows := data.frequency.rows_with_unseen_label(test.split)):
            outputs[Subset("test", ZERO_SHOT)] = test.take(rows)
    evaluated = EvaluationLog(record.sample["test"])
    protocol = OpenProtocol(data.labels, data.frequency, cutoffs)
    evaluated.add(protocol, outputs, stored.evaluations[0].threshold)
    if record.imported:
        supports = {split: stored.support(split, cutoffs) for split in stored.stores}
        for evaluation in evaluated.evaluations:
            metrics = evaluation.metrics
            metrics |= supports[evaluation.split].restrict(metrics)
            if not stored.has_threshold:
                metrics |= without_threshold(metrics)
    return evaluated


def _require_same_figures(stored: _StoredRun, recorded: Metrics, again: Metrics) -> None:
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


def _with_metrics(stored: _StoredRun, wanted: Sequence[Metric]) -> Run:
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
    with np.load(stored.run.folder / STATISTICS) as file:
        earlier = dict(file)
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
