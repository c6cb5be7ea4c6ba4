"""Refuse a hierarchy that has a cycle, or that is too deep or tangled to lay out as a tree."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from eurovoc.terms import Term, ThesaurusError

DEPTH = 100
# The tree holds a concept once for each way down to it, and those can double at every level.
FURTHER_PATHS = 1_000_000
XML_BYTES = 200_000_000


def check_hierarchy(
    name: str, concepts: Mapping[str, Term], broader: Mapping[str, Sequence[str]]
) -> None:
    def shown(id_: str) -> str:
        return f"{concepts[id_].name} ({id_})"

    try:
        parents_first = list(TopologicalSorter(broader).static_order())
    except CycleError as error:
        cycle = " > ".join(map(shown, error.args[1]))
        raise ThesaurusError(f"The broader terms of {name} form a cycle: {cycle}.") from None
    depths, paths, further = dict[str, int](), dict[str, int](), 0
    for id_ in parents_first:
        parents = broader.get(id_, ())
        depths[id_] = 1 + max((depths[parent] for parent in parents), default=0)
        paths[id_] = sum(paths[parent] for parent in parents) or 1
        further += paths[id_] - 1
        if depths[id_] > DEPTH:
            raise ThesaurusError(f"In {name}, {shown(id_)} lies past the limit of {DEPTH} levels.")
        if further > FURTHER_PATHS:
            raise ThesaurusError(
                f"Concepts with several parents, such as {shown(id_)}, add over {FURTHER_PATHS:,} "
                f"paths to {name}, which is the limit. Give them fewer parents."
            )
