from dataclasses import replace

import numpy as np
import pytest

import harness
from harness import Document, Split, indicator_matrix
from harness.text import TextAnalysis, Tfidf, auto_features, choose_features

LETTERS = list("abcdefghijklmnopqrstuvwxyz")
HAN = [chr(0x4E00 + n) for n in range(3000)]


def words(count, letters=LETTERS, length=9):
    return ["".join(own) for own in np.random.default_rng(0).choice(letters, (count, length))]


def corpus(vocabulary, length, titles=(), labels=50):
    rng = np.random.default_rng(1)
    documents = [
        Document(
            str(n),
            " ".join(rng.choice(titles, 4)) if titles else "",
            " ".join(rng.choice(vocabulary, length)),
        )
        for n in range(100)
    ]
    return Split(documents, indicator_matrix([[n % labels] for n in range(100)], labels))


def kinds(train):
    blocks = choose_features(train, TextAnalysis())
    return [(block.fields[0], block.analysis.tokens, block.word_pairs) for block in blocks]


def test_well_known_words_get_pairs_and_often_new_ones_get_character_ngrams():
    assert kinds(corpus(words(50), 60)) == [("all", "words", True)]
    assert kinds(corpus(words(5000), 60)) == [("all", "words", False), ("all", "characters", False)]
    assert kinds(corpus(words(5000), 8)) == [("all", "words", True), ("all", "characters", False)]


def test_a_script_without_spaces_keeps_its_pairs():
    assert kinds(corpus(HAN, 60)) == [("all", "words", True)]


def test_the_title_has_the_same_share_however_many_blocks_it_gets():
    text, *title = choose_features(corpus(words(50), 60, words(5000)), TextAnalysis())
    assert [block.fields for block in (text, *title)] == [("content",), ("title",), ("title",)]
    assert np.hypot(*(block.weight for block in title)) == pytest.approx(0.85, abs=0.01)


@pytest.mark.parametrize("missing", ["title", "body"])
@pytest.mark.parametrize(("count", "fields"), [(10, ["content", "title"]), (11, ["all"])])
def test_title_and_text_share_their_terms_where_many_documents_lack_one(missing, count, fields):
    train = corpus(words(50), 60, words(50))
    lacking = [replace(document, **{missing: ""}) for document in train.documents[:count]]
    train = replace(train, documents=[*lacking, *train.documents[count:]])
    assert [field for field, *_ in kinds(train)] == fields


def test_a_large_text_loses_only_terms_that_are_commoner_than_any_label(monkeypatch):
    monkeypatch.setattr(auto_features, "_LARGE_FIELD", 1000)

    def limit(train):
        blocks = choose_features(train, TextAnalysis())
        Tfidf.fit(blocks, train.documents)  # It would refuse a limit that drops nearly all.
        return blocks[0].max_documents

    assert limit(corpus(words(2000), 60)) == 10
    assert limit(corpus(words(2000), 60, labels=4)) == 50
    assert limit(corpus(words(20), 60)) is None


def test_chosen_words_follow_the_runs_text_analysis():
    overrides = {"text_analysis.stemmer": "german"}
    record = harness.run("knn", dataset="demo", overrides=overrides, mlflow=False).record
    assert record.config["features"]["blocks"] == "auto"
    assert record.choices["features"][0]["analysis"]["stemmer"] == "german"
