"""Splits by date, in which nothing may be learned from later documents."""

from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness
from approaches.qa_multianswer.config import QaConfig
from approaches.qa_multianswer.examples import list_examples, tagger_rows
from approaches.qa_multianswer.lists import AnswerCounts
from approaches.rerank import Rerank
from approaches.rerank.families import FAMILIES
from harness import HarnessError, load_dataset
from harness.data.splitting.dates import date_parts
from tests.approaches.test_rerank import settled, with_eu_particulars
from tests.support import run_demo


def load(cells, rule="", suffix="csv"):
    table = pd.DataFrame(
        {"Issued": cells, "text": [f"t{n}" for n in range(len(cells))], "labels": "a"}
    )
    {"csv": table.to_csv, "xlsx": table.to_excel, "parquet": table.to_parquet}[suffix](
        f"all.{suffix}", index=False
    )
    Path("dataset.yaml").write_text(f"split: {{by: Issued, {rule}}}")
    return load_dataset(f"all.{suffix}")


def years(data):
    return [sorted({date.fromordinal(day).year for day in s.days}) for s in data.splits.values()]


def test_the_latest_documents_are_the_test_split_and_no_date_is_in_two(caplog):
    cells = [2000 + n % 10 for n in range(50)]
    assert years(load(cells))[1:] == [[2008], [2009]]
    assert years(load(cells, "test: 0.32"))[1:] == [[2006], [2007, 2008, 2009]]
    chosen = load(cells, "validation_from: 2005, test_from: 2008-01-01")
    assert years(chosen)[1:] == [[2005, 2006, 2007], [2008, 2009]]
    assert years(load([2000] * 99 + [2001, 2002])) == [[2000], [2001], [2002]]
    assert "not read" not in caplog.text


def test_every_spelling_of_a_date_gives_the_same_data():
    days = [datetime(2020, 1 + n % 12, 9, 8) for n in range(36)]
    spelled = [[f"{day:{form}}" for day in days] for form in ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d")]
    found = [*map(load, spelled), load(days, suffix="xlsx"), load(days, suffix="parquet")]
    assert len({data.fingerprint for data in found}) == 1
    mixed = load(["2019", "2020", "2021-05-01", "2021-01-02", "2021"])
    assert [len(split) for split in mixed.splits.values()] == [1, 1, 3]


@pytest.mark.parametrize(
    ("cells", "rule", "message"),
    [
        (["2020", "03/04/2020"], "", r"line 3 needs a year or a date"),
        (["2020", "2020-02-30"], "", "needs a year or a date"),
        (["2020", ""], "", "needs a year or a date"),
        (["2020", "2021"] * 9, "", "2 different dates"),
        (["2020", "2021", "2022"], "test_from: 2030", "leaves nothing for test"),
    ],
)
def test_dates_that_cannot_order_a_split_are_refused(cells, rule, message):
    with pytest.raises(HarnessError, match=message):
        load(cells, rule)


def test_given_splits_must_follow_their_dates_and_an_export_keeps_them(cli):
    data = load([2000 + n % 10 for n in range(50)])
    assert not cli("data", "export", "copy", "--dataset", "all.csv").code
    assert load_dataset("copy").fingerprint == data.fingerprint
    test = Path("copy/test.jsonl")
    test.write_text(test.read_text().replace("2009-", "1999-", 1))
    with pytest.raises(HarnessError, match="not in order of time"):
        load_dataset("copy")


@pytest.fixture(scope="module")
def dated(demo):
    days = np.random.default_rng(0).integers(20, size=200)
    return replace(with_eu_particulars(demo.split("train", 200)), days=days)


def with_other_labels(split, rows):
    gold = split.gold.tolil()
    gold[rows] = 1 - gold[rows].toarray()
    return replace(split, gold=gold.tocsr())


def test_each_fold_learns_from_earlier_dates_only(dated):
    folds = list(harness.round_robin_folds(dated, 3))
    assert all(fold.train.days.max() < fold.held_out.days.min() for fold in folds)
    assert folds[0].held_out.days.max() == 19
    held_out = np.concatenate([fold.rows for fold in folds])
    assert sorted(held_out) == harness.predictable_rows(dated).tolist()
    with pytest.raises(HarnessError, match="too few dates"):
        list(harness.round_robin_folds(replace(dated, days=np.zeros(200, int)), 3))


@pytest.mark.slow
def test_later_labels_reach_no_feature_of_the_reranker(demo, dated):
    config = settled(demo, dated, demo.split("validation", 20))

    def pairs(train, day):
        approach = Rerank(config, harness.Context(demo.labels))
        found = approach.training_examples(
            train, demo.split("validation", 20), list(FAMILIES)
        ).pairs
        # The thinning of easy pairs is random, and never drops one of the lead's best.
        return found.where(
            (dated.days[found.rows] == day) & (found.feature("source.tree.rank") < 5)
        )

    later, earlier = (
        with_other_labels(dated, np.flatnonzero(m)) for m in (dated.days >= 14, dated.days == 3)
    )
    before = pairs(dated, 14)
    assert len(before.rows)
    np.testing.assert_array_equal(pairs(later, 14).features, before.features)
    assert not np.array_equal(pairs(earlier, 14).features, before.features, equal_nan=True)


def test_later_labels_reach_no_prior_of_the_tagger(demo, dated):
    config = QaConfig(prior=True)

    def priors(train):
        rows = tagger_rows(train, config)
        examples = list_examples(train, rows, AnswerCounts.of(train, demo.labels), config, 0)
        early = {train.ids[row] for row in rows if train.days[row] < 14}
        return np.concatenate([e.query.shifts for e in examples if e.query.document.id in early])

    later = with_other_labels(dated, np.flatnonzero(dated.days >= 14))
    np.testing.assert_array_equal(priors(later), priors(dated))


@pytest.mark.slow
def test_a_run_hands_the_dates_to_the_folds(demo, dated, monkeypatch):
    from approaches.rerank import folds

    seen = []
    original = folds.round_robin_folds
    monkeypatch.setattr(folds, "round_robin_folds", lambda s, n: seen.append(s) or original(s, n))
    data = harness.Dataset("dated", "concepts", demo.labels, demo.splits | {"train": dated})
    run_demo("rerank", dataset=data, recipe="fast", sample=150, overrides={"boosting.trees": 2})
    np.testing.assert_array_equal(seen[0].days, data.split("train", 150).days)


@pytest.mark.parametrize(
    "text", ["2020-04-03", "03.04.2020", "3.4.2020", "3 Apr 2020", "3 April 2020", "April 3, 2020"]
)
def test_unambiguous_dates_agree(text):
    assert date_parts(text, "here") == (2020, 4, 3)
