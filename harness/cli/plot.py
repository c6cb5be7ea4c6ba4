"""`harness plot`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import harness
from harness.cli import options
from harness.system.progress import log


def plot(
    kind: Annotated[
        Literal["quality-time", "frequency", "curves", "calibration"], typer.Argument()
    ],
    output: Annotated[Path, typer.Option(help="A file that ends in .pdf, .svg or .png.")],
    results: options.ResultsOption = options.RESULTS,
    datasets: options.DatasetsOption = None,
    approaches: options.ApproachesOption = None,
    metrics: options.MetricsOption = None,
    task: options.OnlyTaskOption = None,
    names: options.NamesOption = None,
) -> None:
    """Draw one of the leaderboard's figures, with a panel for each data set."""
    harness.plot(
        kind,
        output,
        results,
        datasets=datasets,
        approaches=approaches,
        metrics=metrics,
        names=options.display_names(names),
        task=task,
    )
    log.info("Saved in %s", output)
