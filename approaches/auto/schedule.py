"""What to train next, given the seconds that are left."""

from __future__ import annotations

from collections.abc import Mapping

from approaches.auto.config import Candidate

# Time is set aside for a planned member as if it took this much longer than its estimate.
_SAFETY = 1.5
# Estimates can be this far too high, mostly on a small corpus. Spare time is worth such a try.
_LONG_SHOT = 3
_PILOT_DOCUMENTS = 2000
_LONGEST_LEAP = 32  # How many times the pilot's documents a hopeful estimate is trusted for.


def first_member(waiting: Mapping[str, Candidate]) -> str:
    """The best of the cheap ones, which cost at most 1, or else the cheapest."""
    return min(waiting, key=lambda name: (max(waiting[name].cost, 1), -waiting[name].priority))


def next_member(
    waiting: Mapping[str, Candidate], unit: float, left: float
) -> tuple[str, float] | None:
    """The cheapest of those that the time is spent on, and the seconds that it may take.

    `unit` is the seconds for a cost of 1.
    """
    estimates = {name: member.cost * unit for name, member in waiting.items()}
    planned: list[str] = []
    spare = left
    for name in sorted(waiting, key=lambda name: -waiting[name].priority):
        if estimates[name] <= spare and waiting[name].instead_of not in planned:
            planned.append(name)
            spare -= _SAFETY * estimates[name]
    if not planned:
        name = min(waiting, key=estimates.__getitem__)
        return (name, left) if estimates[name] <= _LONG_SHOT * left else None
    name = min(planned, key=estimates.__getitem__)
    # A member that hangs must leave time for the better ones that follow it.
    for_better = sum(estimates[other] for other in planned[: planned.index(name)])
    if not for_better:
        return name, left
    share = left * estimates[name] / (estimates[name] + for_better)
    return name, max(share, (left - for_better) / 2)


def first_size(total: int) -> int:
    """On a large training split, a small sample gives a result and a measure of time early."""
    return _PILOT_DOCUMENTS if total > 4 * _PILOT_DOCUMENTS else total


def next_size(size: int, most: int, fitting: float, choosing: float, left: float) -> int | None:
    """How many documents to train on next, given the seconds that `size` took. None to stop."""
    safe = _grown(size, most, fitting + choosing, left)
    if safe == most or size > _PILOT_DOCUMENTS:
        return safe
    # A pilot spends its choosing on the validation split, which does not grow with the sample.
    hopeful = _grown(size, most, fitting, left - choosing)
    if hopeful is None or most <= _LONGEST_LEAP * size:
        return hopeful
    return min(hopeful, most // 4, _LONGEST_LEAP * size)


def _grown(size: int, most: int, seconds: float, left: float) -> int | None:
    affordable = size * left / max(seconds, 1e-9)
    if affordable >= most:
        return most if most > size else None
    # A small sample overstates the cost of a document, so a fifth of the time measures it again.
    if affordable / 5 >= 2 * size:
        return int(affordable / 5)
    return int(0.8 * affordable) if affordable >= 2 * size else None
