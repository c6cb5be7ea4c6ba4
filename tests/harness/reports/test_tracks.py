"""Tracks, cells without a result, published rows and ranks across data sets, on synthetic runs."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import harness
from benchmarks.synthetic_runs import write_run
from harness.reports.leaderboard import leaderboard_tables
from harness.reports.ranks import Ranking, rank_methods
from harness.reports.summary import Summary
from harness.reports.tables.choice import best_on_validation
from harness.reports.tables.grouping import grouped_tables, read_board
from harness.reports.tables.selection import Selection
from harness.store.non_results import NonResult, write_non_result
from harness.store.tracks import TUNED_RECIPE, Tuning
from tests.services import compile_latex

RESULTS = Path("results")
STATUSES = ("over budget", "not applicable", "failed")
FORMATS = ("table", "markdown", "latex", "csv", "json", "html")


def run(approach, percent, dataset="one", **fields):
    """So many percent of 100 documents are wholly right, and the others wholly wrong."""
    hits = np.zeros((100, 100), bool)
    hits[:percent, :5] = True
    return write_run(RESULTS, approach, hits, dataset, **fields)


def tuned(approach, percent, budget=5, trials=12, **fields):
    study = {"study": "s", "start": "0", "metric": "RP@5", "settings": {}, "is_standard": True}
    tuning = Tuning(trials=trials, minutes=budget - 0.2, budget_minutes=budget, **study)
    return run(approach, percent, track="tuned", recipe=TUNED_RECIPE, tuning=tuning, **fields)


def no_result(approach, status, dataset="one", **fields):
    hardware = {"processor": "x", "cores": 2, "memory_bytes": 1, "gpu": None, "system": "Linux"}
    content = dict.fromkeys(("limit", "backbone", "tuning_minutes", "identity", "commit"))
    content |= {"approach": approach, "approach_version": "1", "recipe": "default", "overrides": {}}
    content |= {"dataset": dataset, "task": "concepts", "seed": 0, "track": "defaults"}
    content |= {"seconds": 1, "hardware": hardware, "finished": "2100", "cause": "Why <b> & so."}
    write_non_result(RESULTS, NonResult(status=status, **content | fields))


def lines(**options):
    return {row[0]: row[1:] for row in harness.summary(**options).to_table().texts}


def test_a_value_that_equals_the_best_has_only_the_star():
    run("a", 40), run("b", 40), run("c", 39)
    assert [cells[-1] for cells in lines().values()] == ["40.00*", "40.00*", "39.00?"]


def test_a_data_set_that_is_left_out_of_the_ranks_is_still_shown():
    run("a", 40), run("b", 50), run("a", 60, "two")
    assert [cells[0] for cells in lines().values()] == ["1.50", "1.50"]
    selection = Selection(ranked_datasets=("one",))
    summary = Summary(read_board(RESULTS), selection)
    assert summary.ranking.mean_ranks == {"b": 1, "a": 2}
    assert "The mean rank is over one (synthetic)." in summary.note
    assert summary.to_table().texts[1][-1] == "60.00*"


def test_only_methods_that_have_run_on_all_the_ranked_data_sets_are_ranked():
    run("a", 90), run("b", 50), run("c", 40), run("c", 60, "two")
    selection = Selection(ranked_datasets=("one", "two"))
    no_result("b", "over budget", dataset="two")
    summary = Summary(read_board(RESULTS), selection)
    assert [row[:2] for row in summary.to_table().texts] == [
        ["b", "1.50"],
        ["c", "1.50"],
        ["a", "-"],
    ]
    assert "has none" in summary.note and "provisional" not in summary.note
    assert [cell["in_mean_rank"] for cell in summary.to_json()[2]["cells"]] == [False]
    run("d", 10, "three")
    summary = Summary(read_board(RESULTS), Selection(ranked_datasets=("one", "three")))
    assert summary.ranks == {} and "no method has run on every data set" in summary.note


def test_a_submitted_run_is_marked_and_never_stands_for_ones_own(cli):
    run("a", 40)
    run("a", 90, seed=1, submitted=True)
    assert {name: cells[-1][:5] for name, cells in lines().items()} == {
        "a (submitted)": "90.00",
        "a": "40.00",
    }
    assert [row["submitted"] for row in harness.leaderboard()] == [True, False]
    assert not best_on_validation(grouped_tables(RESULTS)[0]).record.submitted
    assert "default seed=1 (submitted)" in cli("leaderboard", "--format", "markdown").out


def test_a_summary_has_one_track_and_says_who_is_in_another(cli):
    run("a", 50), run("b", 60), tuned("a", 70)
    run("a", 90, track="free", overrides={"x": 1}), run("c", 99, track="free")
    assert lines() == lines(track="defaults") == {"b": ["1.00", "60.00*"], "a": ["2.00", "50.00†"]}
    assert "Only in another track: c." in harness.summary().note
    assert lines(track="tuned") == {"a": ["1.00", "70.00* (12 trials, 4.8 min)"]}
    assert list(lines(track="free")) == list(lines(approaches="a,c")) == ["c", "a"]
    assert list(lines(track="all")) == ["c", "a [free]", "a [tuned]", "b", "a [defaults]"]
    assert "unequal effort: defaults has b, a [defaults];" in harness.summary(track="all").note
    assert "No track has all" in cli("leaderboard", "--summary", "--approach=b,c").err
    rows = json.loads(cli("leaderboard", "--track=free", "--format=json").out)
    assert [(row["approach"], row["track"]) for row in rows] == [("c", "free"), ("a", "free")]
    with pytest.raises(harness.HarnessError, match="Did you mean 'defaults'"):
        harness.summary(track="default")


def test_tuned_rows_compare_at_one_budget_and_seeds_are_no_further_tries():
    tuned("a", 50, config={"x": 1}), tuned("a", 70, trials=20, seed=1, config={"x": 2})
    tuned("b", 55)
    longer = tuned("b", 90, budget=60)
    assert lines()["a"] == ["1.00", "60.00* ± 14.14 (16 trials, 4.8 min)"]
    assert "for 5 min. Left out: the runs that were tuned for 60 min." in harness.summary().note
    assert [*lines(approaches=longer.record.hash).values()] == [
        ["1.00", "90.00* (12 trials, 59.8 min)"]
    ]
    first = harness.leaderboard()[0]
    assert (first["tuning_trials"], first["tuning_minutes"]) == (12, 59.8)
    assert first["command"] == "harness tune --approach b --dataset one --minutes 60"


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("options", [(), ("--summary",)])
def test_every_format_says_why_a_cell_is_empty_and_what_tuning_took(form, options, cli):
    tuned("a", 50, trials=987)
    cell = {"track": "tuned", "tuning_minutes": 5}
    no_result("b", "over budget", **cell), no_result("c", "not applicable", **cell)
    no_result("a", "failed", "two", **cell)
    shown = cli("leaderboard", f"--format={form}", *options).out
    assert [text for text in (*STATUSES, "987", "4.8") if text not in shown] == []
    assert form in ("table", "csv", "json") or "<b> &" not in shown


def test_a_run_without_a_result_can_be_chosen_and_is_a_row_of_the_csv(cli):
    run("a", 50), no_result("b", "failed"), no_result("b", "failed", seed=1)
    assert leaderboard_tables(RESULTS)[0].texts[1][:4] == ["b", "-", "default (2 seeds)", "failed"]
    assert lines(approaches="b") == {"b": ["-", "failed"]}
    rows = csv.DictReader(cli("leaderboard", "--format=csv").out.splitlines())
    found = [(row["status"], row["RP@5"]) for row in rows]
    assert found == [("finished", "0.5"), ("failed", ""), ("failed", "")]
    assert list(harness.summary().to_pandas()["one (synthetic)", "status"]) == [
        "finished",
        "failed",
    ]
    assert "failed" in harness.leaderboard()._repr_html_()


def test_a_seed_without_a_result_takes_the_cell_but_an_old_attempt_does_not():
    run("a", 90), no_result("a", "over budget", seed=1)
    run("b", 50), no_result("b", "failed")
    run("c", 95), no_result("c", "failed", approach_version="2")
    assert lines() == {
        "b": ["1.00", "50.00*"],
        "a": ["2.50", "over budget"],
        "c": ["2.50", "failed"],
    }


def test_sets_without_a_training_split_are_ranked_apart():
    no_training = {"split_sizes": {"train": 0, "validation": 9, "test": 100}}
    run("a", 60), run("b", 50), run("b", 50, "two", **no_training)
    assert harness.summary().ranking.mean_ranks == {"a": 1, "b": 2}
    assert "The mean rank is over one (synthetic)." in harness.summary().note
    assert harness.summary(datasets="two").ranking.datasets == ["two (synthetic)"]


def test_a_method_is_unbeaten_unless_another_is_as_good_and_as_quick():
    for approach, percent, seconds in (("a", 90, 99), ("b", 80, 5), ("c", 70, 9), ("d", 60, 1)):
        run(approach, percent, seconds=seconds)
    no_result("e", "failed", seconds=0.1)
    assert harness.summary().ranking.unbeaten == ["a", "b", "d"]


def test_no_missing_cell_helps_a_method():
    rng, names = np.random.default_rng(0), list("abcde")
    quality = np.where(rng.random((6, 5)) < 0.3, np.nan, rng.integers(4, size=(6, 5)))
    before = rank_methods(names, list("uvwxyz"), quality, -quality)
    for dataset, method in np.argwhere(~np.isnan(quality)):
        fewer = quality.copy()
        fewer[dataset, method] = np.nan
        after, name = rank_methods(names, list("uvwxyz"), fewer, -fewer), names[method]
        assert after.mean_ranks[name] >= before.mean_ranks[name]
        assert after.time_ranks[name] >= before.time_ranks[name]


@pytest.mark.parametrize("methods", [3, 13, 60])
def test_friedmans_test_and_the_critical_difference_agree_with_scipy(methods):
    quality = np.random.default_rng(0).integers(5, size=(8, methods)) * 1.0
    found = rank_methods([*map(str, range(methods))], list("abcdefgh"), quality, quality)
    assert found.friedman_p == pytest.approx(stats.friedmanchisquare(*quality.T).pvalue)
    width = stats.studentized_range.ppf(0.95, methods, np.inf)
    expected = width * np.sqrt(methods * (methods + 1) / (12 * 8))
    assert found.critical_difference == pytest.approx(expected, rel=1e-4)


def test_bars_join_the_longest_stretches_and_all_methods_if_friedman_finds_nothing():
    ranks = {"a": 1.0, "b": 1.8, "c": 2.1, "d": 2.7, "e": 4.9}
    assert Ranking(["x", "y"], ranks, ranks, 0.01, 1).groups == [["a", "b"], ["b", "c", "d"]]
    assert Ranking(["x", "y"], ranks, ranks, 0.2, 1).groups == [list(ranks)]


def test_a_stacked_row_is_named_for_both_parts_beside_the_approachs_own():
    first, second = ({"approach": name, "config": {}, "version": "1"} for name in ("tree", "near"))
    run("tagger", 80, config={"on": first}), run("tagger", 40, config={"on": None})
    run("blend", 90, config={"parts": [first, second]})
    assert list(lines()) == ["blend", "tree + tagger", "tagger"]
    assert list(lines(approaches="tagger", names={"tagger": "T"})) == ["tree + T", "T"]
    assert [row[0] for row in leaderboard_tables(RESULTS)[0].texts] == list(lines())


def test_a_published_figure_is_marked_with_its_caveat_and_is_never_the_best():
    run("a", 30, "bibtex"), run("b", 20, "bibtex")
    assert lines(metrics="P@1") == {
        "a": ["1.00", "30.00*"],
        "b": ["2.00", "20.00†"],
        "Best published (not ranked)": ["-", "65.08 [1]"],
    }
    (table,) = leaderboard_tables(RESULTS)
    assert table.texts[2][0] == "The best of each column [1] (published)"
    assert [row[table.header.index("vs. best")] for row in table.texts][::2] == ["best", "unranked"]
    summary = harness.summary(metrics="P@1")
    assert all("its splits are not these" in note for note in (table.note, summary.note))
    last = summary.to_json()[-1]
    assert (last["published"], last["mean_rank"], last["cells"][0]["mean"]) == (True, None, 0.6508)


@pytest.mark.slow
def test_latex_with_such_cells_compiles(cli):
    (
        tuned("a", 30, dataset="bibtex"),
        run("a", 20, "bibtex"),
        no_result("b", "over budget", "bibtex"),
    )
    options = ("--format=latex", "--track=all", "--metrics=P@1")
    compile_latex("".join(cli("leaderboard", *options, *more).out for more in ((), ("--summary",))))
