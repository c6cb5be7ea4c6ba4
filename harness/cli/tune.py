"""`harness tune`."""

from collections import Counter
from typing import Annotated

import typer

import harness
from harness.cli import options
from harness.cli.run import print_run
from harness.data.names import DEFAULT_DATASET
from harness.reports.formats.terminal import print_table
from harness.reports.tables.table import Table


def tune(
    approach: options.ApproachOption,
    trials: Annotated[
        int | None, typer.Option(min=1, help="The size of the study, with its earlier trials.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(min=0, help="The time of all trials, with the earlier ones.")
    ] = None,
    metric: Annotated[
        str | None, typer.Option(help="The validation metric to improve. By default, the headline.")
    ] = None,
    storage: Annotated[
        str | None, typer.Option(help="A database URL, in place of SQLite in the results folder.")
    ] = None,
    scheduler: options.SchedulerOption = None,
    run: Annotated[bool, typer.Option(help="Run the best recipe on the test split.")] = True,
    backbone: options.BackboneOption = None,
    dataset: options.DatasetOption = DEFAULT_DATASET,
    task: options.TaskOption = "concepts",
    recipe: options.RecipeOption = None,
    config: options.ConfigOption = None,
    changes: options.SetOption = None,
    sample: options.AllSamplesOption = None,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = "auto",
    results: options.ResultsOption = options.RESULTS,
    mlflow: options.MlflowOption = True,
) -> None:
    """Search an approach's settings on validation, and run the best once."""
    from harness.metrics.registry import metric_named
    from harness.plugins.recipes import parse_overrides

    tuned = harness.tune(
        approach,
        trials=trials,
        minutes=minutes,
        metric=metric,
        storage=storage,
        scheduler=scheduler,
        final_run=run,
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
        mlflow=mlflow,
    )
    tuned_metric = metric_named(tuned.metric)
    states = Counter(trial.state.name.lower() for trial in tuned.trials)
    rows = [
        ["Trials", ", ".join(f"{count} {state}" for state, count in states.items())],
        ["Minutes", f"{tuned.tuning.minutes:g}"],
        [f"Validation {tuned.metric} at the start", tuned_metric.format(tuned.baseline)],
        [f"Validation {tuned.metric} at best", tuned_metric.format(tuned.best)],
        *([key, str(value)] for key, value in tuned.settings.items()),
    ]
    print_table(Table(["Study", tuned.name], rows, note=f"The best recipe is in {tuned.recipe}"))
    if tuned.run:
        print_run(tuned.run)
