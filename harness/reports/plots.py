"""The leaderboard's pictures, as SVG."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from harness.core.strings import one_line
from harness.metrics.names import GROUPS
from harness.reports.entries import Row

# A dollar sign in a name stays text, and the same records give the same bytes.
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "harness"}
_MARKERS = "osD^vP*Xh<>"


def svg(draw: Callable[[Axes], object], size: tuple[float, float] = (8, 4)) -> str:
    with matplotlib.rc_context(_STYLE):
        figure = Figure(size, layout="constrained")
        axes = figure.subplots()
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.set_axisbelow(True)
        draw(axes)
        for axis in (axes.xaxis, axes.yaxis):
            if axis.get_scale() == "log":  # Its usual ticks are TeX, which is switched off.
                axis.set_major_formatter("{x:,g}")
                axis.set_minor_formatter("")
        if lines := axes.get_legend_handles_labels()[0]:
            figure.legend(handles=lines, loc="outside right upper", frameon=False, fontsize=9)
        text = io.StringIO()
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return text.getvalue()[text.getvalue().index("<svg") :]


def _plot(axes: Axes, number: int, row: Row, x: Sequence[float], y: Sequence[float]) -> None:
    """A row has the same colour and marker in every picture of its table."""
    name = one_line(f"{row.record.approach} {row.recipe}".removesuffix(" default"))
    label = name if len(name) <= 34 else f"{name[:33]}…"
    marker, percents = _MARKERS[number % len(_MARKERS)], [100 * value for value in y]
    axes.plot(x, percents, marker=marker, color=f"C{number % 10}", label=label, markersize=7)


def quality_against_time(rows: Sequence[Row]) -> str:
    metric = rows[0].ranking_metric

    def draw(axes: Axes) -> None:
        for number, row in enumerate(rows):
            _plot(axes, number, row, [max(row.seconds, 0.01) / 60], [row.mean(metric) or 0])
        axes.set(xscale="log", xlabel="Minutes to fit and score", ylabel=f"Test {metric} (%)")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))

    return svg(draw)


def f1_against_frequency(rows: Sequence[Row]) -> str:
    def draw(axes: Axes) -> None:
        for number, row in enumerate(rows):
            means = enumerate(row.mean(f"{group}/micro-F1") for group in GROUPS[::-1])
            known = {place: mean for place, mean in means if mean is not None}
            _plot(axes, number, row, list(known), list(known.values()))
        axes.set_xticks(range(3), ["0", "1 to 49", "50 or more"])
        axes.set(xlabel="Training documents of a label", ylabel="Test micro-F1 (%)")

    return svg(draw)


def learning_curves(rows: Sequence[Row]) -> str | None:
    """None if no row has this protocol's headline for its epochs."""
    metric = rows[0].ranking_metric
    curves = [
        {
            n: v
            for n, e in enumerate(row.record.history, 1)
            if (v := e.get(f"validation/{metric}")) is not None
        }
        for row in rows
    ]

    def draw(axes: Axes) -> None:
        for number, (row, curve) in enumerate(zip(rows, curves, strict=True)):
            if curve:
                _plot(axes, number, row, list(curve), list(curve.values()))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Epoch", ylabel=f"Validation {metric} (%)")

    return svg(draw) if any(curves) else None
