"""The leaderboard's figures, as SVG for a page or as a file for a paper."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.core.errors import HarnessError, unknown
from harness.core.strings import one_line
from harness.metrics.names import ZERO_SHOT
from harness.reports.figures.charts import KINDS, Chart
from harness.reports.figures.styles import SeriesStyles
from harness.reports.tables.entries import Row
from harness.reports.tables.grouping import grouped_tables
from harness.reports.tables.selection import EVERYTHING, Names, Selection
from harness.system.files import atomic
from harness.system.progress import log

# A dollar sign in a name stays text, and the same records give the same bytes. Publishers refuse
# the Type 3 fonts that a PDF has by default.
_STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "harness",
    "pdf.fonttype": 42,
}
_METADATA: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
    "png": {},
}
_LEGEND_CHARACTERS = 44


def _plain_axes(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)


def _plain_ticks(axes: Axes) -> None:
    for axis in (axes.xaxis, axes.yaxis):
        if axis.get_scale() == "log":  # Its usual ticks are TeX, which is switched off.
            axis.set_major_formatter("{x:,g}")
            axis.set_minor_formatter("")


@contextmanager
def _figure(size: tuple[float, float]) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE):
        yield Figure(size, layout="constrained")


def _as_svg(figure: Figure) -> str:
    figure.savefig(text := io.StringIO(), format="svg", metadata=_METADATA["svg"])
    return text.getvalue()[text.getvalue().index("<svg") :]


def svg(draw: Callable[[Axes], object], size: tuple[float, float] = (8, 4)) -> str:
    with _figure(size) as figure:
        _plain_axes(axes := figure.subplots())
        draw(axes)
        _plain_ticks(axes)
        if lines := axes.get_legend_handles_labels()[0]:
            figure.legend(handles=lines, loc="outside right upper", frameon=False, fontsize=9)
        return _as_svg(figure)


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(one_line(text), width)


@contextmanager
def _charts(
    charts: Sequence[tuple[str, Chart]], styles: SeriesStyles, selection: Selection
) -> Iterator[Figure]:
    """One panel for each title, above each other, with its legend at its side."""
    labels = [
        [_wrapped(selection.method_name(s.row), _LEGEND_CHARACTERS) for s in chart.series]
        for _, chart in charts
    ]
    heights = [
        max(3.2, 0.6 + sum(0.07 + 0.14 * len(t.splitlines()) for t in own)) for own in labels
    ]
    with _figure((8.5, sum(heights))) as figure:
        panels = figure.subplots(len(charts), squeeze=False, height_ratios=heights)[:, 0]
        for axes, (title, chart), names in zip(panels, charts, labels, strict=True):
            _plain_axes(axes)
            lines = []
            if chart.has_diagonal:
                axes.plot([0, 100], [0, 100], color="grey", linewidth=0.8)
            for row, x, y, tag in chart.series:
                shown = [chart.metric.scale * value for value in y]
                lines += axes.plot(
                    x, shown, markersize=7, **styles.of(row).for_matplotlib(len(x) > 1)
                )
                axes.annotate(tag, (x[0], shown[0]), (5, 3), textcoords="offset points", size=8)
            axes.set_title(_wrapped(title, 60), size=10)
            below = filter(None, [chart.x_label, _wrapped(chart.note, 70)])
            axes.set_xlabel("\n".join(below), size=9)
            axes.set_ylabel(chart.y_label, size=9)
            axes.set_xscale("log" if chart.is_logarithmic else "linear")
            ticks = chart.x_ticks()
            axes.set_xticks(list(ticks), list(ticks.values()))
            axes.minorticks_off()
            axes.legend(
                lines, names, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, fontsize=8
            )
        yield figure


def chart_svg(
    kind: str, rows: Sequence[Row], styles: SeriesStyles, selection: Selection = EVERYTHING
) -> str | None:
    """None if no row has anything to draw."""
    if not (chart := KINDS[kind].chart(rows, None)).series:
        return None
    with _charts([("", chart)], styles, selection) as figure:
        return _as_svg(figure)


def plot(
    kind: str,
    output: str | Path,
    results: str | Path = "results",
    *,
    datasets: Names = None,
    approaches: Names = None,
    metrics: Names = None,
    names: Mapping[str, str] | None = None,
    task: str | None = None,
) -> Path:
    """Write a figure with one panel for each data set and metric, as `harness plot` does.

    Parameters
    ----------
    kind : {"quality-time", "frequency", "curves", "calibration"}
    output : str or Path
        Its suffix chooses the format: .pdf, .svg or .png.
    results, datasets, approaches, metrics, names, task
        As for `summary`.

    Returns
    -------
    Path

    Raises
    ------
    HarnessError
        If no run has anything to draw.
    """
    if kind not in KINDS:
        raise unknown("figure", kind, KINDS)
    if (form := Path(output).suffix.lower().removeprefix(".")) not in _METADATA:
        raise HarnessError(
            f"The name of a figure must end in .pdf, .svg or .png, and {output} does not."
        )
    selection = Selection.of(datasets, approaches, metrics, names, task)
    charts: dict[tuple[str, str, str | None], tuple[str, Chart]] = {}
    for rows in (tables := grouped_tables(Path(results), selection)):
        record, sample = rows[0].record, rows[0].evaluation.sample
        title = selection.dataset_name(record, short=True)
        if record.task != "concepts":
            title += f", {record.task}"
        if sample != "full":
            title += f" (sample {sample})"
        for metric in selection.metrics or [None]:
            if sample != ZERO_SHOT and (chart := KINDS[kind].chart(rows, metric)).series:
                charts.setdefault((record.data_fingerprint, record.task, metric), (title, chart))
    if not charts:
        raise HarnessError(f"There is nothing to draw: no chosen run has {KINDS[kind].needs}.")
    drawn = {series.row.record.approach for _, chart in charts.values() for series in chart.series}
    if absent := sorted({row.record.approach for rows in tables for row in rows} - drawn):
        log.info("Not drawn, for lack of %s: %s.", KINDS[kind].needs, ", ".join(absent))
    styles = SeriesStyles(grouped_tables(Path(results)))
    with _charts(list(charts.values()), styles, selection) as figure, atomic(Path(output)) as draft:
        figure.savefig(draft, format=form, dpi=200, metadata=_METADATA[form])
    return Path(output)
