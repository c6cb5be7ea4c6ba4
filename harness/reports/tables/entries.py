"""A run's metrics on one set of test documents, and the same over several seeds."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import cached_property
from statistics import stdev
from typing import Any

import numpy as np

from harness.evaluation.evaluations import Evaluation
from harness.evaluation.protocols import PROTOCOLS, OpenProtocol
from harness.evaluation.significance import over_seeds
from harness.metrics.bootstrap import metric_interval
from harness.metrics.names import ZERO_SHOT, Metrics
from harness.metrics.ratios import Summands
from harness.metrics.registry import metric_named
from harness.plugins.parts import nested_versions
from harness.plugins.registry import built_in_version, is_outdated
from harness.reports.tables.keys import TableKey, known_label_fingerprints, table_key
from harness.reports.tables.per_document import PerDocument, RunStatistics
from harness.store.added_settings import PART, sections
from harness.store.folders import IMPORTED, Run
from harness.store.records import Record, RunRecord
from harness.store.tracks import Track


@dataclass(frozen=True)
class Entry:
    """One run under one protocol, on one set of test documents."""

    run: Run
    evaluation: Evaluation
    table_key: TableKey
    run_statistics: RunStatistics

    @property
    def record(self) -> Record:
        return self.run.record

    @cached_property
    def statistics(self) -> PerDocument | None:
        return self.run_statistics.of(self.evaluation)

    def fraction(self, metric: str) -> Summands | None:
        """None where the metric is n/a, or the statistics do not give it."""
        is_known = self.evaluation.metrics.get(metric) is not None
        return self.statistics.fraction(metric) if is_known and self.statistics else None

    @cached_property
    def command(self) -> str | None:
        from harness.reports.tables.commands import command_of  # Most tables have no commands.

        return command_of(self.record)


def entries_of(*runs: Run) -> list[Entry]:
    known = known_label_fingerprints(run.record for run in runs)
    return [
        Entry(run, evaluation, table_key(run.record, evaluation, known), statistics)
        for run, statistics in zip(runs, map(RunStatistics, runs), strict=True)
        for evaluation in _comparable(run.record)
    ]


def _comparable(record: Record) -> list[Evaluation]:
    """Its test evaluations. A refit has trained on some `zero` labels, so it has no such figure."""
    tests = [own for own in record.evaluations if own.split == "test"]
    if not (isinstance(record, RunRecord) and record.refit):
        return tests

    def without_zero(metrics: Metrics) -> Metrics:
        return {name: None if "zero" in name.split("/") else v for name, v in metrics.items()}

    return [
        own.model_copy(update={"metrics": without_zero(own.metrics)})
        for own in tests
        if own.sample != ZERO_SHOT
    ]


def on_zero_shot_documents(entry: Entry) -> Entry | None:
    """A full run's metrics on the documents that have an unseen label, from its statistics."""
    evaluation = entry.evaluation
    if (evaluation.protocol, evaluation.sample) != ("open", "full") or not entry.statistics:
        return None
    statistics = entry.statistics.within(ZERO_SHOT)
    names = OpenProtocol.table_columns(entry.record.headline, entry.record.task, ZERO_SHOT)
    metrics = {name: statistics.value(name) for name in names}
    if any(None in (value, evaluation.metrics.get(name)) for name, value in metrics.items()):
        return None
    documents = {"documents": len(statistics.rows), "documents_fingerprint": statistics.fingerprint}
    subset = evaluation.model_copy(update={"sample": ZERO_SHOT, "metrics": metrics} | documents)
    key = tuple((dict(entry.table_key) | {"test documents": statistics.fingerprint}).items())
    return Entry(entry.run, subset, key, entry.run_statistics)


def recorded_interval(metrics: Metrics, name: str) -> tuple[float, float] | None:
    low, high = metrics.get(f"{name}/low"), metrics.get(f"{name}/high")
    return None if low is None or high is None else (low, high)


def _trials(count: int) -> str:
    return "1 trial" if count == 1 else f"{count:,} trials"


def with_changes(recipe: str, overrides: dict[str, Any]) -> str:
    changes = [f"{key}={json.dumps(value)}" for key, value in overrides.items() if key != "refit"]
    # The runs that a blend names have rows of their own, under their hashes.
    changes = [re.sub(r'"[\w-]+-([0-9a-f]{10})"', r"\1", change) for change in changes]
    return " ".join([recipe, *changes])


@dataclass
class Row:
    """Entries that differ in their seed alone."""

    entries: list[Entry]
    # True where another row of the table is the same approach with other code.
    shows_source_hash: bool = False
    # What tells it from another row whose recipe has the same name and gave other settings.
    distinction: str = ""

    @property
    def record(self) -> Record:
        return self.entries[0].record

    @cached_property
    def trained(self) -> list[RunRecord]:
        """The record of each seed. An import has none."""
        return [e.record for e in self.entries if isinstance(e.record, RunRecord)]

    @property
    def recipe_name(self) -> str:
        return self.trained[0].recipe if self.trained else IMPORTED

    @property
    def track(self) -> Track:
        return self.record.track

    @property
    def budget(self) -> str:
        """What limited its tuning, such as "5 min". Empty if it was not tuned."""
        if not (tuning := self.record.tuning):
            return ""
        minutes = tuning.budget_minutes
        return _trials(tuning.trials) if minutes is None else f"{minutes:g} min"

    @property
    def effort(self) -> str:
        """What its tuning took, in the mean over seeds. Empty if it was not tuned."""
        if not (studies := [record.tuning for record in self.trained if record.tuning]):
            return ""
        trials, minutes = np.mean([(study.trials, study.minutes) for study in studies], axis=0)
        return f"{_trials(round(trials))}, {minutes:.1f} min"

    @cached_property
    def stacked_on(self) -> str:
        """The one other approach whose scores it corrects, and that may do most of the work.

        Its helpers, such as one for unseen labels, follow after a "+". To combine several side by
        side is a method of its own, so such a row has none.
        """
        config = self.trained[0].config if self.trained else {}
        parts = [own for own in sections(config) if own.keys() >= PART]
        names = list(dict.fromkeys(own["approach"] for own in parts))
        if not names or self.record.approach in names:
            return ""
        within_first = {own["approach"] for own in sections(parts[0]) if own.keys() >= PART}
        return " + ".join(names) if within_first == set(names) else ""

    @property
    def overrides(self) -> dict[str, Any]:
        return self.trained[0].overrides if self.trained else {}

    @property
    def backbone(self) -> str | None:
        return self.trained[0].backbone if self.trained else None

    @property
    def train_documents(self) -> int | None:
        return self.trained[0].train_documents if self.trained else None

    @property
    def evaluation(self) -> Evaluation:
        return self.entries[0].evaluation

    @property
    def ranking_metric(self) -> str:
        record, evaluation = self.record, self.evaluation
        protocol = PROTOCOLS[evaluation.protocol]
        return protocol.table_columns(record.headline, record.task, evaluation.sample)[0]

    @property
    def metric_names(self) -> set[str]:
        return {name for entry in self.entries for name in entry.evaluation.metrics}

    def values(self, metric: str) -> list[float]:
        """Of each seed. There are none if one seed lacks it, since the row speaks for them all."""
        by_seed = [entry.evaluation.metrics.get(metric) for entry in self.entries]
        values = [value for value in by_seed if value is not None]
        return values if len(values) == len(by_seed) else []

    def deviation(self, metric: str) -> float | None:
        return stdev(values) if len(values := self.values(metric)) > 1 else None

    def mean(self, metric: str) -> float | None:
        return sum(values) / len(values) if (values := self.values(metric)) else None

    @property
    def seconds(self) -> float | None:
        times = [record.seconds for record in self.trained]
        return float(np.mean(times)) if times else None

    @property
    def hardware(self) -> list[str]:
        return list(dict.fromkeys(str(record.hardware) for record in self.trained))

    @property
    def is_sampled(self) -> bool:
        """Whether it trained on only a part of the training split."""
        sizes = self.record.split_sizes
        whole = sizes["train"] + (sizes["validation"] if self.is_refitted else 0)
        return 0 < (self.train_documents or 0) < whole

    @property
    def is_refitted(self) -> bool:
        return any(record.refit for record in self.trained)

    @property
    def is_plain(self) -> bool:
        """False where its test figures come from another model or rule than a usual run's."""
        return not (self.is_refitted or self.record.rule)

    @property
    def is_uncalibrated(self) -> bool:
        return any(entry.record.is_uncalibrated for entry in self.entries)

    @property
    def is_outdated(self) -> bool:
        return any(is_outdated(name, version) for name, version in self.versions)

    def fraction(self, metric: str) -> Summands | None:
        """Of all seeds together."""
        known = [own for entry in self.entries if (own := entry.fraction(metric)) is not None]
        return over_seeds(known) if len(known) == len(self.entries) else None

    def interval(self, metric: str) -> tuple[float, float] | None:
        """Over the test documents. A mean over labels has none, since resampling biases it."""
        if not isinstance(fraction := self.fraction(metric), np.ndarray):
            return None
        return metric_interval(fraction, metric_named(metric).from_sums)

    @property
    def cut_at(self) -> tuple[int, int] | None:
        """The shortest and the longest ranking of the seeds that did not rank all labels."""
        lengths = [length for entry in self.entries for length in entry.evaluation.cut_at or ()]
        return (min(lengths), max(lengths)) if lengths else None

    def shown_interval(self, metric: str) -> tuple[float, float] | None:
        """That of the ranking metric, or one that the record of a single run holds."""
        if metric == self.ranking_metric:
            return self.interval(metric)
        is_single = len(self.entries) == 1
        return recorded_interval(self.evaluation.metrics, metric) if is_single else None

    @property
    def changed_recipe(self) -> str:
        """The recipe with its changes, so that a changed one never passes for the shipped one."""
        return with_changes(self.recipe_name, self.overrides)

    @property
    def recipe(self) -> str:
        """With its changes, its seeds and all that sets it apart from today's code."""
        seeds = [f"seed={self.record.seed}"] if self.record.seed else []
        if len(self.entries) > 1:
            seeds = [f"({len(self.entries)} seeds)"]
        marks = (f"({mark})" for mark in (self.effort, *self._marks, self._origin) if mark)
        return " ".join([self.changed_recipe, *seeds, *marks])

    @property
    def variant(self) -> str:
        """What sets it apart from a plain run of its approach, where a table has no more room."""
        effort = self.effort and f"tuned in {self.effort}"
        return ", ".join(filter(None, [effort, self.variant_within_track, self._origin]))

    @property
    def _origin(self) -> str:
        return "submitted" if self.record.submitted else ""

    @property
    def variant_within_track(self) -> str:
        """The `variant` without what a summary's line says itself: its tuning and origin."""
        is_usual = self.record.imported or self.track == "tuned"
        recipe = "" if is_usual else self.changed_recipe.removeprefix("default ")
        parts = [
            "" if recipe == "default" else recipe,
            self.backbone,
            f"{self.train_documents:,} training documents" if self.is_sampled else "",
            *self._marks,
        ]
        return ", ".join(filter(None, parts))

    @property
    def _marks(self) -> list[str]:
        record = self.record
        marks = []
        for name, version in self.versions:
            shown = version if self.shows_source_hash else version.partition("+")[0]
            if shown != (built_in_version(name) or "1"):
                owner = "" if name == record.approach else f"{name} "
                state = ", outdated" if is_outdated(name, version) else ""
                marks.append(f"{owner}version {shown}{state}")
        if self.trained and self.trained[0].embedding_style:
            marks.append("the backbone's pooling and prefixes")
        if self.is_refitted:
            marks.append("refit on train and validation")
        if record.rule:
            marks.append(str(record.rule))
        if self.distinction:
            marks.append(self.distinction)
        if missing := max(
            e.record.imported.missing_documents if e.record.imported else 0 for e in self.entries
        ):
            marks.append(f"{missing:,} test documents lack a prediction")
        if unanswered := self._unanswered:
            requests = self._counted("requests")
            marks.append(f"no usable reply to {unanswered:,} of {requests:,} requests")
        return marks

    @property
    def has_no_usable_reply(self) -> bool:
        """Whether its figures are those of its candidates, and none of a language model."""
        return 0 < self._counted("requests") == self._unanswered

    @property
    def _unanswered(self) -> int:
        return self._counted("failed_requests") + self._counted("unusable_replies")

    def _counted(self, name: str) -> int:
        """One of the counts of `llm_rerank`, over all seeds."""
        own = (record for record in self.trained if record.approach == "llm_rerank")
        return round(sum(record.approach_metrics.get(name, 0) for record in own))

    @cached_property
    def versions(self) -> list[tuple[str, str]]:
        """The name and version of the approach, and of each one inside it."""
        if not self.trained:
            return []
        record = self.trained[0]
        own = (record.approach, record.approach_version)
        return list(dict.fromkeys([own, *nested_versions(record.config)]))
