"""`harness bench`."""

from typing import Annotated

import typer

import harness
from harness.cli.options import RESULTS, DeviceOption, MlflowOption, ResultsOption, SchedulerOption
from harness.reports.formats.terminal import print_table
from harness.reports.tables.table import Table


def bench(
    suite: Annotated[str, typer.Argument(help="A YAML file, or one of `harness list suites`.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the runs, and which are done.")
    ] = False,
    scheduler: SchedulerOption = None,
    device: DeviceOption = "auto",
    results: ResultsOption = RESULTS,
    mlflow: MlflowOption = True,
) -> None:
    """Make every run of a suite that is not finished yet."""
    outcomes = harness.bench(
        suite, results=results, dry_run=dry_run, scheduler=scheduler, device=device, mlflow=mlflow
    )
    rows = [
        [status, "" if status == "failed" else detail.rpartition("-")[2], request.command]
        for request, status, detail in outcomes
    ]
    print_table(Table(["Status", "Run", "Command"], rows))
    if failed := [outcome for outcome in outcomes if outcome.status == "failed"]:
        causes = "".join(f"\n{outcome.request.command}\n  {outcome.detail}" for outcome in failed)
        raise harness.HarnessError(f"{len(failed)} of {len(outcomes)} runs failed.{causes}")
