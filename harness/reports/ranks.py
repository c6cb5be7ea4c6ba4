"""Methods across data sets: mean ranks, Friedman's test and Nemenyi's critical difference."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from harness.evaluation.significance import ALPHA

_DECIMALS = 12  # Rounding, as in a mean over seeds, breaks no tie.


@dataclass(frozen=True)
class Ranking:
    """How methods rank across data sets. All of it is empty if nothing can be ranked.

    Parameters
    ----------
    datasets : list of str
        Those that count.
    mean_ranks, time_ranks : dict of str to float
        Each method's mean rank by quality, best first, and by time. 1 is the best or the quickest.
    friedman_p, critical_difference : float or None
        The p-value of Friedman's test that all methods are equal, and the gap in mean rank that
        Nemenyi's test needs at 5%. None with fewer than two methods or data sets.
    """

    datasets: list[str] = field(default_factory=list)
    mean_ranks: dict[str, float] = field(default_factory=dict)
    time_ranks: dict[str, float] = field(default_factory=dict)
    friedman_p: float | None = None
    critical_difference: float | None = None

    @property
    def groups(self) -> list[list[str]]:
        """The bars of a critical-difference diagram: the longest stretches that no test divides."""
        names, ranks = list(self.mean_ranks), np.array(list(self.mean_ranks.values()))
        if self.critical_difference is None or (self.friedman_p or 0) >= ALPHA:
            return [names] if len(names) > 1 else []
        ends = np.searchsorted(ranks, ranks + self.critical_difference)
        is_new = np.diff(ends, prepend=0) > 0
        stretches = (names[start : ends[start]] for start in np.flatnonzero(is_new))
        return [stretch for stretch in stretches if len(stretch) > 1]

    @property
    def unbeaten(self) -> list[str]:
        """The methods that no other beats in one of quality and time, and matches in the other."""
        both = {name: (rank, self.time_ranks[name]) for name, rank in self.mean_ranks.items()}
        return [
            name
            for name, own in both.items()
            if not any(o != own and o[0] <= own[0] and o[1] <= own[1] for o in both.values())
        ]

    @property
    def note(self) -> str:
        """What the tests found, in a sentence."""
        if self.friedman_p is None:
            return ""
        p = "p < 0.0001" if self.friedman_p < 0.0001 else f"p = {self.friedman_p:.2g}"
        test = f"Friedman's test over {len(self.datasets)} data sets"
        if self.friedman_p >= ALPHA:
            return f"{test} cannot tell the methods apart ({p})."
        return (
            f"{test} gives {p}, and mean ranks that are {self.critical_difference:.2f} apart "
            "differ by Nemenyi's test at 5%."
        )


def _ranks(costs: np.ndarray) -> np.ndarray:
    """Within each row, from 1 for the lowest. Ties share their ranks, and NaN is last."""
    costs = np.where(np.isnan(costs), np.inf, costs.round(_DECIMALS))
    sides = [[np.searchsorted(np.sort(r), r, side) for side in ("left", "right")] for r in costs]
    return (np.sum(sides, axis=1) + 1) / 2


def _friedman_p(ranks: np.ndarray) -> float:
    """With the correction for ties."""
    centred, degrees = ranks - ranks.mean(), ranks.shape[1] - 1
    if not (spread := (centred**2).sum()):
        return 1.0
    return float(special.chdtrc(degrees, degrees * (centred.sum(axis=0) ** 2).sum() / spread))


def _critical_difference(datasets: int, methods: int) -> float:
    """From the range of normal values. scipy.stats has it too, and takes a second to import."""
    lowest, widths = np.linspace(-8, 8, 321), np.linspace(2, 9, 701)
    others_within = (special.ndtr(lowest + widths[:, None]) - special.ndtr(lowest)) ** (methods - 1)
    density = np.exp(-(lowest**2) / 2)
    width = np.interp(1 - ALPHA, methods * others_within @ (density / density.sum()), widths)
    return float(width * np.sqrt(methods * (methods + 1) / (12 * datasets)))


def rank_methods(
    methods: Sequence[str], datasets: Sequence[str], quality: np.ndarray, seconds: np.ndarray
) -> Ranking:
    """Both arrays are data sets by methods, with NaN for a missing cell. Higher quality is better.

    A missing cell shares the last ranks, so it is never better than any value would have been.
    """
    if not (methods and datasets):
        return Ranking()
    ranks = _ranks(-quality)
    by_quality, by_time = ranks.mean(axis=0), _ranks(seconds).mean(axis=0)
    order = sorted(range(len(methods)), key=lambda own: (by_quality[own], methods[own]))
    has_test = min(ranks.shape) > 1
    return Ranking(
        list(datasets),
        {methods[own]: float(by_quality[own]) for own in order},
        {methods[own]: float(by_time[own]) for own in order},
        _friedman_p(ranks) if has_test else None,
        _critical_difference(*ranks.shape) if has_test else None,
    )
