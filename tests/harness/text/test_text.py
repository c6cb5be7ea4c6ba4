import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from harness import TEXT_FIELDS, Document
from harness.text import TextAnalysis, Tfidf, TfidfBlock, word_ids
from harness.text.words import singular


def test_similarities_equal_scikit_learns(demo):
    train, test = (demo.splits[name].documents for name in ("train", "test"))
    ours = Tfidf.fit([TfidfBlock(fields=TEXT_FIELDS, min_documents=2, max_documents=200)], train)
    words = TfidfVectorizer().build_analyzer()
    theirs = TfidfVectorizer(
        tokenizer=lambda text: [singular(word) for word in words(text)],
        token_pattern=None,
        ngram_range=(1, 2),
        sublinear_tf=True,
        min_df=2,
        max_df=200,
    ).fit([document.text for document in train])
    a, b = ours.transform(test), theirs.transform([document.text for document in test])
    assert a.shape == b.shape
    np.testing.assert_allclose((a @ a.T).toarray(), (b @ b.T).toarray(), atol=1e-5)


def test_case_plurals_and_composed_letters_fold():
    plurals = TextAnalysis(tokens="alphanumeric", stemmer="english-plurals")
    assert list(word_ids("Export REFUNDS, duties\u00a0taxes rose\u0301", plurals)) == list(
        word_ids("export refund duty tax ros\u00e9")
    )


def test_empty_documents_and_blocks_give_zeros(tmp_path):
    blocks = [TfidfBlock(fields=("title",)), TfidfBlock(fields=("body",))]
    Tfidf.fit(blocks, [Document("a", "one two")]).save(tmp_path / "terms.npz")
    found = Tfidf.load(blocks, tmp_path / "terms.npz").transform(
        [Document("b"), Document("c", "two")]
    )
    assert found.sum(axis=1).tolist() == [0, 1]
