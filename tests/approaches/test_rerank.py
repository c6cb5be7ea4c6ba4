import copy
import json
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import harness
from approaches.rerank import Rerank, RerankConfig
from approaches.rerank.eu_acts import adoption_day, references
from approaches.rerank.families import FAMILIES, Batch, Candidates, Training
from approaches.rerank.folds import held_out_pairs
from approaches.rerank.pairs import Pairs
from harness import Context, Document, Split, score_densely
from harness.plugins.choosing import with_choices
from harness.plugins.recipes import recipes_of
from tests.support import run_demo

SOURCES = copy.deepcopy(recipes_of("rerank")["default"]["candidates"])
STATIC = {"subwords": False, "width": 32, "term_norm": 0.4}  # It then needs no backbone.
SOURCES["encoder"]["config"] = {"epochs": 2, "min_batches": 3, "static": STATIC}
for name, top in {"tree": 30, "encoder": 20, "match": 15}.items():
    SOURCES[name]["top"] = top
QUICK = {
    "candidates": SOURCES,
    "lead": "tree",
    "ranking": "learned",
    "folds": 3,
    "boosting": {"trees": 30, "learning_rate": 0.3},
}


def with_eu_particulars(split):
    """Numbers, dates and citations, so that every family has something to read."""
    documents = [
        replace(
            document,
            title=f"Regulation (EC) No {n + 1}/2001 of {n % 28 + 1} May {1990 + n % 9} amending "
            f"Regulation (EC) No {n // 2}/2001. {document.title}",
            body=f"See Regulations (EC) No {n + 1}/2001 and No {n + 3}/2001.",
        )
        for n, document in enumerate(split.documents)
    ]
    return Split(documents, split.gold)


@pytest.fixture(scope="module")
def splits(demo):
    return [with_eu_particulars(demo.split(name, 150)) for name in demo.splits]


def settled(demo, train, validation):
    """`QUICK`, with the choices that are made before any fitting."""
    approach = Rerank(RerankConfig(**QUICK), Context(demo.labels))
    return with_choices(approach.config, approach.choose(train, validation))


def fit(demo, train, validation, cache=None, **options):
    approach = Rerank(RerankConfig(**QUICK | options), Context(demo.labels, cache=cache))
    approach.fit(train, validation)
    return approach


@pytest.fixture(scope="module")
def fitted(demo, splits):
    return fit(demo, *splits[:2])


@pytest.mark.slow
def test_no_training_documents_own_labels_reach_its_features(demo, splits):
    train, validation, _ = splits
    config, families = settled(demo, train, validation), [n for n in FAMILIES if n != "recency"]

    def features(gold):
        folds = held_out_pairs(
            Split(train.documents, gold),
            validation,
            config,
            families,
            Context(demo.labels),
        )
        return Pairs.joined(list(folds))

    before = features(train.gold)
    assert {name.split(".")[0] for name in before.names} == {"source", *families}
    assert set(before.rows) == set(range(len(train)))
    for row in (30, 31, 32):  # One in each fold.
        gold = train.gold.tolil()
        gold[[row]] = 1 - gold[[row]].toarray()
        after = features(gold.tocsr())
        own, others = ([p.where(p.rows == r) for p in (before, after)] for r in (row, row + 1))
        np.testing.assert_array_equal(own[0].columns, own[1].columns)
        np.testing.assert_array_equal(own[0].features, own[1].features)
        # The change is one that features can see: a document of another fold does.
        assert not np.array_equal(others[0].features, others[1].features, equal_nan=True)


@pytest.mark.slow
def test_scores_depend_on_neither_ids_nor_the_batch(fitted, splits):
    documents = splits[2].documents[:20]
    renamed = [replace(document, id="31999R0001") for document in reversed(documents)]
    expected = score_densely(fitted, documents)
    np.testing.assert_allclose(score_densely(fitted, renamed)[::-1], expected, rtol=1e-5)
    np.testing.assert_allclose(score_densely(fitted, documents[:1]), expected[:1], rtol=1e-5)


@pytest.mark.slow
def test_every_family_is_saved_and_loaded(fitted, splits, demo, tmp_path):
    documents = [*splits[2].documents[:20], Document("empty")]
    fitted.save(tmp_path)
    loaded = Rerank(fitted.config, Context(demo.labels))
    loaded.load(tmp_path)
    np.testing.assert_array_equal(
        score_densely(loaded, documents), score_densely(fitted, documents)
    )


def test_other_labels_follow_the_candidates_in_the_leads_order(demo, splits):
    few = {"tree": {"approach": "label_tree", "top": 3}, "knn": None}
    approach = fit(demo, *splits[:2], candidates=few, families=dict.fromkeys(FAMILIES, False))
    documents = splits[2].documents[:10]
    ours, lead = (
        harness.top_k(a.score(documents), 20) for a in (approach, approach.stage.sources["tree"])
    )
    np.testing.assert_array_equal(np.sort(ours[:, :3]), np.sort(lead[:, :3]))
    np.testing.assert_array_equal(ours[:, 3:], lead[:, 3:])


@pytest.mark.slow
def test_an_unseen_label_can_win_and_eu_families_turn_themselves_off(demo):
    train, families = demo.splits["train"], {"hierarchy": False, "dates": True}
    approach = fit(demo, train, demo.splits["validation"], families=families)
    off = {"citations", "dates", "hierarchy", "recency"}
    assert set(FAMILIES) - set(approach.stage.families) == off
    unseen = np.flatnonzero(train.label_counts == 0)
    documents = [Document("", f"Decision on {demo.labels.names[column]}") for column in unseen]
    assert score_densely(approach, documents).argmax(axis=1).tolist() == unseen.tolist()


@pytest.mark.slow
def test_cached_folds_are_reused_only_for_the_same_data(demo, splits):
    train, validation, test = splits
    options = {"cache": Path("cache"), "held_out_folds": 1}
    cold, warm = (fit(demo, train, validation, **options) for _ in range(2))
    other = fit(demo, Split(train.documents, train.gold[::-1]), validation, **options)
    assert [a.context.notes.warm_cache for a in (cold, warm, other)] == [False, True, False]
    np.testing.assert_array_equal(
        score_densely(cold, test.documents), score_densely(warm, test.documents)
    )


def test_ngrams_find_a_name_inside_a_compound_and_agreement_ranks_the_blend():
    names = {"a": "Wasserkraftwerk", "b": "Mathematik"}
    labels = harness.LabelSpace([]).plus(names)
    train = Split([Document("", "Mathematik")], harness.indicator_matrix([[1]], 2))
    config, candidates = RerankConfig(**QUICK), Candidates(*np.array([[0, 0, 1], [0, 1, 1]]))
    documents = [Document("", "Kleinwasserkraftwerke"), Document("", "X", body="Mathematik")]
    scores = {"one": [[1.0, 3], [0, 2]], "other": [[9.0, 1], [0, 0]]}
    batch = Batch(documents, None, {}, {k: sparse.csr_array(v) for k, v in scores.items()})
    found = {}
    for kind in (FAMILIES["name_ngrams"], FAMILIES["agreement"]):
        family = kind(labels, train.gold, kind.learn(Training(train, labels, config, {})), config)
        batch = replace(
            batch, readings={n: read(documents) for n, read in family.readers().items()}
        )
        found |= family.features(batch, family.evidence(batch), candidates)
    # All of its 14 n-grams, but for those at the start and at the end of the word.
    assert found["title_coverage"] == pytest.approx([12 / 14, 0, 0])
    assert found["text_coverage"] == pytest.approx([12 / 14, 0, 1])
    assert found["mean"] == pytest.approx([0.575, 0.425, 0.5])
    assert found["mean_rank"].tolist() == [0, 1, 0]


def test_a_data_sets_section_can_bring_in_a_backbone(tiny_bert):
    section = {"backbone": str(tiny_bert), "embedding": 1}
    Path("own.yaml").write_text(json.dumps({"on_datasets": {"demo": section}}))
    assert (
        run_demo("label_match", config="own.yaml", sample=5).record.backbone == "folder:tiny-bert"
    )


@pytest.mark.slow
def test_a_candidates_config_is_checked_and_recorded(toys):
    with pytest.raises(harness.HarnessError, match="label_tree: unknown key 'epochs'"):
        harness.run("rerank", overrides={"candidates.tree.config.epochs": 1})
    changes = {"candidates.mine": {"approach": "epochs"}, "boosting.trees": 2}
    changes |= {"candidates.encoder.config": SOURCES["encoder"]["config"], "folds": 2}
    record = run_demo("rerank", sample=40, overrides=changes).record
    assert record.config["candidates"]["mine"]["config"] == {"bonus": 1.0}
    assert record.history == []
    assert not run_demo("rerank", sample=40, overrides=changes, force=True).record.warm_cache


@pytest.mark.parametrize(
    ("title", "own", "cited", "day"),
    [
        (
            "Commission Regulation (EC) No\xa0464/2007 of 26\xa0April 2007 amending Regulations "
            "(EC) No 1/2003 and (EEC) No 2/92",
            [1_0464_2007],
            [1_0001_2003, 1_0002_0092],
            date(2007, 4, 26),
        ),
        (
            "96/23/EC: Commission Decision of 6 AUGUST 1996 under Directive 96/23/EC",
            [3_0096_0023],
            [2_0096_0023],
            date(1996, 8, 6),
        ),
        ("Minutes of 31 June 2001, page 1/2", [], [], None),
    ],
)
def test_numbers_and_dates_are_read_from_the_title(title, own, cited, day):
    document = Document("31958R0001", title)
    assert references(document)[:2] == (own, cited)
    assert adoption_day(document) == (day and day.toordinal())
