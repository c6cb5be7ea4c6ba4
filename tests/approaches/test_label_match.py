import numpy as np
import pytest

from approaches.label_match import LabelMatch, LabelMatchConfig
from harness import (
    Context,
    Document,
    HarnessError,
    LabelSpace,
    Split,
    indicator_matrix,
    score_densely,
)
from harness.backbones import resolve_backbone
from harness.text import NameMatcher, TextAnalysis
from tests.support import plan_of

PLAIN = {"text_phrase": 0.5, "title_words": 0.5, "text_words": 0.25, "title_ngrams": 0}
PLAIN |= {"rarity_power": 1, "other_stemmer": None}
NAMES = ["buch", "haus", "kind", "wald"]


def fit(demo, train, backbone=None, validation=None, **options):
    approach = LabelMatch(
        LabelMatchConfig(**options), Context(demo.labels, chosen_backbone=backbone)
    )
    approach.fit(train, train if validation is None else validation)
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
    few = demo.split("validation", 5)
    scores = score_densely(fit(demo, train, validation=few), documents)
    assert [demo.labels.names[c] for c in np.flatnonzero(scores[0] > -np.inf)] == ["sweet corn"]
    unlabelled = Split(train.documents, None)
    again = fit(demo, unlabelled, validation=few)
    np.testing.assert_array_equal(score_densely(again, documents), scores)


def test_the_embedding_adds_the_cosine_of_title_and_name(demo, tiny_bert):
    train, documents = demo.splits["train"], [Document("", "wine"), Document("", "a longer title")]
    plain = fit(demo, train, **PLAIN).score(documents)
    both = fit(demo, train, resolve_backbone(str(tiny_bert)), embedding=3).score(documents)
    wine = demo.labels.names.index("wine")
    assert both[0, wine] - plain[0, wine] == pytest.approx(3, abs=1e-4)
    assert np.isfinite(both).all()


def synthetic(document_of, count):
    documents = [document_of(n % 4) for n in range(count)]
    return Split(documents, indicator_matrix([[n % 4] for n in range(count)], 4))


def chosen(document_of, count=40, **options):
    """With no training split."""
    approach = LabelMatch(LabelMatchConfig(**options), Context(LabelSpace(NAMES), headline="P@1"))
    approach.fit(synthetic(document_of, 0), synthetic(document_of, count))
    return approach


def best_labels(approach, document_of):
    scores = score_densely(approach, [document_of(n) for n in range(4)])
    return scores.argmax(axis=1).tolist()


def misleading_title(n):
    return Document("", NAMES[n - 1], f"{NAMES[n]} and {NAMES[n]}")


def inflected(n):
    return Document("", body=["Büchern", "Häusern", "Kindern", "Wäldern"][n])


def compound(n):
    return Document("", f"{NAMES[n]}preis")


@pytest.mark.parametrize("document_of", [misleading_title, inflected, compound])
def test_validation_finds_what_the_plain_settings_miss(document_of, tmp_path):
    assert best_labels(chosen(document_of, **PLAIN), document_of) != [0, 1, 2, 3]
    approach = chosen(document_of)
    assert approach.config.other_stemmer == ("german" if document_of is inflected else None)
    approach.save(tmp_path)
    loaded = LabelMatch(LabelMatchConfig(), approach.context)
    loaded.load(tmp_path)
    assert best_labels(loaded, document_of) == [0, 1, 2, 3]


@pytest.mark.parametrize("count", [0, 29])
def test_too_few_validation_documents_give_the_plain_settings(count):
    assert chosen(misleading_title, count).choices == PLAIN


def test_a_gain_on_a_few_documents_is_not_believed():
    documents = [Document("", NAMES[n % 4]) for n in range(40)]
    documents[:3] = map(misleading_title, range(3))
    validation = Split(documents, synthetic(compound, 40).gold)
    approach = LabelMatch(LabelMatchConfig(), Context(LabelSpace(NAMES), headline="P@1"))
    assert approach.choose(validation, validation) == PLAIN


def test_a_given_weight_or_stemmer_is_kept():
    assert "text_phrase" not in chosen(misleading_title, text_phrase=0.3).choices
    assert chosen(inflected, analysis={"stemmer": "french"}).config.other_stemmer is None
    for overrides, expected in (({}, "auto"), ({"text_analysis.stemmer": None}, None)):
        assert plan_of("label_match", overrides=overrides).settings.config.other_stemmer == expected
    with pytest.raises(HarnessError, match="other_stemmer: choose auto, null"):
        plan_of("label_match", overrides={"other_stemmer": "elvish"})
