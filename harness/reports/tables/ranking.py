"""Build the table of some comparable rows: the one place where rows become cells."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from string import ascii_lowercase
from typing import NamedTuple

from harness.metrics.registry import metric_named, units_of
from harness.reports.tables.additions import Line
from harness.reports.tables.entries import Row
from harness.reports.tables.selection import Selection
from harness.reports.tables.standings import in_order, oriented, standings
from harness.reports.tables.table import (
    NOTHING,
    AnyCell,
    Cell,
    Score,
    Standing,
    Table,
    caveats_note,
)

_VERDICTS: dict[Standing | None, Cell] = {
    "best": Cell(0, "best"),
    "not separable": Cell(1, "not separable", "(too little evidence)"),
    "too few seeds": Cell(1, "not separable", "(too few seeds)"),
    "lower": Cell(2, "worse"),
    None: Cell(None, "n/a"),
}
_MARKS = {
    "†": "a value that is significantly worse (paired test, p < 0.05, corrected for the number of "
    "rows)",
    "?": "a value with too little evidence for a verdict, which does not make it a tie",
    "‡": "a value that could not be tested",
}


class Layout(NamedTuple):
    """The columns `before` and `after` the metrics, by their headings in `_facts`."""

    before: tuple[str, ...]
    after: tuple[str, ...] = ()
    most_metrics: int | None = None  # Unless the user chooses them.
    # With little room, "Approach" holds the backbone and recipe, and a letter names the machine.
    is_narrow: bool = False
    # Each value gets the mark of its paired test, in place of an interval.
    has_marks: bool = False


def ranking_table(
    rows: Sequence[Row],
    metrics: Sequence[str],
    layout: Layout,
    selection: Selection,
    unranked: Sequence[Line] = (),
) -> Table:
    """From the best row to the worst on the first metric, and then the `unranked` lines."""
    letters, lines = machine_letters(rows), list[list[AnyCell]]()
    tracks = {line.track for line in unranked if line.track} | {row.track for row in rows}
    has_tracks = len(tracks) > 1
    if has_tracks and layout.has_marks:
        layout = layout._replace(after=(*layout.after, "Track"))
    rows = in_order(rows, metrics[0])
    columns = [scores_of(rows, name, has_marks=layout.has_marks) for name in metrics]
    tested = standings(rows, metrics[0]) if "vs. best" in layout.after else [None] * len(rows)
    for row, standing, *scores in zip(rows, tested, *columns, strict=True):
        facts = _facts(row, standing, letters, layout, selection)
        lines.append(_in_layout(facts, scores, layout, has_tracks=has_tracks))
    for line in unranked:
        facts = _facts_of_line(line, layout)
        lines.append(_in_layout(facts, line.cells, layout, has_tracks=has_tracks))
    return Table([*layout.before, *map(selection.metric_name, metrics), *layout.after], lines)


def _in_layout(
    facts: dict[str, AnyCell], cells: Sequence[AnyCell], layout: Layout, *, has_tracks: bool
) -> list[AnyCell]:
    if has_tracks and layout.is_narrow and facts["Track"] != NOTHING:
        facts = facts | {"Approach": f"{facts['Approach']} [{facts['Track']}]"}
    before, after = (
        [facts.get(name, NOTHING) for name in side] for side in (layout.before, layout.after)
    )
    return [*before, *cells, *after]


def _facts_of_line(line: Line, layout: Layout) -> dict[str, AnyCell]:
    name = f"{line.name} (published)" if line.mark == "published" else line.name
    whole = " ".join(filter(None, [name, line.backbone, line.recipe]))
    return {
        "Approach": whole if layout.is_narrow else name,
        "Method": whole,
        "Backbone": line.backbone or "-",
        "Recipe": line.recipe or "-",
        "Track": line.track or NOTHING,
        "vs. best": Cell(None, "unranked"),
    }


def scores_of(rows: Sequence[Row], name: str, *, has_marks: bool) -> list[Score]:
    """A metric's column."""
    metric, best = metric_named(name), max(oriented(row, name) for row in rows)
    tested = standings(rows, name) if has_marks else [None] * len(rows)
    scores = []
    for row, standing in zip(rows, tested, strict=True):
        mean = row.mean(name)
        is_best = mean is not None and oriented(row, name) == best
        if has_marks and mean is not None and standing is None:
            standing = "best" if is_best else "untested"
        interval = None if has_marks else row.shown_interval(name)
        scores.append(
            Score(
                metric,
                mean,
                row.deviation(name),
                interval,
                is_best,
                standing,
                row.cut_at,
                row.is_uncalibrated,
            )
        )
    return scores


def _facts(
    row: Row,
    standing: Standing | None,
    letters: dict[str, str],
    layout: Layout,
    selection: Selection,
) -> dict[str, AnyCell]:
    name, verdict = selection.approach_name(row), _VERDICTS[standing]
    about_time = ["(warm)"] if any(record.warm_cache for record in row.trained) else []
    if layout.is_narrow:
        name = " ".join(filter(None, [name, row.backbone, row.recipe]))
        about_time += [f"[{letters[machine]}]" for machine in row.hardware if letters]
    elif standing == "lower":
        verdict = verdict._replace(remark="(p < 0.05)")
    size, machines = row.train_documents, "; ".join(row.hardware)
    return {
        "Approach": name,
        "Method": selection.method_name(row),
        "Backbone": row.backbone or "-",
        "Recipe": row.recipe,
        "Track": row.track,
        "vs. best": verdict,
        "Training documents": Cell(
            size, "n/a" if size is None else f"{size:,}", "(sample)" if row.is_sampled else ""
        ),
        "Time": Cell(row.seconds, duration(row.seconds), " ".join(about_time)),
        "Hardware": Cell(machines or None, machines or "n/a"),
        "Run": " ".join(entry.record.hash for entry in row.entries),
    }


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "n/a"
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


def _machines(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row.hardware))


def machine_letters(rows: Sequence[Row]) -> dict[str, str]:
    """A letter for each machine if there are several, since their times do not compare."""
    machines = _machines(rows)
    letters = {name: ascii_lowercase[n % 26] * (n // 26 + 1) for n, name in enumerate(machines)}
    return letters if len(letters) > 1 else {}


def hardware_note(rows: Sequence[Row]) -> str:
    lettered = [f"[{letter}] {name}" for name, letter in machine_letters(rows).items()]
    machines = lettered or _machines(rows)
    return f"Hardware: {'; '.join(machines)}. " if machines else ""


def marks_note(rows: Iterable[Row], cells: Iterable[AnyCell], best: str = "is in bold") -> str:
    """How to read a table whose values have marks."""
    scores = [cell for cell in cells if isinstance(cell, Score)]
    note = f"Test metrics {units_of(score.metric.full_name for score in scores)}."
    if seeds := sorted({len(row.entries) for row in rows} - {1}):
        note += f" ± is the standard deviation over {' or '.join(map(str, seeds))} seeds."
    return f"{note} The best {best}. {marks_legend(scores)}".strip()


def marks_legend(scores: Sequence[Score]) -> str:
    """What the marks on these values mean."""
    used = {score.mark for score in scores}
    marks = (f"{mark} marks {meaning}." for mark, meaning in _MARKS.items() if mark in used)
    return (" ".join(marks) + caveats_note(scores)).strip()
