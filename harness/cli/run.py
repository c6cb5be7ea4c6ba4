"""`harness run`."""

from typing import Annotated

import typer

import harness
from harness.cli import options
from harness.data.names import DEFAULT_DATASET
from harness.reports.formats.terminal import print_table
from harness.reports.tables.table import AnyCell, Score, Table
from harness.system import processes


def run(
    approach: options.ApproachOption,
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
    force: Annotated[bool, typer.Option("--force", help="Repeat a finished run.")] = False,
    mlflow: options.MlflowOption = True,
) -> None:
    """Train an approach, score it and save the run."""
    from harness.plugins.recipes import parse_overrides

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
    if not processes.is_worker():
        print_run(finished)


def print_run(finished: "harness.Run") -> None:
    from harness.metrics.registry import metric_named
    from harness.reports.tables.entries import recorded_interval
    from harness.reports.tables.ranking import duration
    from harness.reports.tables.selection import usual_metrics
    from harness.store.records import RunRecord

    record = finished.record
    rows: list[list[AnyCell]] = []
    for evaluation in record.own_evaluations():
        sides = (
            (record.metrics("validation"), record.cut_at("validation")),
            (evaluation.metrics, evaluation.cut_at),
        )
        for name in usual_metrics(record, evaluation):
            scores = (
                Score(
                    metric_named(name),
                    own.get(name),
                    None,
                    recorded_interval(own, name),
                    cut_at=cut,
                )
                for own, cut in sides
            )
            rows.append([evaluation.protocol, name, *scores])
    marks = [f"{split} sample {size}" for split, size in record.sample.items() if size != "full"]
    if record.synthetic:
        marks.insert(0, "synthetic")
    marks.append(f"{record.label_space} labels")
    origin = f"Took {duration(record.seconds)}" if isinstance(record, RunRecord) else "Imported"
    print_table(
        Table(
            ["Protocol", "Metric", "Validation", "Test"],
            rows,
            f"{record.approach} on {record.dataset} ({', '.join(marks)})",
            f"{origin}. Saved in {finished.folder}",
        )
    )
