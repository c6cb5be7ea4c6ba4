from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import harness
from approaches.auto import schedule
from harness.plugins.recipes import read_recipe
from harness.runs import member_training
from tests.support import only_members, plan_of, run_demo

pytestmark = pytest.mark.usefixtures("toys")


@pytest.fixture
def in_process(monkeypatch):
    """Members train in this process. One with `bonus: -1` is stopped, as is any without time."""

    class Worker:
        def __init__(self, name):
            self.close = lambda: None

        def build(self, function, log_level, *setup, seconds):
            self.inside = member_training._Inside(*setup)

        def call(self, method, arguments, options, seconds):
            if arguments[0]["config"].get("bonus") == -1 or (seconds is not None and seconds < 1):
                raise harness.OutOfTimeError("Stopped.")
            try:
                return self.inside.train(*arguments)
            except (ZeroDivisionError, MemoryError) as error:  # As the real one hands them on.
                raise RuntimeError(repr(error)) from None

    monkeypatch.setattr(member_training, "Worker", Worker)


def auto(members, **options):
    changes = {"members": members} | options.pop("overrides", {})
    return run_demo("auto", overrides=changes, **options)


def tried(run, key="outcome"):
    notes = {k: v for k, v in run.record.choices.items() if k.startswith("tried.")}
    return {name.removeprefix("tried."): note.get(key) for name, note in notes.items()}


def assert_predicts_what_it_stored(run, data, source=None):
    model = harness.load_model(source or run)
    for split in ("validation", "test"):
        live = harness.score_densely(model.approach, data.splits[split].documents)
        np.testing.assert_allclose(live, harness.dense_scores(run.scores(split).matrix), rtol=1e-5)


@pytest.mark.slow
def test_a_member_that_kills_its_process_costs_only_itself(demo):
    crash = {"approach": "gated", "config": {"fault": "crash"}, "priority": 1}
    run = auto({"crash": crash, "names": {"approach": "names"}})
    assert tried(run) == {"crash": "failed", "names": "kept"}
    assert "memory runs out" in tried(run, "reason")["crash"]
    assert run.metrics["RP@5"] == run_demo("names").metrics["RP@5"]
    assert_predicts_what_it_stored(run, demo)


@pytest.mark.slow
@pytest.mark.usefixtures("in_process")
def test_the_blend_beats_its_members_and_packs_with_consent(demo):
    titles_only = {"members.label_match.config": {"text_phrase": 0, "text_words": 0}}
    run = run_demo("auto", overrides=only_members("knn", "label_match") | titles_only)
    assert tried(run) == {"knn": "kept", "label_match": "kept"}
    assert sum(tried(run, "weight").values()) == pytest.approx(1)
    alone = tried(run, "validation")
    assert alone["knn"] == pytest.approx(run_demo("knn").record.metrics("validation")["RP@5"])
    assert run.record.metrics("validation")["RP@5"] > max(alone.values())
    with pytest.raises(harness.HarnessError, match="--with-training-data"):
        harness.pack(run, "auto.zip")
    pack = harness.pack(run, "auto.zip", with_training_data=True)
    assert_predicts_what_it_stored(run, demo, pack)


@pytest.mark.usefixtures("in_process")
def test_each_outcome_is_printed_and_only_kept_members_need_consent(cli):
    members = {
        "names": {"approach": "names", "priority": 1},
        "raises": {"approach": "gated", "config": {"fault": "raise"}},
        "hangs": {"approach": "names", "config": {"bonus": -1}},
        "in_its_place": {"approach": "names", "config": {"bonus": 0}, "instead_of": "hangs"},
        "needless": {"approach": "names", "instead_of": "names"},
        "costly": {"approach": "knn", "cost": 1e12},
        "offline": {"approach": "embedding_similarity", "backbone": "./absent"},
        "zero_shot": {"approach": "label_match", "min_unseen": 0.5},
    }
    options = ["--approach=auto", "--dataset=demo", "--no-mlflow", f"--set=members={members}"]
    printed = cli("run", *options, "--minutes=5").out
    row = harness.leaderboard()[0]
    run = harness.Run.open(row["run"])
    assert run.record.config["minutes"] == 5
    assert tried(run) == {
        **{"names": "kept", "in_its_place": "dropped", "hangs": "stopped"},
        **dict.fromkeys(["raises", "offline"], "failed"),
        **dict.fromkeys(["needless", "costly", "zero_shot"], "skipped"),
    }
    assert "ZeroDivisionError" in printed
    assert "./absent does not exist" in printed
    assert harness.pack(run, "auto.zip").is_file()


@pytest.mark.usefixtures("in_process")
def test_a_refit_trains_the_kept_member_again_with_its_choices(cli, demo):
    options = ["--dataset=demo", "--no-mlflow", "--set=members={knn: {approach: knn}}", "--refit"]
    assert "refit" in cli("run", "--approach=auto", *options).out
    run = harness.Run.open(harness.leaderboard()[0]["run"])
    alone = run_demo("knn", overrides={"refit": True})
    assert (tried(run, "refitted"), run.record.train_documents) == ({"knn": True}, 750)
    assert harness.load_model(run).approach.members[0].gold.shape[0] == 750
    assert run.metrics["nDCG@5"] == alone.metrics["nDCG@5"]


@pytest.mark.usefixtures("in_process")
def test_with_no_time_it_ranks_labels_by_frequency(demo):
    run = auto({"names": {"approach": "names"}}, overrides={"minutes": 1e-9})
    assert tried(run) == {"names": "skipped", "label frequencies": "kept"}
    (found,) = harness.load_model(run).predict(["any text"], top=1)
    assert [found.labels[0].id] == demo.labels.ids_at([demo.splits["train"].label_counts.argmax()])


@pytest.mark.usefixtures("in_process")
def test_without_a_training_split_the_first_zero_shot_member_always_finishes(demo):
    data = replace(demo, splits=demo.splits | {"train": demo.splits["train"].take([])})
    changes = only_members("label_tree", "label_match") | {"minutes": 1e-9}
    run = run_demo("auto", dataset=data, overrides=changes)
    assert tried(run) == {"label_tree": "skipped", "label_match": "kept"}
    assert run.metrics["RP@5"] == run_demo("label_match", dataset=data).metrics["RP@5"]
    with pytest.raises(harness.HarnessError, match="names: It needs labelled training documents"):
        auto({"names": {"approach": "names"}}, dataset=data)


@pytest.mark.usefixtures("in_process")
def test_a_sample_stands_if_the_whole_training_split_is_too_much(monkeypatch):
    def train(inside, values, backbone, size, folder, real=member_training._Inside.train):
        if size > 300:
            raise MemoryError
        return real(inside, values, backbone, size, folder)

    monkeypatch.setattr(schedule, "_PILOT_DOCUMENTS", 50)
    monkeypatch.setattr(member_training._Inside, "train", train)
    note = auto({"names": {"approach": "names"}}).record.choices["tried.names"]
    assert (note["outcome"], note["train_documents"]) == ("kept", 300)
    assert note["unfinished"] == [
        {"train_documents": 600, "outcome": "failed", "reason": "MemoryError()"}
    ]


@pytest.mark.slow
@pytest.mark.usefixtures("in_process")
def test_a_pack_holds_the_backbone_of_a_member(tiny_bert):
    member = {"approach": "embedding_similarity", "backbone": str(tiny_bert)}
    run = auto({"embedder": member}, sample=10)
    assert tried(run, "backbone") == {"embedder": "folder:tiny-bert"}
    model = harness.load_model(harness.pack(run, "auto.zip", with_backbone=True))
    backbone = model.approach.members[0].context.backbone
    assert backbone.folder != tiny_bert
    assert backbone.revision == tried(run, "backbone_revision")["embedder"]


def test_ready_features_and_bare_ids_rule_out_members(demo):
    def obstacles(document, label):
        split = harness.Split([document], harness.indicator_matrix([[0]], 1))
        context = harness.Context(harness.LabelSpace([label]))
        members = (harness.Member(approach=name) for name in ("knn", "label_match"))
        return [member.obstacle(context, split, split) for member in members]

    assert obstacles(harness.Document("1", "Wine"), "wine") == [None, None]
    knn, label_match = obstacles(harness.Document("1", features="1:1"), "wine")
    assert knn is None and "ready features" in label_match
    knn, label_match = obstacles(harness.Document("1", "Wine"), "4315")
    assert knn is None and "bare ids" in label_match


def test_its_identity_covers_its_time_and_its_members(demo, monkeypatch):
    def identity(**changes):
        return plan_of("auto", demo, overrides=only_members("knn") | changes).identity

    first = identity()
    others = [identity(minutes=2), identity(**{"members.knn.config.neighbours": 3})]
    monkeypatch.setattr("harness.plugins.parts.version_of", lambda name: "99")
    assert len({own.identity_digest for own in (first, *others, identity())}) == 4


def test_a_member_starts_from_its_recipe_unless_it_is_stored():
    member = harness.Member(approach="label_match", recipe="embedding", config={"title_phrase": 3})
    assert member.backbone == "minilm-l6"
    assert (member.config["embedding"], member.config["title_phrase"]) == (2, 3)
    assert harness.Member(**member.model_dump()) == member
    with pytest.raises(ValueError, match="needs a backbone"):
        harness.Member(approach="label_match", config={"embedding": 1})


def test_minutes_is_refused_for_another_approach(cli):
    assert "is for --approach auto" in cli("run", "--approach=knn", "--minutes=2").err


COSTS = {"best": (30, None), "fast": (8, "best"), "middle": (4, None), "cheap": (1, None)}
WAITING = {
    name: SimpleNamespace(cost=cost, priority=-place, instead_of=other)
    for place, (name, (cost, other)) in enumerate(COSTS.items())
}


@pytest.mark.parametrize(
    ("left", "turn"),
    [
        (1000, ("cheap", (1000 - 34) / 2)),  # All fit, so the cheapest goes first.
        (40, ("best", 40)),  # The others must not take the time that the best one needs.
        (16, ("middle", 16 * 4 / 12)),  # With `fast`, which stands in for `best`.
        (0.5, ("cheap", 0.5)),  # A long shot.
        (0.3, None),
    ],
)
def test_the_time_goes_to_the_best_members_that_fit(left, turn):
    assert schedule.next_member(WAITING, 1, left) == turn


@pytest.mark.parametrize(
    ("left", "size"), [(500, 1_000_000), (100, 80_000), (10, 32_000), (4, None)]
)
def test_samples_grow_as_far_as_the_time_allows(left, size):
    assert schedule.next_size(10_000, 1_000_000, 1.5, 1, left) == size


@pytest.mark.parametrize(("total", "size"), [(40_000, 40_000), (80_000, 20_000)])
def test_a_pilots_choosing_counts_once_but_it_makes_no_long_leap_on_that(total, size):
    assert schedule.next_size(2000, total, 1, 10, 60) == size


def test_the_default_recipe_starts_with_label_tree_or_else_label_match():
    members = read_recipe("auto", None, None)[1]["members"]
    waiting = {name: SimpleNamespace(**member) for name, member in members.items()}
    assert schedule.first_member(waiting) == "label_tree"
    untrained = {name: waiting[name] for name in ("zero_shot", "label_match")}
    assert schedule.first_member(untrained) == "label_match"
