"""Which rows and metrics a report shows, and under which names."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from harness.core.errors import HarnessError, unknown
from harness.data.dataset import Dataset
from harness.data.names import OWN_PREFIXES, TASKS
from harness.data.registry import dataset_names, info_of
from harness.evaluation.evaluations import Evaluation
from harness.evaluation.protocols import PROTOCOLS, OpenProtocol
from harness.metrics.names import ZERO_SHOT
from harness.plugins.registry import ESTIMATOR_PREFIX, name_of
from harness.reports.tables.absences import Absence
from harness.reports.tables.entries import Row
from harness.store.folders import Run
from harness.store.non_results import NonResult
from harness.store.records import ImportRecord, Record
from harness.store.tracks import TRACKS

# One name or several. In Python, the class, data set or run itself will do too.
Names: TypeAlias = Any
ALL_TRACKS = "all"


def _name(thing: Any) -> str:
    if isinstance(thing, Run):
        return thing.record.hash
    if isinstance(thing, Dataset):
        return thing.name
    if isinstance(thing, type):
        return name_of(thing)
    if isinstance(thing, str | Path):
        return str(thing)
    raise HarnessError(f"Give a name here, and not a {type(thing).__name__}.")


def listed(names: Names) -> tuple[str, ...]:
    """Names as Python or the command line gives them: one, several, or with commas between."""
    if names is None:
        return ()
    given = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    # The commas in an estimator's name stand between its parameters.
    lists = ([n] if n.startswith(ESTIMATOR_PREFIX) else n.split(",") for n in map(_name, given))
    parts = (part.strip() for own in lists for part in own)
    return tuple(dict.fromkeys(filter(None, parts)))


def short_dataset(record: Record | NonResult) -> str:
    """Without the prefix of a user's own data, unless it would then pass for a registered one."""
    if not record.dataset.startswith(OWN_PREFIXES):
        return record.dataset
    short = record.dataset.partition(":")[2]
    return record.dataset if short in dataset_names() else short


def dataset_keys(record: Record | NonResult) -> list[str]:
    return [record.dataset, short_dataset(record)]


def short_approach(record: Record | NonResult) -> str:
    is_imported = isinstance(record, ImportRecord)
    return record.approach if is_imported else record.approach.rpartition(".py:")[2]


def row_keys(row: Row) -> list[str]:
    """Each way to name the row, from the narrowest to its approach."""
    record = row.record
    approaches = list(dict.fromkeys([record.approach, short_approach(record)]))
    recipes = [row.recipe_name, Path(row.recipe_name.removeprefix("file:")).stem]
    is_unchanged = not (row.overrides or record.rule)
    return [
        *(name for entry in row.entries for name in (entry.record.hash, entry.record.run)),
        *(f"{a}/{recipe}" for a in approaches for recipe in recipes if is_unchanged),
        *approaches,
    ]


def usual_metrics(record: Record, evaluation: Evaluation) -> list[str]:
    """The metrics worth showing for one evaluation."""
    protocol = PROTOCOLS[evaluation.protocol]
    first, *others = protocol.table_columns(record.headline, record.task, evaluation.sample)
    if evaluation.sample == ZERO_SHOT:
        return [first, *others]
    # The metrics that others published for the data set stand beside its headline.
    published = info.published if (info := info_of(record.dataset)) else ()
    comparable = [name for result in published for name in result.metrics if "/" in name]
    if protocol is not OpenProtocol:
        comparable = []
    if not record.split_sizes["train"]:  # Every label is in the zero group.
        others = [name for name in others if not name.startswith(("PSP", "few/", "zero/"))]
    names = dict.fromkeys([first, *comparable, *others, "first-stage/RP@5"])
    return [name for name in names if name in evaluation.metrics]


@dataclass(frozen=True)
class Selection:
    """An empty filter keeps everything."""

    datasets: tuple[str, ...] = ()
    approaches: tuple[str, ...] = ()
    metrics: tuple[str, ...] = ()
    names: Mapping[str, str] = field(default_factory=dict)
    task: str | None = None
    track: str | None = None
    # A summary shows everything, but ranks only the methods that have run on all of these.
    ranked_datasets: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        datasets: Names = None,
        approaches: Names = None,
        metrics: Names = None,
        names: Mapping[str, str] | None = None,
        task: str | None = None,
        track: str | None = None,
    ) -> Selection:
        if track and track not in (*TRACKS, ALL_TRACKS):
            raise unknown("track", track, (*TRACKS, ALL_TRACKS))
        if task and task not in TASKS:
            raise unknown("task", task, TASKS)
        # A user's own data is chosen by the path that `harness run` was given, too.
        by_name = (
            Path(name).resolve().name if "/" in name and Path(name).exists() else name
            for name in listed(datasets)
        )
        renamed = {_name(old): str(new) for old, new in (names or {}).items()}
        lists = tuple(by_name), listed(approaches), listed(metrics)
        return cls(*lists, renamed, task or None, track or None)

    def apply(
        self, tables: Sequence[Sequence[Row]], absences: Sequence[Absence]
    ) -> tuple[list[list[Row]], list[Absence]]:
        """Those of each that pass the filters."""
        rows = [row for table in tables for row in table]
        sources: list[Record | NonResult] = [row.record for row in rows]
        sources += [own.first for own in absences]
        datasets = {key for own in sources for key in dataset_keys(own)}
        approaches = {key for row in rows for key in row_keys(row)}
        approaches |= {key for own in absences for key in own.keys}
        metrics = {name for row in rows for name in row.metric_names}
        for kind, wanted, known, offered in (
            ("data set", self.datasets, datasets, set(map(short_dataset, sources))),
            ("approach", self.approaches, approaches, set(map(short_approach, sources))),
            ("metric", self.metrics, metrics, metrics),
            ("name", self.names, datasets | approaches | metrics, datasets | approaches),
        ):
            if absent := [name for name in wanted if name not in known]:
                raise HarnessError(f"No run has that {kind}. {unknown(kind, absent[0], offered)}")
        kept = [[row for row in table if self._keeps_row(row)] for table in tables]
        kept_absences = [own for own in absences if self._keeps(own.first, own.keys)]
        if sources and not (any(kept) or kept_absences):
            raise HarnessError("No run passes all these filters.")
        return [table for table in kept if table], kept_absences

    def _keeps_row(self, row: Row) -> bool:
        has_metric = not self.metrics or not row.metric_names.isdisjoint(self.metrics)
        return has_metric and self._keeps(row.record, row_keys(row))

    def _keeps(self, run: Record | NonResult, keys: Sequence[str]) -> bool:
        filters = ((self.datasets, dataset_keys(run)), (self.approaches, keys))
        return (
            all(not wanted or not set(wanted).isdisjoint(own) for wanted, own in filters)
            and self.task in (None, run.task)
            and self.track in (None, ALL_TRACKS, run.track)
        )

    def method_key(self, row: Row) -> str:
        """The narrowest name that the user has called the row by, or else its approach."""
        used = {*self.approaches, *self.names}
        return next((key for key in row_keys(row) if key in used), row.record.approach)

    def absence_key(self, absence: Absence) -> str:
        """As `method_key`."""
        used = {*self.approaches, *self.names}
        return next((key for key in absence.keys if key in used), absence.first.approach)

    def absence_name(self, absence: Absence) -> str:
        given = (self.names[key] for key in absence.keys if key in self.names)
        return next(given, absence.first.approach)

    def stacked(self, base: str, name: str) -> str:
        """A row that corrects another approach's scores is named for both."""
        return f"{self.names.get(base, base)} + {name}" if base else name

    def approach_name(self, row: Row, *, short: bool = False) -> str:
        record = row.record
        key = next((key for key in row_keys(row) if key in self.names), record.approach)
        if key not in (record.approach, short_approach(record)):
            return self.names[key]
        name = self.names.get(key, short_approach(record) if short else record.approach)
        return self.stacked(row.stacked_on, name)

    def method_name(self, row: Row) -> str:
        """A row's whole name in one cell. A name that the user gave the row itself stands alone."""
        name, key, record = self.approach_name(row, short=True), self.method_key(row), row.record
        details = ["imported"] if record.imported else []
        has_own_name = key in self.names and key not in (record.approach, short_approach(record))
        if row.variant and not has_own_name:
            details.append(row.variant)
        return f"{name} ({', '.join(details)})" if details else name

    def dataset_name(self, record: Record | NonResult, *, short: bool = False) -> str:
        given = (self.names[key] for key in dataset_keys(record) if key in self.names)
        name = next(given, short_dataset(record) if short else record.dataset)
        return f"{name} (synthetic)" if getattr(record, "synthetic", False) else name

    def metric_name(self, metric: str) -> str:
        return self.names.get(metric, metric)

    def metrics_of(self, rows: Sequence[Row], most: int | None = None) -> list[str]:
        """The chosen metrics that these rows have, or else at `most` so many of the usual ones."""
        if self.metrics:
            held = {name for row in rows for name in row.metric_names}
            return [name for name in self.metrics if name in held]
        # Rows of one table that have the same metrics have the same usual ones.
        kinds = {frozenset(row.evaluation.metrics): row for row in rows}.values()
        named = (name for row in kinds for name in usual_metrics(row.record, row.evaluation))
        return list(dict.fromkeys(named))[:most]


EVERYTHING = Selection()
