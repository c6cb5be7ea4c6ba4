"""`harness cache`."""

from typing import Annotated

import typer

from harness.core.errors import unknown
from harness.reports.formats.terminal import print_table
from harness.reports.tables.table import Table
from harness.system.files import remove
from harness.system.locations import cache_folder

app = typer.Typer(help="See or clear the cache.")


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


@app.callback(invoke_without_command=True)
def _size_by_default(context: typer.Context) -> None:
    if not context.invoked_subcommand:
        size()


@app.command()
def size() -> None:
    """Show where the cache is, and the size of each part."""
    from harness.cli.cache_entries import bytes_in, cache_entries

    sizes = {part: bytes_in(entries) for part, entries in cache_entries().items()}
    rows = [[part, _megabytes(n)] for part, n in (*sizes.items(), ("all", sum(sizes.values())))]
    print_table(Table(["Part", "Size"], rows, note=f"In {cache_folder()}"))


@app.command()
def clear(
    part: Annotated[str, typer.Argument(help="One of `harness cache size`.")] = "all",
) -> None:
    """Delete cached work. Runs, data sets and the Hub's downloads stay."""
    from harness.cli.cache_entries import bytes_in, cache_entries

    parts = cache_entries()
    parts["all"] = [entry for entries in parts.values() for entry in entries]
    if part not in parts:
        raise unknown("part of the cache", part, parts)
    freed = bytes_in(parts[part])
    for entry in parts[part]:
        remove(entry)
    print(f"Freed {_megabytes(freed)}.")
