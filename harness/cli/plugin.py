"""`harness plugin`."""

from typing import Annotated

import typer

import harness
from harness.cli import options
from harness.reports.tables import Table, print_table

app = typer.Typer(help="Start and check an approach of your own.", no_args_is_help=True)


@app.command()
def new(name: Annotated[str, typer.Argument(help="The approach's name.")]) -> None:
    """Write a working plugin, as an installable package in ./NAME."""
    from harness.plugins.scaffold import new_plugin

    folder = new_plugin(name)
    print(f"Wrote {folder}. Next:\n  pip install -e ./{folder}\n  harness plugin check {name}")


@app.command()
def check(
    name: Annotated[str, typer.Argument(help="An installed approach, or FILE.py:CLASS.")],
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
