"""`harness leaderboard`."""

import json
import sys
from typing import Annotated, Literal

import typer

import harness
from harness.cli.options import RESULTS, ResultsOption
from harness.system.progress import log


def leaderboard(
    results: ResultsOption = RESULTS,
    form: Annotated[
        Literal["table", "markdown", "csv", "json", "latex", "html"], typer.Option("--format")
    ] = "table",
) -> None:
    """Rank the finished runs, in one table for each set of comparable rows."""
    from harness.reports.layout import leaderboard_latex, leaderboard_markdown, leaderboard_tables
    from harness.reports.tables import print_table, write_csv

    if form == "markdown":
        print(leaderboard_markdown(results), end="")
    elif form == "latex":
        print(leaderboard_latex(results), end="")
    elif form == "html":
        from harness.reports.pages import leaderboard_html

        print(leaderboard_html(results))
    elif form == "json":
        print(json.dumps(harness.leaderboard(results), indent=1))
    elif form == "csv":
        rows = harness.leaderboard(results)
        for row in rows:
            row |= {key: json.dumps(row[key]) for key in ("overrides", "intervals")}
            row |= row.pop("metrics")
        header = list(dict.fromkeys(key for row in rows for key in row))
        write_csv([header, *([row.get(key) for key in header] for row in rows)], sys.stdout)
    else:
        tables = leaderboard_tables(results, most_metrics=4)  # What a terminal has room for.
        for table in tables:
            print_table(table)
        if not tables:
            log.info("%s holds no runs yet. `harness run` makes one.", results)
