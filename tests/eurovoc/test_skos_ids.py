"""A concept's id depends on other concepts only where they claim the same one."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eurovoc import read_skos
from harness import HarnessError
from harness.data.labels.taxonomies import LabelResolver


def uri(number):
    return f"http://example.org/{number}"


@pytest.mark.slow
@settings(max_examples=25, deadline=None)
@given(st.lists(st.none() | st.integers(0, 6).map(str), min_size=1, max_size=7))
def test_a_notation_means_its_own_concept_or_is_refused(notations):
    """The ends of the URIs are numbers too, and could be mistaken for notations."""
    lines = ["@prefix skos: <http://www.w3.org/2004/02/skos/core#> ."]
    for number, notation in enumerate(notations):
        written = f'; skos:notation "{notation}"' if notation else ""
        lines.append(f'<{uri(number)}> a skos:Concept; skos:prefLabel "c{number}"{written} .')
    Path("t.ttl").write_text("\n".join(lines))
    thesaurus = read_skos(Path("t.ttl"))
    resolver = LabelResolver(thesaurus)
    assert len(thesaurus.concepts) == len(notations)
    for number, notation in enumerate(notations):
        id_ = resolver.resolve(uri(number), "here")
        assert thesaurus.concepts[id_].name == f"c{number}"
        if notation is None:
            assert id_ == (uri(number) if str(number) in notations else str(number))
        elif notations.count(notation) == 1:
            assert id_ == resolver.resolve(notation, "here") == notation
        else:
            with pytest.raises(HarnessError, match=f"'{notation}' names the .*{uri(number)}"):
                resolver.resolve(notation, "here")
