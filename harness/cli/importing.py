"""`harness import`."""

from pathlib import Path
from typing import Annotated

import typer

import harness
from harness.cli import options
from harness.cli.run import print_run
from harness.data.names import DEFAULT_DATASET


def import_predictions(
    predictions: Annotated[
        Path,
        typer.Argument(help="For the test split: JSON Lines, an .npz matrix, or Annif's output."),
    ],
    name: Annotated[str, typer.Option(help="The system's name in tables.")],
    dataset: options.DatasetOption = DEFAULT_DATASET,
    task: options.TaskOption = "concepts",
    validation: Annotated[
        Path | None, typer.Option(help="Its validation predictions, which set the thresholds.")
    ] = None,
    sample: options.SampleOption = "full",
    labels: options.LabelIdsOption = None,
    documents: options.DocumentIdsOption = None,
    validation_documents: Annotated[
        Path | None, typer.Option(help="The same for the validation matrix.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds of one name share a row.")] = 0,
    note: Annotated[str, typer.Option(help="The system's version and settings.")] = "",
    results: options.ResultsOption = options.RESULTS,
    force: Annotated[
        bool, typer.Option("--force", help="Replace an import with this name and seed.")
    ] = False,
) -> None:
    """Make a run of another system's predictions."""
    run = harness.import_predictions(
        predictions,
        name,
        dataset,
        task=task,
        validation=validation,
        sample=sample,
        labels=labels,
        documents=documents,
        validation_documents=validation_documents,
        seed=seed,
        note=note,
        results=results,
        force=force,
    )
    print_run(run)
