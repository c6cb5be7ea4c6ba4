import json
from pathlib import Path

import pytest

import harness
from harness.experiments.suites import read_suite
from harness.plugins.registry import approach_names, load_approach
from harness.store.tracks import TUNED_RECIPE
from harness.system.locations import shipped_suites
from tests import forks
from tests.services import kill_family, wait_until
from tests.support import REPOSITORY, TOY_PLUGINS, diary_of

pytestmark = pytest.mark.usefixtures("toys")


def suite(*runs):
    Path("suite.yaml").write_text(json.dumps({"defaults": {"dataset": "demo"}, "runs": runs}))
    return "suite.yaml"


def statuses(outcomes):
    return [outcome.status for outcome in outcomes]


def test_a_matrix_gives_each_combination_once():
    entry = {"approach": ["knn", "label_tree"], "seed": [0, 1], "name": "both"}
    blend = {"approach": "ensemble", "blend": ["both"], "seed": 1}
    planned = read_suite(suite(entry, {"approach": "knn"}, blend))
    assert [(p.request.approach, p.request.seed, p.members) for p in planned] == [
        *(("knn", 0, ()), ("knn", 1, ()), ("label_tree", 0, ()), ("label_tree", 1, ())),
        ("ensemble", 1, (1, 3)),
    ]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"approach": "knn", "seeds": [1]}, "did you mean 'seed'"),
        ({"approach": "knn", "blend": ["x"]}, "No entry before"),
    ],
)
def test_a_mistake_in_a_suite_is_named(entry, cause):
    with pytest.raises(harness.HarnessError, match=cause):
        read_suite(suite(entry))


@pytest.mark.parametrize("name", shipped_suites())
def test_a_dry_run_checks_a_shipped_suite_and_fetches_nothing(name):
    outcomes = harness.bench(name, dry_run=True)
    assert set(statuses(outcomes)) == {"to do"}
    assert list(Path().glob("[rd]*")) == []


def test_the_demo_suites_hold_every_approach():
    built_in = set(approach_names()) - TOY_PLUGINS.keys() - {"llm_rerank"}  # It needs a server.
    libraries = {name for name in built_in if load_approach(name).info.environment}
    for name, expected in {"demo": built_in - libraries, "demo-libraries": libraries}.items():
        assert {planned.request.approach for planned in read_suite(name)} == expected


@pytest.mark.slow
def test_the_shipped_suites_make_the_committed_leaderboard():
    page = (REPOSITORY / "results/LEADERBOARD.md").read_text("utf-8")
    keys = ("approach", "recipe", "task", "dataset")
    committed = {
        tuple(row[key] for key in keys)
        for row in harness.leaderboard(REPOSITORY / "results")
        if row["status"] == "finished" and row["run"][-10:] in page and not row["imported"]
    }

    def listed(suite):
        return {
            (
                own.approach,
                TUNED_RECIPE if minutes else own.recipe or "default",
                own.task,
                own.dataset,
            )
            for own, minutes in ((run.request, run.tuning_minutes) for run in read_suite(suite))
        }

    assert listed("laptop") <= committed
    assert committed <= listed("laptop") | listed("benchmark") | listed("benchmark-papers")


@pytest.mark.slow
def test_a_failing_run_is_reported_and_the_rest_go_on(cli):
    path = suite(
        {"approach": "gated", "set": [{"fault": "crash"}, {"typo": 1}], "name": "bad"},
        {"approach": "names", "set": [{"bonus": 1e-5}, {"bonus": 2}], "name": "good"},
        {"approach": "ensemble", "blend": ["bad"]},
        {"approach": "ensemble", "blend": ["good"]},
    )
    result = cli("bench", path, "--no-mlflow")
    assert result.code == 1
    causes = ("3 of 6 runs failed", "SIGKILL", "unknown key 'typo'", "A run that it blends failed")
    assert all(cause in result.err for cause in causes)
    found = harness.bench(path, dry_run=True)
    assert statuses(found) == ["to do", "failed", "done", "done", "failed", "done"]


@pytest.mark.slow
def test_an_interrupted_suite_loses_and_repeats_no_finished_run():
    path = suite({"approach": "gated", "set": [{"diary": "first"}, {"diary": "second"}]})
    Path("second.hold").touch()
    with forks.module("harness", "bench", path, "--no-mlflow") as process:
        wait_until(lambda: diary_of("second"))
        kill_family(process)
    Path("second.hold").unlink()
    assert statuses(harness.bench(path, mlflow=False)) == ["done", "ran"]
    assert (len(diary_of("first")), len(diary_of("second"))) == (1, 2)
