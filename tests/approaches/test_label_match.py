import numpy as np
import pytest

from approaches.label_match import LabelMatch, LabelMatchConfig
from harness import Context, Document, LabelSpace, Split, score_densely
from harness.backbones import resolve_backbone
from harness.text import NameMatcher, TextAnalysis


def fit(demo, train, backbone=None, **options):
    approach = LabelMatch(
        LabelMatchConfig(**options), Context(demo.labels, chosen_backbone=backbone)
    )
    approach.fit(train, train)
    return approach


def test_phrases_are_whole_words_within_one_document():
    matcher = NameMatcher(
        LabelSpace(["sugar (EU)", "white sugar", "x"]), TextAnalysis(stemmer="english")
    )
    titles = ("White SUGARS, sugar, sugary and white", "sugar", "")
    found = matcher.find([Document("", title) for title in titles], ("title",))
    assert found.any_name.toarray().tolist() == [[2, 1, 0], [1, 0, 0], [0, 0, 0]]
    assert found.outermost.toarray().tolist() == [[1, 1, 0], [1, 0, 0], [0, 0, 0]]
    coverage = matcher.coverage(found, np.ones(found.words.shape[1]))
    assert coverage.tolist() == [[1, 1, 0], [1, 0.5, 0], [0, 0, 0]]


def test_alternative_names_match_and_no_training_label_is_read(demo):
    train, documents = demo.splits["train"], [Document("", "Rules on maize")]
    scores = score_densely(fit(demo, train), documents)
    assert [demo.labels.names[c] for c in np.flatnonzero(scores[0] > -np.inf)] == ["sweet corn"]
    unlabelled = Split(train.documents, None)
    np.testing.assert_array_equal(score_densely(fit(demo, unlabelled), documents), scores)


def test_the_embedding_adds_the_cosine_of_title_and_name(demo, tiny_bert):
    train, documents = demo.splits["train"], [Document("", "wine"), Document("", "a longer title")]
    plain = fit(demo, train).score(documents)
    both = fit(demo, train, resolve_backbone(str(tiny_bert)), embedding=3).score(documents)
    wine = demo.labels.names.index("wine")
    assert both[0, wine] - plain[0, wine] == pytest.approx(3, abs=1e-4)
    assert np.isfinite(both).all()
