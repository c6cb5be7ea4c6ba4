"""The fast paths give what the plain ones do."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from harness import TEXT_FIELDS, Document, LabelSpace
from harness.core.document_table import DocumentTable
from harness.text import (
    TEXT_AND_TITLE,
    DocumentIndex,
    NameMatcher,
    TextAnalysis,
    Tfidf,
    TfidfBlock,
    nearest,
    rarity,
    stack_rows,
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


def test_stacked_rows_are_an_ordinary_matrix():
    first = np.array([1, 2], np.float32), np.array([0, 2], np.int32), np.array([0, 0, 2])
    second = np.array([3], np.float32), np.array([1], np.int32), np.array([0, 1])
    matrix, other = stack_rows([first, second], 4), stack_rows([second, first], 4)
    matrix.check_format()
    assert matrix.toarray().tolist() == [[0, 0, 0, 0], [1, 0, 2, 0], [0, 3, 0, 0]]
    assert (other @ np.ones(4)).tolist() == [3, 0, 3]


def test_a_table_gives_the_same_words_in_any_order_of_asking(demo, monkeypatch):
    monkeypatch.setattr("harness.text.corpus_words._BYTES_AT_ONCE", 3000)
    table, analysis = DocumentTable.of(list(demo.splits["test"].documents)), TextAnalysis()
    parts = [table.take(rows) for rows in ([5, 5, 2], [], range(1, 40), range(len(table)), [2])]
    # All are asked for first: later rows must not disturb what was returned for earlier ones.
    for part, words in [(part, words_of_each(part, ["all"], analysis)) for part in parts]:
        expected = [word_ids(document.text).tolist() for document in part]
        assert [ids.tolist() for ids in words] == expected
        assert words.joined().tolist() == [word for ids in expected for word in ids]


@pytest.mark.parametrize("threads", [1, 3])
def test_document_frequencies_do_not_depend_on_the_threads(monkeypatch, threads):
    monkeypatch.setattr("harness.text.tfidf.thread_count", lambda: threads)
    documents = [Document("", f"all w{n} w{n} half{n % 2}") for n in range(3000)]
    tfidf = Tfidf.fit([TfidfBlock(word_pairs=False)], documents)
    counts = np.round(3001 / np.exp(tfidf.idf[0] - 1) - 1)
    assert sorted(counts) == [1] * 3000 + [1500, 1500, 3000]
