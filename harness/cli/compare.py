"""`harness compare`."""

import json
from typing import Annotated, Literal

import typer

import harness
from harness.cli.options import RESULTS, ResultsOption
from harness.reports.tables import Table, percent, print_table
from harness.system.progress import log

_RunArgument = Annotated[str, typer.Argument(help="A run's folder, its name or its hash.")]
_LABELS_SHOWN = 8


def compare(
    first: _RunArgument,
    second: _RunArgument,
    dataset: Annotated[str | None, typer.Option(help="The runs' folder of data, if any.")] = None,
    form: Annotated[Literal["table", "json"], typer.Option("--format")] = "table",
    results: ResultsOption = RESULTS,
) -> None:
    """Test the differences between two runs, and show where each wins."""
    comparison = harness.compare(first, second, results=results, dataset=dataset)
    if comparison.missing:
        log.info("Labels and domains are left out. %s", comparison.missing)
    if form == "json":
        content = {
            "first": comparison.first.record.run,
            "second": comparison.second.record.run,
            "differences": [
                d._asdict() | {"separable": d.separable} for d in comparison.differences
            ],
            "labels": [row._asdict() for row in comparison.labels],
            "domains": [row._asdict() for row in comparison.domains],
        }
        print(json.dumps(content, indent=1))
        return
    rows = [
        [
            *(d.protocol, f"{d.documents:,}", d.metric, percent(d.first), percent(d.second)),
            f"{100 * (d.first - d.second):+.2f} ({100 * d.low:+.2f} to {100 * d.high:+.2f})",
            f"{d.p:.4f}",
            "not separable" if not d.separable else "A" if d.first > d.second else "B",
        ]
        for d in comparison.differences
    ]
    header = ["Protocol", "Documents", "Metric", "A", "B", "A - B (95%)", "p", "Better"]
    title = f"A is {comparison.first.record.run}, and B is {comparison.second.record.run}"
    note = "Paired permutation tests over test documents, with Holm's correction. Seeds are fixed."
    print_table(Table(header, rows, title, note))
    wins = [row for row in comparison.labels[:_LABELS_SHOWN] if row.first_f1 > row.second_f1]
    losses = [
        row for row in comparison.labels[::-1][:_LABELS_SHOWN] if row.second_f1 > row.first_f1
    ]
    parts = {
        "Domains": comparison.domains,
        "Labels where A wins": wins,
        "Labels where B wins": losses,
    }
    for title, part in parts.items():
        cells = [
            [name, str(gold), percent(one), percent(other), f"{saved:+}"]
            for name, gold, one, other, saved in part
        ]
        if cells:
            print_table(
                Table([title, "Gold", "F1 of A", "F1 of B", "Mistakes that A saves"], cells)
            )
