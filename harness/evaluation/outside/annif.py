"""Annif's suggestions, as its commands `index` and `suggest` write them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

from harness.core.errors import HarnessError
from harness.data.formats import jsonl
from harness.evaluation.predictions import GivenLabels, finite_score

SUFFIX = ".annif"
HEADING = "Suggestions for "


def _add_suggestion(labels: GivenLabels, line: str, place: str) -> None:
    uri, *_, score = fields if len(fields := line.strip().split("\t")) > 1 else (line, "")
    if not (uri := uri.strip()).startswith("<"):
        raise HarnessError(
            f"{place} is no suggestion of Annif, which has a <URI>, a name and a score, with tabs "
            "between them."
        )
    labels.ids.append(uri)
    labels.scores.append(finite_score(score, uri, place))
    labels.selected.append(None)


def read_folder(folder: Path) -> Iterable[tuple[str, GivenLabels]]:
    """`annif index` writes ID.annif beside each ID.txt."""
    if not (paths := sorted(folder.glob(f"[!.]*{SUFFIX}"))):
        raise HarnessError(f"{folder} has no files that end in {SUFFIX}, as `annif index` writes.")
    for path in paths:
        labels = GivenLabels(path.stem, [], [], [])
        for place, line in jsonl.filled_lines(path):
            _add_suggestion(labels, line, place)
        yield str(path), labels


def read_listing(path: Path) -> Iterator[tuple[str, GivenLabels]]:
    """`annif suggest PROJECT FILE...` prints a heading for each file, and then its suggestions."""
    current: tuple[str, GivenLabels] | None = None
    for place, written in jsonl.filled_lines(path):
        line = written.strip()
        if line.startswith(HEADING):
            if current:
                yield current
            # A Windows path may be divided by either kind of slash.
            current = (
                place,
                GivenLabels(PureWindowsPath(line.removeprefix(HEADING)).stem, [], [], []),
            )
        elif current:
            _add_suggestion(current[1], line, place)
        else:
            raise HarnessError(
                f"{place} does not say which document it is for. Give `annif suggest` the files "
                f"ID.txt, so that it writes '{HEADING}ID.txt', or pass the folder of `annif index`."
            )
    if current:
        yield current
