"""`harness predict`."""

import sys
from collections.abc import Sequence
from itertools import chain, tee
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import harness
from harness.cli.options import RESULTS, DeviceOption, ResultsOption
from harness.progress import log
from harness.reports.tables import Table, print_table, write_csv


def predict(
    run: Annotated[str, typer.Argument(help="A run's folder, its name or its hash.")],
    file: Annotated[
        Path | None, typer.Argument(help="Documents as JSON Lines, or - for standard input.")
    ] = None,
    title: Annotated[str | None, typer.Option(help="Label this title instead of a file.")] = None,
    top_k: Annotated[
        int, typer.Option(min=0, help="Labels to give, besides all selected ones. 0 gives all.")
    ] = 10,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show what counted for each label.")
    ] = False,
    explain_method: Annotated[
        str | None, typer.Option(help="For trans_aslcb: attention, rollout or saliency.")
    ] = None,
    form: Annotated[Literal["table", "jsonl", "csv"], typer.Option("--format")] = "table",
    backbone: Annotated[str | None, typer.Option(help="The run's backbone, if it moved.")] = None,
    device: DeviceOption = "auto",
    results: ResultsOption = RESULTS,
) -> None:
    """Label documents with a saved run."""
    from harness.data.jsonl import read_lines
    from harness.data.rows import documents_from

    if (file is None) == (title is None):
        raise harness.HarnessError("Give either a file of documents or --title.")
    documents = documents_from(read_lines(file) if file else [("--title", {"title": title})])
    if (first := next(documents, None)) is None:
        raise harness.HarnessError(f"{file} holds no documents.")
    opened = harness.Run.open(run, results)
    if opened.record.synthetic:
        log.info("This run was trained on synthetic data.")
    model = harness.load_model(opened, backbone=backbone, device=device)
    explain = explain or explain_method is not None
    if explain:
        model.explain(first, [], explain_method)  # A refusal must come before any output.
    scored, explained = tee(chain([first], documents))
    answers = (
        (
            found,
            model.explain(document, [label.id for label in found.labels], explain_method)
            if explain
            else [],
        )
        for found, document in zip(model.predict(scored, top_k or None), explained, strict=True)
    )
    if form == "jsonl":
        for prediction, explanations in answers:
            print(prediction.to_line(explanations))
    elif form == "csv":
        header = ["id", "label", "name", "score", "selected", *["evidence"] * explain]
        rows = (
            (found.id, *row) for found, why in answers for row in _with_evidence(found.labels, why)
        )
        write_csv(chain([header], rows), sys.stdout)
    else:
        header = ["Label", "Name", "Score", "Selected", *["Evidence"] * explain]
        for prediction, explanations in answers:
            cells = [
                [label.id, label.name or "", f"{label.score:.4f}", "yes" if label.selected else ""]
                for label in prediction.labels
            ]
            print_table(
                Table(header, _with_evidence(cells, explanations), f"Document {prediction.id}")
            )


def _with_evidence(
    rows: Sequence[Sequence[Any]], explanations: Sequence["harness.Explanation"]
) -> list[list[Any]]:
    evidence = [[" | ".join(found.strongest())] for found in explanations] or [[]] * len(rows)
    return [[*row, *words] for row, words in zip(rows, evidence, strict=True)]
