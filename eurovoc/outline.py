"""A thesaurus from concepts and their parents alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from eurovoc.terms import Term
from eurovoc.thesaurus import Links, Thesaurus

# One name for all, so that a fingerprint does not depend on what a file is called.
NAME = "the taxonomy"


def from_outline(concepts: Iterable[Term], broader: Links, related: Links = ()) -> Thesaurus:
    """Each top concept with children is a domain, and each of its branches a subdomain.

    A top concept and its childless children make one more subdomain, and all lone concepts
    another. With no parents at all there are no groups, and the thesaurus only gives names.
    """
    terms, links = {term.id: term for term in concepts}, list(broader)
    Thesaurus(NAME, terms.values(), domain_of=(), memberships=(), broader=links)  # Names a cycle.
    children = defaultdict(list)
    for child, parent in links:
        children[parent].append(child)
    heads: dict[str, tuple[str, set[str]]] = {}  # By subdomain: its domain, and its members.
    for top in sorted(terms.keys() - {child for child, _ in links}) if links else ():
        own = top if top in children else ""
        heads.setdefault(own, (own, set()))[1].add(top)
        for child in children.get(top, ()):
            if child in children:
                heads.setdefault(child, (top, _subtree(child, children)))
            else:
                heads[top][1].add(child)
    named = terms | {"": Term("concept", "", "other")}
    groups = [replace(named[code], level="subdomain") for code in heads]
    groups += {replace(named[domain], level="domain") for domain, _ in heads.values()}
    return Thesaurus(
        NAME,
        [*terms.values(), *groups],
        domain_of=[(code, domain) for code, (domain, _) in heads.items()],
        memberships=[(id_, code) for code, (_, members) in heads.items() for id_ in members],
        broader=links,
        related=related,
        derived_groups=True,
    )


def _subtree(head: str, children: dict[str, list[str]]) -> set[str]:
    found, waiting = set(), [head]
    while waiting:
        if (id_ := waiting.pop()) not in found:
            found.add(id_)
            waiting += children.get(id_, ())
    return found
