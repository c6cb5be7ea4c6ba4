"""MAP, UFET-F1 and macro-F1 in tables and paired tests."""

import dataclasses
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import f1_score

import harness
from harness.evaluation.significance import over_seeds, paired_p_value
from harness.reports.leaderboard import leaderboard_tables
from harness.reports.tables.selection import Selection
from tests.support import run_demo

pytestmark = pytest.mark.usefixtures("toys")


def summands(selected, gold):
    both = np.stack([2 * (selected & gold), selected.astype(int) + gold], axis=-1)
    return sparse.csr_array(both.reshape(len(gold), -1).astype(float))


@pytest.mark.slow
def test_the_p_value_of_macro_f1_is_that_of_all_swaps():
    rng = np.random.default_rng(1)
    gold = rng.random((7, 6)) < 0.4
    one, other = (gold ^ (rng.random(gold.shape) < noise) for noise in (0.15, 0.35))

    def gap(swapped):
        sides = np.where(swapped, other, one), np.where(swapped, one, other)
        return abs(
            np.subtract(*(f1_score(gold, s, average="macro", zero_division=0) for s in sides))
        )

    # Swapping the last document too only mirrors a gap.
    gaps = np.array([gap(np.c_[[*swap, False]]) for swap in product([False, True], repeat=6)])
    exact = np.mean(gaps >= gaps[0] - 1e-12)
    first, second = summands(one, gold), summands(other, gold)
    assert 0.02 < exact < 0.9
    for pair in (first, second), (over_seeds([first] * 2), over_seeds([second] * 3)):
        assert paired_p_value(pair) == pytest.approx(exact, abs=0.015)
    assert paired_p_value((first, first)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("headline", ["MAP", "UFET-F1"])
def test_a_headline_ranks_tests_and_tunes(demo, headline):
    options = {"dataset": dataclasses.replace(demo, headline=headline), "sample": 60}
    good, _ = run_demo("epochs", **options), run_demo(overrides={"bonus": 0}, **options)
    assert good.record.history[-1][f"validation/{headline}"] == pytest.approx(
        good.record.metrics("validation")[headline]
    )
    rows = [row for row in harness.leaderboard() if row["protocol"] == "open"]
    assert [(r["headline"], r["standing"]) for r in rows] == [
        (headline, "best"),
        (headline, "lower"),
    ]
    low, high = rows[0]["intervals"][headline]
    assert low < good.metrics[headline] < high
    tuned = harness.tune("gated", trials=1, mlflow=False, final_run=False, **options)
    assert tuned.metric == headline


@pytest.mark.slow
def test_tables_say_how_deep_a_map_went_and_test_macro_f1(cli):
    whole, cut = run_demo(sample=60), run_demo("label_match", sample=60)
    run_demo("epochs", sample=60, overrides={"bonus": 0})
    lengths = np.diff(cut.scores().matrix.indptr)
    depth = f"top {lengths.min()}-{lengths.max()}"
    assert (whole.record.cut_at(), cut.record.cut_at()) == (None, (lengths.min(), lengths.max()))
    for form in ("table", "markdown", "latex", "html"):
        text = cli("leaderboard", "--metrics=MAP,MAP@5", f"--format={form}").out
        assert ("top N" in text, f"{lengths.min()}-{lengths.max()}" in text) == (True, True)
    assert harness.summary(metrics="MAP,MAP@5").to_markdown().count(depth) == 1
    assert depth in harness.compare(whole, cut, metrics="MRR").to_table().texts[0][4]
    table = leaderboard_tables(Path("results"), Selection.of(metrics="macro-F1"))[0]
    assert (table.texts[-1][0], table.texts[-1][4]) == ("epochs", "worse (p < 0.05)")


@pytest.mark.slow
def test_an_import_without_a_threshold_has_no_ufet_f1(demo):
    data = dataclasses.replace(demo, headline="UFET-F1")
    run = harness.import_predictions(data.splits["test"].gold, "Oracle", data)
    assert (run.metrics["UFET-F1"], run.record.copies_in_test.headline_without) == (None, None)
    assert harness.leaderboard()[0]["standing"] is None
