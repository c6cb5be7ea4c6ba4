"""The critical-difference diagram of Demšar (JMLR 2006)."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

_BAR_DISTANCE = 0.45  # In lines of text, as every height here is.
_MOST_TICKS = 20


def lines_needed(ranks: Mapping[str, float], groups: Sequence[Sequence[str]]) -> float:
    return 4.5 + _BAR_DISTANCE * len(groups) + math.ceil(len(ranks) / 2)


def draw_ranks(
    axes: Axes, ranks: Mapping[str, float], groups: Sequence[Sequence[str]], critical: float
) -> None:
    """`ranks` has the best method first. Each of the `groups` gets a bar."""
    count, thin = len(ranks), {"color": "black", "linewidth": 0.8, "clip_on": False}

    def line(x: Sequence[float], y: Sequence[float], **style: object) -> None:
        axes.plot(x, y, **(thin | style))  # type: ignore[arg-type]

    line([1, count], [0, 0])
    for tick in range(1, count + 1, math.ceil(count / _MOST_TICKS)):
        line([tick, tick], [0, -0.25])
        axes.text(tick, -0.4, str(tick), ha="center", va="bottom", size=9)
    # With few data sets it can be longer than the scale.
    end = min(1 + critical, count)
    line([1, end], [-1.9, -1.9], marker="|", markevery=[0] if end < 1 + critical else [0, 1])
    longer = ", longer than the scale" if end < 1 + critical else ""
    axes.text(1, -2.2, f"Critical difference {critical:.2f}{longer}", va="bottom", size=9)
    margin = 0.03 * (count - 1)
    for number, group in enumerate(groups, 1):
        own = [ranks[name] for name in group]
        ends = [min(own), max(own)]  # Any longer, and it would touch a method outside the group.
        line(ends, [number * _BAR_DISTANCE] * 2, linewidth=3, marker="o", markersize=3, zorder=3)
    top = 1 + _BAR_DISTANCE * len(groups)
    for place, (name, rank) in enumerate(ranks.items()):
        is_left = place < count / 2
        y = top + (place if is_left else count - 1 - place)
        edge, side = (1 - margin, "right") if is_left else (count + margin, "left")
        line([rank, rank, edge], [0, y, y], color="#7f8790")
        text = f"{name}  {rank:.2f} " if is_left else f" {rank:.2f}  {name}"
        axes.text(edge, y, text, ha=side, va="center", size=9)
    axes.set_xlim(1 - margin, count + margin)
    axes.set_ylim(top + math.ceil(count / 2) - 0.5, -3.2)
    axes.set_xticks([])
    axes.set_yticks([])
    axes.spines[:].set_visible(False)
