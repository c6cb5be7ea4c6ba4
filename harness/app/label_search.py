"""The labels of a data set as the browser needs them: searched by name, and with their links."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from eurovoc import Term
from harness.core.labels import LabelSpace


def term_key(term: Term) -> str:
    return f"{term.level}:{term.id}"


def _normal(text: str) -> str:
    return " ".join(text.split()).casefold()


class LabelDirectory:
    """`training_counts` is by column of the labels, and None for a thesaurus alone."""

    def __init__(self, labels: LabelSpace, training_counts: np.ndarray | None) -> None:
        self._thesaurus = thesaurus = labels.thesaurus
        self.counts: Mapping[Term, int] | None = None
        if training_counts is not None:
            self.counts = dict(zip(labels.terms, training_counts.tolist(), strict=True))
        known = (thesaurus.domains, thesaurus.subdomains, thesaurus.concepts) if thesaurus else ()
        if thesaurus and thesaurus.derived_groups:  # Its domains repeat its top concepts.
            known = (thesaurus.concepts,)  # type: ignore[assignment]
        terms = [*(term for level in known for term in level.values()), *labels.terms]
        self.terms = {term_key(term): term for term in terms}

    def parents(self, term: Term) -> list[Term]:
        return self._thesaurus.parents(term) if self._thesaurus else []

    def related(self, term: Term) -> list[Term]:
        return (
            self._thesaurus.related(term.id) if self._thesaurus and term.level == "concept" else []
        )

    def path(self, term: Term) -> list[Term]:
        return self._thesaurus.path(term) if self._thesaurus else [term]

    @cached_property
    def _children(self) -> dict[Term | None, list[Term]]:
        children: dict[Term | None, list[Term]] = defaultdict(list)
        for term in self.terms.values():
            for parent in self.parents(term) or [None]:  # type: ignore[list-item]
                children[parent].append(term)
        return children

    def children(self, term: Term | None) -> list[Term]:
        """The top terms for None. Those with the most training documents come first."""
        counts = self.counts or {}
        return sorted(
            self._children.get(term, ()), key=lambda t: (-counts.get(t, 0), _normal(t.name))
        )

    def search(self, query: str) -> list[Term]:
        """Exact matches first, then whole words of a name, and then any other match."""
        wanted, found = _normal(query), []
        word = re.compile(rf"(?<!\w){re.escape(wanted)}(?!\w)")
        for term in self.terms.values():
            name, others = _normal(term.name), [*map(_normal, term.alternative_names)]
            if wanted == term.id.casefold() or any(wanted in text for text in (name, *others)):
                matches = (
                    query.strip() == term.name,
                    wanted == name,
                    wanted == term.id.casefold(),
                    wanted in others,
                    bool(word.search(name)),
                    wanted in name,
                )
                order = [not match for match in matches], term.level != "concept", len(name), name
                found.append((order, term))
        return [term for _, term in sorted(found, key=lambda pair: pair[0])]
