"""`harness plugin`."""

from typing import Annotated

import typer

import harness
from harness.cli import options
from harness.reports.formats.terminal import print_table
from harness.reports.tables.table import Table

app = typer.Typer(help="Start and check a plugin of your own.", no_args_is_help=True)


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="The name of the approach, data set or metric.")],
    is_dataset: Annotated[bool, typer.Option("--dataset", help="Write a data set.")] = False,
    is_metric: Annotated[bool, typer.Option("--metric", help="Write a metric.")] = False,
    is_external: Annotated[
        bool, typer.Option("--external", help="Write a script and its YAML file.")
    ] = False,
) -> None:
    """Write a working plugin, in a new folder."""
    from harness.plugins.scaffold import new_plugin

    if is_dataset + is_metric + is_external > 1:
        raise harness.HarnessError("Choose --dataset, --metric or --external, not several.")
    if is_external:
        folder = new_plugin(name, kind="external")
        file = (folder / f"{name}.yaml").as_posix()
        print(f"Wrote {folder}. Next:\n  harness plugin check {file}")
        print(f"  harness run --approach {file} --dataset demo")
        return
    kind, check = "approach", f"plugin check {name}"
    if is_dataset:
        kind, check = "dataset", f"data stats --dataset {name}"
    elif is_metric:
        kind, check = "metric", "list metrics"
    folder = new_plugin(name, kind=kind)
    print(f"Wrote {folder}. Next:\n  pip install -e ./{folder}\n  harness {check}")


@app.command()
def check(
    name: Annotated[str, typer.Argument(help="An installed approach, FILE.py:CLASS or FILE.yaml.")],
    backbone: options.BackboneOption = None,
    task: options.TaskOption = "concepts",
    recipe: options.RecipeOption = None,
    config: options.ConfigOption = None,
    changes: options.SetOption = None,
    device: options.DeviceOption = "auto",
) -> None:
    """Test an approach against the contract, on synthetic data."""
    from harness.plugins.recipes import parse_overrides

    checks = harness.check_approach(
        name,
        backbone=backbone,
        task=task,
        recipe=recipe,
        config=config,
        overrides=parse_overrides(changes or ()),
        device=device,
    )
    print_table(
        Table(["Check", "Result"], [[result.name, result.fault or "ok"] for result in checks])
    )
    if failed := [result.name for result in checks if result.fault]:
        raise harness.HarnessError(f"{name} fails: {'; '.join(failed)}.")
