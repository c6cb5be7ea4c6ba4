"""Annif's suggestions, as its commands `index` and `suggest` write them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

from harness.core.errors import HarnessError
from harness.data.formats import jsonl
from harness.evaluation.predictions import PredictedLabel, Prediction, finite_score

SUFFIX = ".annif"
HEADING = "Suggestions for "


def _suggestion(line: str, place: str) -> PredictedLabel:
    uri, *_, score = fields if len(fields := line.strip().split("\t")) > 1 else (line, "")
    if not (uri := uri.strip()).startswith("<"):
        raise HarnessError(
            f"{place} is no suggestion of Annif, which has a <URI>, a name and a score, with tabs "
            "between them."
        )
    return PredictedLabel(uri, None, finite_score(score, uri, place), None)


def read_folder(folder: Path) -> Iterable[tuple[str, Prediction]]:
    """`annif index` writes ID.annif beside each ID.txt."""
    if not (paths := sorted(folder.glob(f"[!.]*{SUFFIX}"))):
        raise HarnessError(f"{folder} has no files that end in {SUFFIX}, as `annif index` writes.")
    for path in paths:
        labels = [_suggestion(line, place) for place, line in jsonl.filled_lines(path)]
        yield str(path), Prediction(path.stem, labels)


def read_listing(path: Path) -> Iterator[tuple[str, Prediction]]:
    """`annif suggest PROJECT FILE...` prints a heading for each file, and then its suggestions."""
    current: tuple[str, Prediction] | None = None
    for place, written in jsonl.filled_lines(path):
        line = written.strip()
        if line.startswith(HEADING):
            if current:
                yield current
            # A Windows path may be divided by either kind of slash.
            current = place, Prediction(PureWindowsPath(line.removeprefix(HEADING)).stem, [])
        elif current:
            current[1].labels.append(_suggestion(line, place))
        else:
            raise HarnessError(
                f"{place} does not say which document it is for. Give `annif suggest` the files "
                f"ID.txt, so that it writes '{HEADING}ID.txt', or pass the folder of `annif index`."
            )
    if current:
        yield current
