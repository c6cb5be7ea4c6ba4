import json
import subprocess
import sys
import time
from pathlib import Path

import optuna
import psutil
import pytest

import harness
from harness.experiments.attempt import Attempt, _Inside
from harness.experiments.estimates import Estimator, total_in_words
from harness.experiments.no_result import Reason, describe
from harness.experiments.suites import read_suite
from harness.runs.sharing import without_paths
from harness.runs.tracks import check_track
from harness.store.non_results import read_non_results
from harness.store.records import write_record
from harness.system.limits import Limit
from harness.system.locations import WORK_CACHE_VARIABLE
from harness.system.worker import OutOfTimeError, _holds_more, _kill
from tests.support import Gated, diary_of, plan_of, run_demo, write_jsonl

pytestmark = pytest.mark.usefixtures("toys")

# It starts a child in a session of its own, as a library's process is, and then hangs or grows.
GREEDY = """
import subprocess, sys, time
from pathlib import Path
import numpy as np
import harness

class Settings(harness.Config):
    hangs: bool = False

class Greedy(harness.Approach[Settings]):
    info = harness.ApproachInfo(search_space={"hangs": harness.Search(choices=(True,))})

    def fit(self, train, validation):
        if self.config.hangs:
            code = "import time; held = b'x' * 600_000_000; time.sleep(60)"
            child = subprocess.Popen([sys.executable, "-c", code], start_new_session=True)
            Path("child").write_text(str(child.pid))
            time.sleep(60)

    def score(self, documents):
        return np.ones((len(documents), len(self.labels)))

    def save(self, folder): ...
    def load(self, folder): ...
"""


def suite(*runs):
    Path("suite.yaml").write_text(json.dumps({"defaults": {"dataset": "demo"}, "runs": runs}))
    return "suite.yaml"


def statuses(*runs, **options):
    return [outcome.status for outcome in harness.bench(suite(*runs), mlflow=False, **options)]


def child_has_ended():
    try:
        child = psutil.Process(int(Path("child").read_text()))
        deadline = time.monotonic() + 10
        while child.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
            time.sleep(0.01)
        return child.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def attempts(monkeypatch):
    """In place of each attempt: a failure, and its command in this list."""
    commands = []

    def make(self):
        commands.append(self._planned.command)
        raise harness.HarnessError(f"Cannot read {Path.cwd()}/my data/a.csv.")

    monkeypatch.setattr(Attempt, "make", make)
    return commands


@pytest.mark.slow
def test_a_run_past_its_time_is_recorded_and_repeated_only_with_more(request):
    entry = {"approach": "gated", "set": {"diary": "diary"}, "limit": {"minutes": 0.005}}
    Path("diary.hold").touch()
    assert statuses(entry) == ["over budget"]
    (stopped,) = read_non_results(Path("results"))
    assert (stopped.exceeded, stopped.limit, stopped.track) == (
        "minutes",
        Limit(minutes=0.005),
        "free",
    )
    attempts = request.getfixturevalue("attempts")
    assert statuses(entry) == ["over budget"] and not attempts
    assert statuses(entry | {"limit": {"minutes": 1}}) == ["failed"] and len(attempts) == 1
    assert [own.status for own in read_non_results(Path("results"))] == ["failed"]
    Path("diary.hold").unlink()
    run_demo("gated", overrides={"diary": "diary"})
    assert read_non_results(Path("results")) == []
    # That run had no limit, and counts only for a suite whose limit it has kept to.
    assert statuses(entry | {"limit": {"minutes": 9}}, dry_run=True) == ["done"]
    assert statuses(entry | {"limit": {"memory": "1MB"}}, dry_run=True) == ["to do"]


@pytest.mark.slow
def test_the_memory_of_a_child_counts_and_the_child_ends_with_its_run():
    Path("greedy.py").write_text(GREEDY)
    entry = {"approach": "greedy.py:Greedy", "set": {"hangs": True}, "limit": {"memory": "600MB"}}
    assert statuses(entry) == ["over budget"]
    assert read_non_results(Path("results"))[0].cause == "It needed more than 600MB of memory."
    assert child_has_ended()


@pytest.mark.slow
def test_a_method_that_does_not_suit_the_data_is_no_failure(cli):
    for split in ("train", "validation", "test"):
        rows = [
            {"text": f"{split} text {'x' * n}", "labels": [f"{split}{n % 2}"]} for n in range(9)
        ]
        write_jsonl(Path(f"ids/{split}.jsonl"), rows)
    result = cli("bench", suite({"approach": "names", "dataset": "ids"}))
    (cell,) = read_non_results(Path("results"))
    assert (result.code, cell.status, cell.track) == (0, "not applicable", "defaults")
    assert cell.dataset == harness.load_dataset("ids").name


@pytest.mark.slow
def test_a_tuned_entry_stops_its_late_trial_and_keeps_the_default():
    Path("greedy.py").write_text(GREEDY.replace("600_000_000", "1"))
    entry = {"approach": "greedy.py:Greedy", "tune": {"minutes": 0.05}}
    (outcome,) = harness.bench(suite(entry), mlflow=False)
    record = harness.Run.open(outcome.detail).record
    assert (record.track, record.config) == ("tuned", {"hangs": False})
    assert (record.tuning.trials, record.tuning.budget_minutes) == (1, 0.05)
    assert not Path("child").exists() or child_has_ended()
    plain = {"approach": "greedy.py:Greedy"}
    longer = entry | {"tune": {"minutes": 1}}
    assert statuses(entry, plain, longer, dry_run=True) == ["done", "to do", "to do"]


@pytest.mark.slow
def test_only_a_standard_study_is_tuned_and_a_copy_of_its_recipe_is_not():
    options = {"dataset": "demo", "mlflow": False}
    tuned = harness.tune("knn", trials=2, **options)
    record = tuned.run.record
    assert (record.track, record.tuning.trials, len(check_track(record))) == ("tuned", 2, 1)
    Path("copy.yaml").write_text(f"{tuned.recipe.read_text()}\nmeasure: {{k: [7]}}")
    assert run_demo("knn", config="copy.yaml").record.tuning is None
    for own in (
        {"overrides": {"search.bonus": {"low": 1, "high": 2}}},
        {"overrides": {"diary": "diary"}},
        {"metric": "P@1"},
        {"sample": 20},
    ):
        assert not harness.tune(
            "gated", trials=1, final_run=False, **options | own
        ).tuning.is_standard


@pytest.mark.slow
def test_a_resumed_study_gains_no_time_and_a_late_trial_does_not_count(monkeypatch):
    options = {"dataset": "demo", "mlflow": False, "final_run": False, "overrides": {"diary": "d"}}
    name = harness.tune("gated", trials=1, **options).name
    study = optuna.load_study(study_name=name, storage="sqlite:///results/studies/studies.db")
    for bonus, value, seconds in ((1.5, 2, 100), (2.5, 3, 300)):
        search = {"bonus": optuna.distributions.FloatDistribution(0.01, 3, log=True)}
        trial = {"params": {"bonus": bonus}, "distributions": search, "value": value}
        study.add_trial(optuna.trial.create_trial(**trial, user_attrs={"seconds": seconds}))
    monkeypatch.setattr(Gated, "fit", lambda *_: pytest.fail("A trial started."))
    five, six = (harness.tune("gated", minutes=m, **options).tuning for m in (5, 6.6))
    assert (five.trials, five.minutes, five.settings) == (2, 5, {"bonus": 1.5})
    assert (six.trials, six.minutes) == (2, 6.6)
    whole = harness.tune("gated", trials=3, **options).tuning
    assert (whole.settings, whole.budget_minutes) == ({"bonus": 2.5}, None)
    assert whole.minutes >= 6.66
    assert len(diary_of("d")) == 1


def rewritten(run, **changes):
    write_record(run.folder / "result.json", record := run.record.model_copy(update=changes))
    return record


def test_a_record_of_another_track_does_not_fill_a_cell():
    run = run_demo("names")
    assert statuses({"approach": "names"}, dry_run=True) == ["done"]
    rewritten(run, track="free")
    assert statuses({"approach": "names"}, dry_run=True) == ["to do"]


@pytest.mark.slow
def test_a_study_of_an_earlier_search_space_is_not_done(monkeypatch):
    unchanged = plan_of("gated")
    tuned = harness.tune("gated", trials=1, dataset="demo", mlflow=False)
    assert tuned.tuning.start == unchanged.identity.identity_digest
    rewritten(tuned.run, tuning=tuned.tuning.model_copy(update={"budget_minutes": 5}))
    entry = {"approach": "gated", "tune": {"minutes": 5}}
    assert statuses(entry, dry_run=True) == ["done"]
    wider = {"bonus": harness.Search(low=0.001, high=30)}
    monkeypatch.setattr(Gated, "info", Gated.info.model_copy(update={"search_space": wider}))
    assert statuses(entry, dry_run=True) == ["to do"]


@pytest.mark.parametrize("mark", ["warm_cache", "submitted"])
def test_a_time_that_was_not_measured_cold_and_here_hides_no_failure(attempts, mark):
    statuses({"approach": "names", "limit": {"minutes": 9}})
    (cell,) = read_non_results(Path("results"))
    record = run_demo("names").record
    assert cell.is_replaced_by(record)
    assert not cell.is_replaced_by(record.model_copy(update={mark: True}))


def test_a_blend_is_over_budget_if_its_members_took_the_time(monkeypatch):
    monkeypatch.setenv(WORK_CACHE_VARIABLE, "")  # The run sets it.
    monkeypatch.setattr("harness.experiments.attempt.log_as_owner", lambda level: None)
    runs = [run_demo("names", overrides={"bonus": bonus}, sample=20) for bonus in (1, 2)]
    names = [rewritten(run, seconds=400).run for run in runs]
    entry = {"approach": "ensemble", "set": {"runs": names}, "sample": 20, "limit": {"minutes": 9}}
    inside = _Inside(0, read_suite(suite(entry))[0], "scratch")
    inside.plan(Path("results"))
    with pytest.raises(OutOfTimeError):
        inside.run()


def test_a_blend_that_lacks_a_member_says_so_until_it_has_them_all(attempts):
    members = {"approach": "names", "set": [{"bonus": 1}, {"bonus": 2}], "sample": 20, "name": "a"}
    entries = members, {"approach": "ensemble", "blend": ["a"]}

    def causes():
        return [n.cause for n in read_non_results(Path("results")) if n.approach == "ensemble"]

    assert statuses(*entries) == ["failed"] * 3
    assert causes() == ["A run that it blends failed."]
    for bonus in (1, 2):
        run_demo("names", overrides={"bonus": bonus}, sample=20)
    assert statuses(*entries) == ["done", "done", "failed"]
    assert causes() == ["Cannot read my data/a.csv."]


FAILED = "pecos ended with status 1."
LOG = f"""{FAILED} Its log ends:
  {"epoch " * 100}
  Traceback (most recent call last):
    File "a.py", line 3, in train
      raise KeyError("x")
  KeyError: 'x'
  During handling of the above exception, another exception occurred:
    File "b.py", line 9, in fit
      raise errors.ShapeError(text)
"""


@pytest.mark.parametrize(
    ("cause", "kept"),
    [
        (f"{LOG}  lib.errors.ShapeError: 3 is not 4", f"{FAILED} ShapeError: 3 is not 4"),
        (f"{LOG}  AssertionError", f"{FAILED} AssertionError"),
        (LOG[:-20], FAILED),
        (f"{FAILED} Its log ends:\n  epoch 1\n  epoch 2", FAILED),
        ("ValueError: as it is", "ValueError: as it is"),
    ],
)
def test_a_cause_has_the_exception_that_ended_a_library_and_no_traceback(cause, kept):
    (planned,) = read_suite(suite({"approach": "names"}))
    assert describe(planned, Reason("failed", cause), Path("results")).cause == kept


def test_a_fault_in_loading_one_data_set_does_not_end_the_suite(attempts, monkeypatch):
    run_demo("names")
    monkeypatch.setattr("harness.experiments.suite_runner.load_dataset", lambda *_: 1 / 0)
    assert statuses({"approach": "names", "seed": [0, 1]}) == ["failed", "failed"]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux says which pages are shared.")
def test_memory_that_forks_share_counts_once_against_a_limit():
    code = "import os; held = b'x' * 10**8; os.fork(); os.fork(); os.write(1, b'.'); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-S", "-c", code], **pipes) as process:
        assert process.stdout.read(4) == b"...."
        passed = [_holds_more(process, megabytes * 10**6) for megabytes in (90, 200)]
        _kill(process)
    assert passed == [True, False]


def test_a_stored_failure_holds_no_password(attempts):
    statuses({"approach": "gated", "set": {"diary": "http://me:secret@127.0.0.1/v1"}})
    (cell,) = read_non_results(Path("results"))
    assert cell.overrides == {"diary": "http://me:***@127.0.0.1/v1"}


def test_auto_is_given_a_time_that_fits_the_limit(attempts):
    statuses(*({"approach": "auto", "limit": {"minutes": m}} for m in (30, 60)))
    assert [command.partition("demo")[2] for command in attempts] == [" --set minutes=24", ""]
    assert {own.track for own in read_non_results(Path("results"))} == {"defaults"}


def test_a_stored_failure_holds_no_local_path(attempts):
    statuses({"approach": "gated", "set": {"diary": str(Path.home() / "notes/diary")}})
    (file,) = Path("results/no-result").iterdir()
    assert str(Path.cwd()) not in file.read_text()
    assert json.loads(file.read_text())["overrides"] == {"diary": "diary"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See '/home/ann/x/a.csv', ~/b/c.txt.", "See 'a.csv', c.txt."),
        (r"C:\Users\ann\a.csv is gone", "a.csv is gone"),
        ("In /srv/my corpus/v2/a.csv", "In a.csv"),
        ("https://example.org/a/b and strict/F1", "https://example.org/a/b and strict/F1"),
    ],
)
def test_paths_lose_their_folders(text, expected):
    assert without_paths(text, [Path("/srv/my corpus")]) == expected


@pytest.mark.parametrize(
    ("budget", "cause"),
    [
        ({"limit": {"memory": 16}}, "with its unit"),
        ({"limit": {"memory": "lots"}}, "with its unit"),
        ({"limit": {}}, "minutes, memory or both"),
        ({"limit": {"minutes": 0}}, "minutes"),
        ({"tune": {"trials": 3}}, "trials"),
    ],
)
def test_a_mistake_in_a_budget_is_named(budget, cause):
    with pytest.raises(harness.HarnessError, match=cause):
        read_suite(suite({"approach": "knn"} | budget))


def test_a_part_of_a_suite_keeps_the_runs_that_it_blends():
    path = suite(
        {"approach": "label_match", "dataset": ["demo", "bibtex"]},
        {"approach": ["knn", "label_tree"], "name": "sparse"},
        {"approach": "ensemble", "blend": ["sparse"]},
    )
    assert [own.members for own in read_suite(path, approaches=["ensemble"])] == [(), (), (0, 1)]
    assert len(read_suite(path, datasets=["bibtex"])) == 1
    assert len(read_suite(path, entries=["sparse"], approaches=["knn", "ensemble"])) == 1
    with pytest.raises(harness.HarnessError, match="Did you mean 'bibtex'"):
        read_suite(path, datasets=["bibtx"])
    with pytest.raises(harness.HarnessError, match="No run"):
        read_suite(path, datasets=["bibtex"], entries=["sparse"])


def test_the_estimate_rests_on_records_and_else_on_limits():
    record = run_demo("names").record.model_copy(update={"seconds": 120})
    planned = read_suite(
        suite(
            {"approach": "names", "seed": 1, "tune": {"minutes": 5}},
            {"approach": "names", "set": {"bonus": 2}, "limit": {"minutes": 1}},
            {"approach": "names", "sample": 20, "limit": {"minutes": 30}},
            {"approach": "knn"},
        )
    )
    assert total_in_words([*map(Estimator([record]).estimate, planned)]).splitlines() == [
        "Estimated time: 38 min, one run after another, without reading the data.",
        "  about 2 min for 1 of the runs, by records of the same recipe",
        "  about 60 s for 1 of the runs, by records of other settings",
        "  at most 30 min for 1 of the runs, by their limits",
        "  5 min for tuning, by its budgets",
        "  not counted: 1 of the runs, with no earlier record and no time limit",
    ]


def test_a_time_on_another_data_set_is_scaled_as_other_approaches_are():
    record = run_demo("names").record
    records = [
        record.model_copy(update={"approach": approach, "dataset": dataset, "seconds": seconds})
        for approach, dataset, seconds in (("a", "demo", 2), ("a", "ufet", 6), ("knn", "demo", 10))
    ]
    (planned,) = read_suite(suite({"approach": "knn", "dataset": "ufet"}))
    assert Estimator(records).estimate(planned).seconds == 30


def test_the_estimate_of_a_blend_does_not_count_its_members_again():
    times = {"seconds": 120, "stage_seconds": {"fit": 20, "reused_runs": 100}}
    record = run_demo("names").record.model_copy(update=times)
    (planned,) = read_suite(suite({"approach": "names"}))
    assert Estimator([record]).estimate(planned).seconds == 20


def test_the_benchmark_has_each_cell_once_and_all_under_one_limit():
    planned = read_suite("benchmark")
    counts = {
        n: len(read_suite("benchmark", entries=[n])) for n in ("small", "seeds", "large", "tuned")
    }
    assert counts == {"small": 13 * 5, "seeds": 13 * 5 * 2, "large": 13 * 3, "tuned": 7 * 5}
    assert {own.limit for own in planned} == {Limit(minutes=30, memory="16GB")}
