"""Lay out a chart in percent of its box, so that a page draws it at any width with legible text."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from matplotlib.markers import MarkerStyle
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from harness.reports.figures.charts import Chart
from harness.reports.figures.styles import SeriesStyle, SeriesStyles
from harness.reports.tables.selection import Selection

_MARGIN = 6  # Percent of the box, on each side.
_MARKER_PIXELS = 10
_DASHES = {"-": "none", "--": "6 3", ":": "2 3", "-.": "7 3 2 3"}


class Point(NamedTuple):
    x: float
    y: float
    value: str


class Line(NamedTuple):
    name: str
    colour: str
    marker: str  # A key of `ChartLayouts.markers`.
    dashes: str
    tag: str
    points: list[Point]


@dataclass(frozen=True)
class ChartLayout:
    title: str
    chart: Chart
    x_ticks: dict[float, str]
    y_ticks: dict[float, str]
    lines: list[Line]


def _scale(
    values: Sequence[float], transform: Callable[[float], float]
) -> Callable[[float], float]:
    low, high = transform(min(values)), transform(max(values))

    def place(value: float) -> float:
        share = (transform(value) - low) / (high - low) if high > low else 0.5
        return round(_MARGIN + share * (100 - 2 * _MARGIN), 1)

    return place


def _outline(marker: MarkerStyle) -> str:
    """The marker as an SVG path. Curves become finer polygons the larger they are drawn."""
    transform = marker.get_transform() + Affine2D().scale(_MARKER_PIXELS, -_MARKER_PIXELS)
    polygons: list[Any] = marker.get_path().to_polygons(transform + Affine2D().scale(3))
    return "".join("M" + " ".join(f"{x / 3:.1f},{y / 3:.1f}" for x, y in p) + "Z" for p in polygons)


class ChartLayouts:
    def __init__(self, styles: SeriesStyles, selection: Selection) -> None:
        self._styles, self._selection = styles, selection
        # By name, the outline and the filled part of each marker that was used.
        self.markers: dict[str, tuple[str, str]] = {}

    def _marker(self, style: SeriesStyle) -> str:
        name = f"marker-{ord(style.marker)}-{style.fill}"
        filled = "" if style.fill == "none" else _outline(MarkerStyle(style.marker, style.fill))  # type: ignore[arg-type]
        self.markers[name] = (_outline(MarkerStyle(style.marker)), filled)
        return name

    def of(self, title: str, chart: Chart) -> ChartLayout:
        x_ticks = chart.x_ticks()
        xs = [*x_ticks, *(x for series in chart.series for x in series.x)]
        scale = chart.metric.scale
        ys = [scale * y for series in chart.series for y in series.y]
        low, high = (scale * bound for bound in chart.metric.range)
        levels = MaxNLocator(5).tick_values(max(min(ys) - 0.5, low), min(max(ys) + 0.5, high))
        place_x = _scale(xs, math.log if chart.is_logarithmic else float)
        place_y = _scale(list(levels), float)
        lines = []
        for row, x, y, tag in chart.series:
            style = self._styles.of(row)
            points = [
                Point(place_x(a), round(100 - place_y(scale * b), 1), chart.metric.format(b))
                for a, b in zip(x, y, strict=True)
            ]
            name, marker = self._selection.method_name(row), self._marker(style)
            lines.append(Line(name, style.colour, marker, _DASHES[style.dashes], tag, points))
        return ChartLayout(
            title,
            chart,
            {place_x(x): label for x, label in x_ticks.items()},
            {round(100 - place_y(level), 1): f"{level:g}" for level in levels},
            lines,
        )
