"""`harness mlflow`."""

from typing import Annotated

import typer

import harness
from harness.cli.options import RESULTS, ResultsOption, RunArgument


def mlflow(
    run: RunArgument,
    model: Annotated[
        bool, typer.Option("--model", help="Log its model too, for `mlflow models serve`.")
    ] = False,
    with_backbone: Annotated[
        bool, typer.Option("--with-backbone", help="Include the pretrained backbone.")
    ] = False,
    with_training_data: Annotated[
        bool,
        typer.Option("--with-training-data", help="Log a model that holds training documents."),
    ] = False,
    results: ResultsOption = RESULTS,
) -> None:
    """Log a finished run to MLflow, and print the URI of the run or its model."""
    uri = harness.log_to_mlflow(
        run,
        model=model,
        with_backbone=with_backbone,
        with_training_data=with_training_data,
        results=results,
    )
    print(uri)
