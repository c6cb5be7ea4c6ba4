import json
import shutil
import statistics
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import harness
from harness.evaluation import significance
from harness.evaluation.significance import SeedSpread, gap_interval, holm, paired_p_value
from harness.metrics.bootstrap import bootstrap, interval
from harness.metrics.ratios import mean_ratio
from harness.metrics.registry import metric_named
from harness.reports.leaderboard import leaderboard_tables
from harness.reports.tables.entries import entries_of
from harness.store.folders import Run, finish_draft
from harness.store.statistics import write_statistics
from tests.support import Names, run_demo

pytestmark = pytest.mark.usefixtures("toys")


def as_mean(values):
    return np.column_stack([values, np.ones(len(values))])


def simulated_f1(rng, systems, documents=120, lift=0.0):
    """Systems of equal skill on documents of unequal difficulty. `lift` helps the first."""
    gold, ease = rng.integers(1, 8, documents), rng.uniform(0.3, 0.85, documents)
    hits = [rng.binomial(gold, ease + lift if n == 0 else ease) for n in range(systems)]
    return [np.column_stack([2 * h, h + rng.poisson(1, documents) + gold]) * 1.0 for h in hits]


@pytest.mark.slow
def test_equal_systems_are_told_apart_one_time_in_twenty_and_unequal_ones_mostly():
    rng = np.random.default_rng(0)
    equal, unequal = (
        np.array([paired_p_value(simulated_f1(rng, 2, lift=lift)) for _ in range(1000)])
        for lift in (0, 0.12)
    )
    assert 0.03 < np.mean(equal < 0.05) < 0.07
    assert np.mean(unequal < 0.05) > 0.9


@pytest.mark.slow
def test_among_many_equal_systems_a_false_winner_stays_rare():
    rng, corrected, plain = np.random.default_rng(0), [], []
    for _ in range(300):
        best, *others = sorted(
            simulated_f1(rng, 6, 60), key=lambda t: -t[:, 0].sum() / t[:, 1].sum()
        )
        corrected.append("lower" in significance.against_best(best, others, [SeedSpread()] * 5))
        plain.append(min(paired_p_value((best, other)) for other in others) < 0.05)
    assert np.mean(corrected) <= 0.05 < 0.2 < np.mean(plain)


def test_the_test_and_the_interval_agree_with_scipy():
    one, other = np.random.default_rng(1).uniform(size=(2, 12))
    exact = stats.permutation_test(
        (one, other), lambda a, b: np.mean(a - b), permutation_type="samples"
    )
    assert paired_p_value((as_mean(one), as_mean(other))) == pytest.approx(exact.pvalue, abs=0.02)
    values = np.random.default_rng(2).uniform(size=400)
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    assert interval(bootstrap([as_mean(values)])) == pytest.approx(expected, abs=0.003)


def test_holms_correction_worked_out_on_paper():
    p_values = np.array([0.04, 0.01, 0.03])
    assert holm(p_values) == pytest.approx([0.06, 0.03, 0.06])


@pytest.mark.slow
def test_runs_that_differ_on_one_document_are_not_separable(demo, monkeypatch, cli):
    best, weak = run_demo(), run_demo(overrides={"bonus": 0})
    score, spoiled = Names.score, demo.splits["test"].documents[0]
    signs = lambda found: np.array([[-1 if d == spoiled else 1] for d in found])  # noqa: E731
    monkeypatch.setattr(Names, "score", lambda self, found: score(self, found) * signs(found))
    near = run_demo("epochs")
    assert near.metrics["RP@5"] < best.metrics["RP@5"]
    assert [row["standing"] for row in harness.leaderboard()[:3]] == [
        "best",
        "not separable",
        "lower",
    ]
    assert {found.p for found in harness.compare(best, near).differences} == {1}
    assert "not separable" in cli("compare", best.record.hash, near.folder).out

    found = json.loads(cli("compare", best.folder, weak.folder, "--format=json").out)
    gap = best.metrics["RP@5"] - weak.metrics["RP@5"]
    assert 0 < found["differences"][0]["low"] < gap < found["differences"][0]["high"]
    assert found["differences"][0]["separable"]
    saved = (weak.metrics["hamming"] - best.metrics["hamming"]) * 150 * len(demo.labels)
    assert sum(row["mistakes_saved"] for row in found["labels"]) == pytest.approx(saved)
    assert len(found["domains"]) == 3


@pytest.mark.slow
def test_a_run_wins_on_a_label_by_its_f1_and_not_by_fewer_mistakes(cli, monkeypatch):
    """Selecting every label makes far more mistakes than selecting none, and has the higher F1."""
    every, none = (run_demo(overrides={"thresholds.open": threshold}) for threshold in (-1, 9))
    best = harness.compare(every, none).labels[0]
    assert (best.first_f1 > best.second_f1, best.mistakes_saved < 0) == (True, True)
    monkeypatch.setenv("COLUMNS", "200")
    shown = cli("compare", every.folder, none.folder).out
    assert ("Labels where A wins" in shown, "Labels where B wins" in shown) == (True, False)


@pytest.mark.slow
def test_a_full_run_is_compared_with_a_sampled_one_on_the_sample():
    full, sampled = run_demo(), run_demo(overrides={"sample.test": "z95"})
    found = harness.compare(full, sampled)
    assert {(d.documents, d.first - d.second) for d in found.differences} == {(109, 0)}
    assert {row.mistakes_saved for row in found.labels} == {0}
    shutil.rmtree(full.folder / "scores")
    assert "git does not keep" in harness.compare(full, sampled).missing
    with pytest.raises(harness.HarnessError, match="They differ in: test documents"):
        harness.compare(full, run_demo(sample=30))


@pytest.mark.slow
def test_seeds_share_a_row_with_their_mean_and_spread(monkeypatch):
    def noisy(self, documents):
        return np.random.default_rng(self.context.seed).random((len(documents), len(self.labels)))

    monkeypatch.setattr(Names, "score", noisy)
    values = [100 * run_demo(seed=seed).metrics["RP@5"] for seed in range(3)]
    (row,) = leaderboard_tables(Path("results"))[0].rows
    assert row[2] == "default (3 seeds)"
    assert row[3].text == f"{statistics.mean(values):.2f} ± {statistics.stdev(values):.2f}"
    assert row[3].interval[0] < row[3].value < row[3].interval[1]


@pytest.mark.slow
def test_blends_of_each_seeds_runs_share_a_row():
    for seed in (0, 1):
        runs = [run_demo(name, seed=seed, sample=20).record.run for name in ("names", "epochs")]
        run_demo("ensemble", seed=seed, sample=20, overrides={"runs": runs})
    assert {row["seeds"] for row in harness.leaderboard()} == {2}


def test_every_testable_metric_adds_up_to_its_recorded_value():
    tested = set()
    for entry in entries_of(run_demo("knn")):
        for name, value in entry.evaluation.metrics.items():
            if metric_named(name).has_test and value is not None:
                assert entry.statistics.value(name) == pytest.approx(value), name
                tested.add(name)
    assert {"PSP@5", "PSnDCG@3", "PS-F1", "few/RP@5", "zero/micro-F1", "relaxed/P"} <= tested
    assert {"MAP", "MRR", "MAP@5", "MRR@100", "UFET-F1", "macro-F1", "macro-R"} <= tested


@pytest.mark.slow
def test_tail_metrics_are_compared_also_for_runs_of_an_earlier_release(cli):
    runs = run_demo(), run_demo(overrides={"bonus": 0})
    names = ["PSP@5", "few/RP@5", "few/micro-F1"]
    expected = harness.compare(*runs, metrics=names).differences
    assert [(d.metric, d.separable) for d in expected] == [(name, True) for name in names]
    assert all(d.low < d.first - d.second < d.high for d in expected)
    data = harness.load_dataset("demo")
    test = data.splits["test"]
    with_few = np.count_nonzero(test.gold[:, data.frequency.groups["few"]].sum(axis=1))
    assert with_few == expected[1].documents < expected[0].documents == len(test)
    (at_7,) = harness.compare(*runs, metrics="R@7").differences
    assert at_7.first == pytest.approx(run_demo(overrides={"measure.k": [7]}).metrics["R@7"])
    stored = runs[0].statistics()
    earlier = {k: stored[k] for k in stored if not k.endswith(("_ranks", "few/correct"))}
    write_statistics(runs[0].folder / "per_document.npz", earlier)
    runs = Run(runs[0].folder, finish_draft(runs[0].folder, runs[0].record)), runs[1]
    assert harness.compare(*runs, metrics=",".join(names)).differences == expected
    shutil.rmtree(runs[0].folder / "scores")
    causes = {"PSP@5": "kept too little", "hamming": "no paired test", "PSP5": "Did you mean"}
    for metric, cause in causes.items():
        assert cause in cli("compare", runs[0].folder, runs[1].folder, "--metrics", metric).err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed_effect", "seeds"), [(0, 3), (0.02, 3), (0.1, 3), (0.04, 2), (0.1, 5)]
)
def test_with_seeds_equal_systems_are_still_told_apart_rarely(seed_effect, seeds, monkeypatch):
    """Each system has its own luck with documents and with seeds, and neither is better."""
    monkeypatch.setattr("harness.metrics.bootstrap._RESAMPLES", 200)
    rng, documents, alone, joint, covered = np.random.default_rng(0), 100, [], [], []
    for _ in range(500):
        ease = rng.normal(0.5, 0.2, documents) + rng.normal(0, 0.15, (2, 1, documents))
        values = ease + rng.normal(0, seed_effect, (2, seeds, 1))
        values += rng.normal(0, 0.1, values.shape)
        pair = tuple(as_mean(side.mean(axis=0)) for side in values)
        spread, gap = SeedSpread.of(*values.mean(axis=2)), np.subtract(*values.mean(axis=(1, 2)))
        alone.append(paired_p_value(pair))
        joint.append(spread.p_value(alone[-1], pair))
        low, high = spread.widen(gap, interval(np.subtract(*bootstrap(pair).T)))
        covered.append(low < 0 < high)
    assert np.mean(np.array(joint) < 0.05) <= 0.065
    assert np.mean(covered) >= 0.925
    assert (np.mean(np.array(alone) < 0.05) > 0.15) == (seed_effect >= 0.04)


@pytest.mark.slow
def test_rows_of_seeds_are_compared_by_their_means_and_say_what_is_covered(monkeypatch, cli):
    score = Names.score

    def noisy(self, documents):
        rng = np.random.default_rng([self.context.seed, len(type(self).__name__)])
        return score(self, documents) + rng.random(len(self.labels)) / 2

    monkeypatch.setattr(Names, "score", noisy)
    ones = [run_demo(seed=seed) for seed in range(3)]
    others = [run_demo("epochs", seed=seed, overrides={"bonus": 0}) for seed in range(3)]
    rows = harness.compare(ones, others)
    first = rows.differences[0]
    assert first.first == pytest.approx(statistics.mean(run.metrics["RP@5"] for run in ones))
    assert (rows.covers, first.separable) == ("documents and seeds", True)
    assert harness.compare("names", "epochs").differences == rows.differences
    hashes = ",".join(run.record.hash for run in ones)
    shown = json.loads(cli("compare", hashes, others[0].folder, "--format=json").out)
    assert shown["covers"] == "documents and the seeds of A"
    single = cli("compare", ones[0].folder, others[0].folder)
    assert ("cover documents." in single.out, "has further seeds" in single.err) == (True, True)
    with pytest.raises(harness.HarnessError, match="differ in their seed alone"):
        harness.compare([ones[0], others[1]], others)


@pytest.mark.parametrize("documents_that_count", [60, 400])  # By resamples, and by their limit.
def test_the_interval_of_a_gap_is_the_paired_bootstraps_and_mirrors_exactly(documents_that_count):
    rng = np.random.default_rng(0)
    gold = rng.integers(1, 9, 400) * (np.arange(400) < documents_that_count)
    first, second = (np.c_[rng.binomial(gold, share), gold].astype(float) for share in (0.7, 0.6))
    drawn = rng.multinomial(400, np.full(400, 1 / 400), 10_000)
    expected = interval(mean_ratio(drawn @ first) - mean_ratio(drawn @ second))
    low, high = gap_interval((first, second), mean_ratio)
    assert (low, high) == pytest.approx(expected, abs=0.04 * (high - low))
    assert gap_interval((second, first), mean_ratio) == (-high, -low)
    assert gap_interval((first, first), mean_ratio) == (0, 0)
