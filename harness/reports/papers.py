"""A publication's tables, filled from run records, with its own results beside ours."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.core.config import Config, read_yaml, validate
from harness.core.errors import unknown
from harness.metrics.metric import Metric
from harness.metrics.names import Metrics
from harness.metrics.registry import find_metric
from harness.plugins.registry import built_in_version, is_outdated
from harness.reports.formats.markdown import markdown
from harness.reports.tables.grouping import read_runs
from harness.reports.tables.table import AnyCell, Cell, Table
from harness.runs.settings import follows_recipe
from harness.store.records import RunRecord
from harness.system.locations import CONFIGS

NOT_RUN = "not run"
# A recipe computes like this on a GPU anyway, so it is the one change that a table admits.
_BFLOAT16 = {"mixed_precision": "always"}


class _Row(Config):
    name: str | None = None  # By default, the backbone's.
    run: dict[str, str]
    published: tuple[float, ...] | None = None


class _Layout(Config):
    title: str
    source: str
    by_epoch: bool = False
    run: dict[str, str]
    columns: dict[str, str]
    rows: tuple[_Row, ...]


class _Report(Config):
    title: str
    dataset: str
    tables: tuple[_Layout, ...]


def _read(name: str) -> _Report:
    paths = {path.stem: path for path in (CONFIGS / "reports").glob("*.yaml")}
    if name not in paths:
        raise unknown("report", name, paths)
    return validate(_Report, read_yaml(paths[name]), name)


def _as_current(record: RunRecord) -> RunRecord:
    """A run of an earlier version still fills its row, with a mark."""
    if not is_outdated(record.approach, record.approach_version):
        return record
    return record.model_copy(update={"approach_version": built_in_version(record.approach)})


def _newest(records: Sequence[RunRecord], wanted: dict[str, str]) -> RunRecord | None:
    """Only the recipe as it is shipped, on the real corpus, is compared with a publication."""
    fields = {"task": "concepts", "seed": 0} | wanted
    fields["sample"] = dict.fromkeys(("train", "validation", "test"), wanted["sample"])
    del fields["recipe"]  # The settings count, under whatever name they were run.
    matching = (
        record
        for record in records
        if all(getattr(record, key) == value for key, value in fields.items())
        and any(
            follows_recipe(_as_current(record), wanted["recipe"], changes)
            for changes in ({}, _BFLOAT16)
        )
    )
    return max(matching, key=lambda record: record.finished, default=None)


def _cell(name: str, percent: float | None) -> Cell:
    # A column can also hold a loss, which is no metric.
    decimals = (find_metric(name) or Metric).decimals
    return Cell(percent, "n/a" if percent is None else f"{percent:.{decimals}f}")


def _cells(layout: _Layout, row: _Row, record: RunRecord | None) -> Iterator[list[AnyCell]]:
    metrics = list(layout.columns.values())

    def measured(values: Metrics) -> list[Cell]:
        return [_cell(name, (value := values.get(name)) and 100 * value) for name in metrics]

    mark = " (bfloat16)" if record and _BFLOAT16.items() <= record.config.items() else ""
    if record and is_outdated(record.approach, record.approach_version):
        mark += f" (version {record.approach_version}, outdated)"
    if record is None:
        yield ["ours", NOT_RUN, *("" for _ in metrics[1:])]
    elif layout.by_epoch:
        for epoch in record.history:
            yield [f"epoch {epoch['epoch']:.0f}{mark}", *measured(epoch)]
    else:
        # The publications select labels by their scores.
        known = filter(None, map(find_metric, metrics))
        if record.decider.on_probabilities and any(own.depends_on_calibration for own in known):
            mark += " (calibrated)"
        yield [f"ours{mark}", *measured(record.metrics())]
    if row.published:
        whose = f"{layout.source}, last epoch" if layout.by_epoch else layout.source
        yield [whose, *map(_cell, metrics, row.published)]


def report_tables(name: str, results: Path) -> list[Table]:
    report, tables = _read(name), []
    every = (run.record for run in read_runs(results))
    records = [
        record
        for record in every
        if record.dataset == report.dataset and isinstance(record, RunRecord) and not record.rule
    ]
    for layout in report.tables:
        rows = [
            [row.name or row.run["backbone"], *cells]
            for row in layout.rows
            for cells in _cells(layout, row, _newest(records, layout.run | row.run))
        ]
        tables.append(Table(["Model", "Source", *layout.columns], rows, layout.title))
    return tables


def report_markdown(name: str, results: Path) -> str:
    made_by = f"Made by `harness report {name} --format markdown`. All values are in percent."
    heading = f"# {_read(name).title}\n\n{made_by}\n"
    return "\n".join([heading, *map(markdown, report_tables(name, results))])
