"""`harness run`."""

from pathlib import Path
from typing import Annotated

import typer

import harness
from harness.cli.options import RESULTS, DatasetOption, DeviceOption, ResultsOption, TaskOption


def run(
    approach: Annotated[str, typer.Option(help="See `harness list approaches`.")],
    backbone: Annotated[str | None, typer.Option(help="A name, a Hub id or a folder.")] = None,
    dataset: DatasetOption = "eurlex57k",
    task: TaskOption = "concepts",
    recipe: Annotated[str | None, typer.Option(help="See `harness list recipes`.")] = None,
    config: Annotated[Path | None, typer.Option(help="A recipe of your own, as YAML.")] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change one setting. Can be repeated."),
    ] = None,
    sample: Annotated[
        str | None, typer.Option(help="z95, full or a number, for all three splits.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Seeds the model. Samples never change.")] = 0,
    device: DeviceOption = "auto",
    results: ResultsOption = RESULTS,
    force: Annotated[bool, typer.Option("--force", help="Repeat a finished run.")] = False,
    mlflow: Annotated[bool, typer.Option(help="Mirror the run to MLflow.")] = True,
) -> None:
    """Train an approach, score it and save the run."""
    from harness.recipes import parse_overrides
    from harness.reports.layout import columns_of, duration, figure
    from harness.reports.tables import Table, print_table

    finished = harness.run(
        approach,
        backbone=backbone,
        dataset=dataset,
        task=task,
        recipe=recipe,
        config=config,
        overrides=parse_overrides(changes or ()),
        sample=sample,
        seed=seed,
        device=device,
        results=results,
        force=force,
        mlflow=mlflow,
    )
    record = finished.record
    validation = record.metrics("validation")
    rows = [
        [found.protocol, name, figure(validation, name), figure(found.metrics, name)]
        for found in record.own_evaluations()
        for name in columns_of(record, found)
    ]
    marks = [f"{split} sample {size}" for split, size in record.sample.items() if size != "full"]
    marks = ["synthetic"] * record.synthetic + marks
    print_table(
        Table(
            ["Protocol", "Metric", "Validation", "Test"],
            rows,
            f"{approach} on {record.dataset}" + (f" ({', '.join(marks)})" if marks else ""),
            f"Took {duration(record.seconds)}. Saved in {finished.folder}",
        )
    )
