"""The fast paths give what the plain ones do."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from harness import TEXT_FIELDS, Document, LabelSpace
from harness.text import (
    TEXT_AND_TITLE,
    DocumentIndex,
    NameMatcher,
    TextAnalysis,
    nearest,
    rarity,
    word_ids,
)
from harness.text.corpus_words import words_of_each

AWKWARD = "aS sΣ.'^:`+#_-<=\n\t\x0b\x1c\x00\xa0é\u0301\u0338\u0307İß\u00ad中ก\u0e31😀\ud800ﬁ½"


@pytest.mark.parametrize(
    "analysis",
    [
        TextAnalysis(tokens="alphanumeric", stemmer="english-plurals"),
        TextAnalysis(stemmer="german"),
        TextAnalysis(tokens="characters"),
    ],
    ids=str,
)
@settings(deadline=None, max_examples=150, database=None)
@given(st.lists(st.text(st.sampled_from(AWKWARD), max_size=12), min_size=1, max_size=4))
@example(["C++ and C#, c+d", "", " "])
def test_a_corpus_is_cut_into_the_words_of_its_single_texts(analysis, texts):
    words = words_of_each([Document("", text) for text in texts], ["title"], analysis)
    assert [ids.tolist() for ids in words] == [word_ids(text, analysis).tolist() for text in texts]


@pytest.mark.parametrize("count", [1, 30, 9999])
def test_the_inverted_index_finds_the_neighbours_of_the_dense_matrix(demo, count):
    index = DocumentIndex.fit(TEXT_AND_TITLE, demo.splits["train"].documents)
    documents = [*demo.splits["test"].documents, Document("empty")]
    positions, cosines = nearest(index.similarities(documents), count)
    found = index.nearest(documents, count)
    np.testing.assert_allclose(found[1], cosines, atol=1e-6)
    assert (found[0] == positions).mean() > 0.999


@pytest.mark.slow
def test_coverage_is_the_best_share_of_any_name(demo):
    matcher, documents = NameMatcher(demo.labels), demo.splits["test"].documents[:40]
    mentions = matcher.find(documents, TEXT_FIELDS)
    ones = np.ones(mentions.words.shape[1])
    expected = [
        [
            max(
                np.isin(np.unique(word_ids(name)), word_ids(document.text)).mean()
                for name in (term.name, *term.alternative_names)
            )
            for term in demo.labels.terms
        ]
        for document in documents
    ]
    np.testing.assert_allclose(matcher.coverage(mentions, ones), expected, rtol=1e-6)
    weights, (rows, columns) = rarity(mentions.words), np.indices((40, 48)).reshape(2, -1)
    at_pairs = matcher.coverage_at(mentions, weights, rows, columns)
    np.testing.assert_array_equal(at_pairs, matcher.coverage(mentions, weights).ravel())


@given(st.lists(st.text(), min_size=1))
@settings(database=None, deadline=None)
def test_labels_in_an_array_keep_pythons_order(ids):
    labels = LabelSpace(ids)
    assert labels.ids == sorted(set(ids))
    assert labels.ids_at(labels.columns_of(ids)) == ids
    assert labels.columns_of([max(ids) + "?"]).tolist() == [-1]
