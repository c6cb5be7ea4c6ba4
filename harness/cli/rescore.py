"""`harness rescore`."""

from typing import TYPE_CHECKING, Annotated

import typer

import harness
from harness.cli import options
from harness.data.names import SPLITS, SplitName
from harness.reports.formats.terminal import print_table
from harness.reports.tables.table import AnyCell, Score, Table, caveats_note

if TYPE_CHECKING:
    from harness.store.records import Record


def rescore(
    runs: Annotated[
        list[str], typer.Argument(metavar="RUN...", help="Each run's folder, name or hash.")
    ],
    metrics: Annotated[
        list[str] | None,
        typer.Option(metavar="M,M", help="Such as MAP,coverage@K. By default, all that it lacks."),
    ] = None,
    k: Annotated[
        str | None, typer.Option("--k", metavar="K,K", help="Further cut-offs, such as 2,50.")
    ] = None,
    rule: options.RuleOption = None,
    per_document: options.PerDocumentOption = None,
    precision: options.PrecisionOption = None,
    dataset: Annotated[
        str | None, typer.Option(help="The runs' data, if it is your own and has moved.")
    ] = None,
    results: options.ResultsOption = options.RESULTS,
) -> None:
    """Add metrics to finished runs, or apply another rule, from their stored scores."""
    cutoffs, refusals = None if k is None else options.cutoffs(k), []
    for name in runs:
        try:
            before = harness.Run.open(name, results)
            after = harness.rescore(
                before,
                metrics=metrics,
                k=cutoffs,
                rule=rule,
                per_document=per_document,
                precision=precision,
                dataset=dataset,
            )
        except harness.HarnessError as error:  # The other runs may still have what it takes.
            refusals.append(str(error))
        else:
            (_print_added if after.record.run == before.record.run else _print_rule)(before, after)
    if refusals:
        raise harness.HarnessError("\n".join(dict.fromkeys(refusals)))


def _print_rule(before: "harness.Run", after: "harness.Run") -> None:
    from harness.metrics.registry import metric_named

    record, rule = after.record, after.record.rule
    count = rule.per_document if rule else None
    k = count if f"P@{count}" in after.metrics else 5
    names = [record.headline, f"P@{k}", f"PSP@{k}", f"coverage@{k}"]
    names += ["micro-P", "micro-R", "micro-F1", "macro-F1"]
    sides = [(run.record, split) for split in SPLITS[1:] for run in (before, after)]
    rows: list[list[AnyCell]] = [
        [name, *(_score(own, split, metric_named(name)) for own, split in sides)]
        for name in dict.fromkeys(names)
    ]
    note = f"Saved in {after.folder}.{caveats_note(cell for row in rows for cell in row)}"
    header = ["Metric", "Validation", "With the rule", "Test", "With the rule"]
    print_table(Table(header, rows, f"{before.record.run} ({rule})", note))


def _score(record: "Record", split: SplitName, metric: "harness.Metric") -> Score:
    value = record.metrics(split).get(metric.full_name)
    return Score(metric, value, cut_at=record.cut_at(split), is_uncalibrated=record.is_uncalibrated)


def _print_added(before: "harness.Run", after: "harness.Run") -> None:
    from harness.metrics.registry import metric_named

    record = after.record
    if record == before.record:
        print(f"{record.run}: nothing to add.")
        return
    if not (names := record.rescored[-1].metrics):
        print(f"{record.run}: added statistics for paired tests.")
        return
    rows: list[list[AnyCell]] = [
        [name, *(_score(record, split, metric_named(name)) for split in SPLITS[1:])]
        for name in names
    ]
    note = caveats_note(cell for row in rows for cell in row).strip()
    print_table(Table(["Metric", "Validation", "Test"], rows, f"Added to {record.run}", note))
