"""Find metrics through entry points. Each names a subclass of `Metric`, or a module of them."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from harness.core.errors import HarnessError, unknown
from harness.core.labels import LabelSpace
from harness.metrics.metric import Metric
from harness.metrics.names import CUTOFFS, PREFIXES, ProtocolName, cutoff_of
from harness.system.progress import log

GROUP = "harness.metrics"


def is_built_in(family: type[Metric]) -> bool:
    return family.__module__.startswith("harness.")


def _load(entry: EntryPoint) -> list[type[Metric]]:
    loaded = entry.load()
    found = vars(loaded).values() if inspect.ismodule(loaded) else [loaded]
    classes = [each for each in found if inspect.isclass(each) and issubclass(each, Metric)]
    if not (families := [family for family in classes if hasattr(family, "name")]):
        raise ValueError("it is no subclass of harness.Metric with a `name`")
    for family in families:
        if not isinstance(getattr(family, "description", None), str):
            raise ValueError("it needs a `description`")
        if not (len(family.range) == 2 and family.range[0] < family.range[1]):
            raise ValueError("its `range` must be the lowest and the highest value")
        name = family.members([cutoff_of(family.name) or 1])[-1].full_name
        if not (is_built_in(family) or re.fullmatch(r"[A-Za-z][\w.-]*(@[1-9]\d{0,3})?", name)):
            raise ValueError(f"its name must be such as my-metric or hit@K, not {name!r}")
    return families


def _names(family: type[Metric]) -> set[str]:
    """With K for every cut-off, since P@7 would clash with P@K in some runs."""
    members = family.members([cutoff_of(family.name) or 1])
    return {metric.full_name.replace(f"@{metric.k}", "@K") for metric in members}


@cache
def _families(search_path: tuple[str, ...]) -> list[type[Metric]]:
    """A plugin's fault costs only its own metric. Built-in metrics keep their names."""
    found: dict[type[Metric], str] = {}
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.value):
        try:
            found |= dict.fromkeys(_load(entry), entry.value)
        except Exception as error:  # Importing a plugin runs its code, which can raise anything.
            log.warning("The metric plugin %s is left out: %r.", entry.value, error)
    if not (kept := list(filter(is_built_in, found))):
        raise HarnessError("The built-in metrics are not registered. Install xmc-harness again.")
    for family in [family for family in found if not is_built_in(family)]:
        rivals = [found[f] for f in found if f is not family and _names(f) & _names(family)]
        if rivals:
            log.warning(
                "The metric %s of %s is left out, since %s has that name too. Rename one.",
                *(family.name, found[family], rivals[0]),
            )
        else:
            kept.append(family)
    return kept


def metric_packages() -> dict[str, str]:
    """The version of each installed package that has metrics, this one included."""
    packages = (entry.dist for entry in entry_points(group=GROUP))
    return dict(sorted({package.name: package.version for package in packages if package}.items()))


def families() -> list[type[Metric]]:
    """The built-in ones first."""
    return _families(tuple(sys.path))


def _members(cutoffs: Sequence[int]) -> list[Metric]:
    return [metric for family in families() for metric in family.members(cutoffs)]


def metrics_of(protocol: ProtocolName, labels: LabelSpace, cutoffs: Sequence[int]) -> list[Metric]:
    """The metrics that every run has under this protocol, in the order of its record."""
    prefixes = ["", *PREFIXES]
    members = (m for m in _members(cutoffs) if m.protocol == protocol and not m.is_optional)
    return sorted(
        (metric for metric in members if metric.applies_to(labels)),
        key=lambda metric: (metric.k is None, prefixes.index(metric.prefix), metric.k),
    )


@cache
def _by_name(search_path: tuple[str, ...], k: int | None) -> dict[str, Metric]:
    return {metric.full_name: metric for metric in _members([k] if k else CUTOFFS)}


def find_metric(name: str) -> Metric | None:
    """None if no installed metric has this name."""
    return _by_name(tuple(sys.path), cutoff_of(name)).get(name)


def metric_named(name: str) -> Metric:
    if metric := find_metric(name):
        return metric
    error = unknown("metric", name, (metric.full_name for metric in _members([5])))
    raise HarnessError(f"{error} If it comes from a plugin, install that.")


def units_of(names: Iterable[str]) -> str:
    """For a note such as "Test metrics in percent"."""
    plain = [name for name in dict.fromkeys(names) if metric_named(name).scale == 1]
    return f"in percent, except {', '.join(plain)}" if plain else "in percent"
