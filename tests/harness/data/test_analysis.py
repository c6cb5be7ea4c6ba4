"""Pairs and communities of labels: exact on usual corpora, and bounded on unusual ones."""

from collections import Counter
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import harness
from harness.core.documents import indicator_matrix
from harness.data import analysis, cooccurrence
from harness.data.communities import louvain
from harness.data.cooccurrence import most_frequent_pairs
from harness.reports.corpus import corpus_tables
from tests.memory_cap import memory_cap
from tests.support import write_jsonl


def random_rows(seed, documents=60):
    rng = np.random.default_rng(seed)
    return [
        sorted({*(rng.random(rng.integers(9)) ** 3 * 40).astype(int)}) for _ in range(documents)
    ]


def as_items(pairs):
    return list(zip(zip(pairs.first, pairs.second, strict=True), pairs.documents, strict=True))


@pytest.mark.parametrize("is_within", [True, False])
@pytest.mark.parametrize("budget", [0, 150, 400, 10**6])
@pytest.mark.parametrize("count", [2, 30, 10_000])
def test_pairs_are_those_of_plain_counting_or_say_what_is_left_out(
    is_within, budget, count, monkeypatch
):
    for name, value in {"_PAIRS": budget, "_PAIRS_AN_ENTRY": 0.2, "_PAIRS_AT_ONCE": 25}.items():
        monkeypatch.setattr(cooccurrence, name, value)
    left, right = random_rows(0), random_rows(1)
    each = [combinations(own, 2) for own in left] if is_within else map(product, left, right)
    counts = Counter(pair for pairs in each for pair in pairs)
    expected = sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:count]
    second = None if is_within else indicator_matrix(right, 40)
    found = most_frequent_pairs(indicator_matrix(left, 40), second, count)
    if budget == 10**6 or count == 10_000:
        assert (found.labels_paired is None) == (budget == 10**6)
    assert all(counts[pair] == documents for pair, documents in as_items(found))
    certain = [item for item in expected if item[1] > found.others_at_most]
    assert as_items(found)[: len(certain)] == certain


@pytest.mark.slow
def test_communities_are_as_modular_as_those_of_networkx():
    networkx = pytest.importorskip("networkx")
    graph = networkx.convert_node_labels_to_integers(networkx.les_miserables_graph())
    found = louvain(sparse.csr_array(networkx.to_scipy_sparse_array(graph, dtype=np.float32)))
    ours = [set(np.flatnonzero(found == number).tolist()) for number in np.unique(found)]
    theirs = networkx.community.louvain_communities(graph, seed=0)
    modularity = networkx.community.modularity
    assert modularity(graph, ours) == pytest.approx(modularity(graph, theirs), abs=0.005)


def corpus(*more):
    """Two groups of labels that share no document."""
    labels = [*[["a", "b", "c"]] * 4, *[["a", "b"]] * 2, *[["x", "y"]] * 3, *more]
    rows = [{"text": f"text {n}", "labels": own} for n, own in enumerate(labels)]
    for name, own in (("train", rows), ("dev", [{"text": "v"}]), ("test", [{"text": "t"}])):
        write_jsonl(Path("corpus", f"{name}.jsonl"), [{"labels": ["a"]} | row for row in own])
    return analysis.Analysis(harness.load_dataset("corpus"))


def pairs_and_communities(found):
    tables = {table.title: table for table in corpus_tables(found)}
    return tables["Most often together in training"], tables["Largest Louvain communities"]


@pytest.mark.slow
def test_a_document_with_20000_labels_costs_little_and_is_reported():
    pairs, communities = pairs_and_communities(corpus())  # It imports and compiles too.
    usual = [["a", "b", "6"], ["a", "c", "4"], ["b", "c", "4"], ["x", "y", "3"]]
    assert (pairs.texts, pairs.note) == (usual, "")
    assert communities.note == "There are 2, among the labels that share a document."
    found = corpus(["a", "b", *(f"rare{n:05}" for n in range(19_998))])
    with memory_cap(megabytes=100):
        pairs, communities = pairs_and_communities(found)
    assert pairs.texts[:5] == [["a", "b", "7"], *usual[1:], ["a", "rare00000", "1"]]
    assert pairs.note.startswith("Only the 3,165 most frequent labels were paired.")
    assert communities.texts == [["3", "a; b; c"], ["2", "x; y"]]
    assert "Documents with over 1,000 labels are left out (1)." in communities.note


@pytest.mark.slow
def test_communities_from_a_sample_say_so(monkeypatch):
    monkeypatch.setattr(analysis, "_MOST_PAIRS_IN_GRAPH", 35)  # Of 34, and then of 36.
    assert corpus().communities.sample is None
    communities = pairs_and_communities(corpus(["x", "y"]))[1]
    assert communities.note.endswith("They come from a random sample of 9 training documents.")
