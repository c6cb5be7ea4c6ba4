"""`harness rescore`."""

from typing import Annotated

import typer

import harness
from harness.cli import options
from harness.reports.formats.terminal import print_table
from harness.reports.tables.table import AnyCell, Score, Table, depth_note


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
    dataset: Annotated[
        str | None, typer.Option(help="The runs' data, if it is your own and has moved.")
    ] = None,
    results: options.ResultsOption = options.RESULTS,
) -> None:
    """Add metrics or cut-offs to finished runs, from their stored scores."""
    cutoffs, refusals = None if k is None else options.cutoffs(k), []
    for name in runs:
        try:
            before = harness.Run.open(name, results)
            after = harness.rescore(before, metrics=metrics, k=cutoffs, dataset=dataset)
        except harness.HarnessError as error:  # The other runs may still have what it takes.
            refusals.append(str(error))
        else:
            _print_added(before, after)
    if refusals:
        raise harness.HarnessError("\n".join(dict.fromkeys(refusals)))


def _print_added(before: "harness.Run", after: "harness.Run") -> None:
    from harness.metrics.registry import metric_named

    record = after.record
    if record == before.record:
        print(f"{record.run}: nothing to add.")
        return
    if not (names := record.rescored[-1].metrics):
        print(f"{record.run}: added statistics for paired tests.")
        return
    sides = [(record.metrics(split), record.cut_at(split)) for split in ("validation", "test")]
    rows: list[list[AnyCell]] = [
        [name, *(Score(metric_named(name), own.get(name), cut_at=cut) for own, cut in sides)]
        for name in names
    ]
    note = depth_note(cell for row in rows for cell in row).strip()
    print_table(Table(["Metric", "Validation", "Test"], rows, f"Added to {record.run}", note))
