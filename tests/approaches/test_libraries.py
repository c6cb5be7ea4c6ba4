"""Each approach that calls another library. `make test-libraries` runs them all."""

import numpy as np
import pytest

import harness
from harness.plugins.recipes import recipes_of
from harness.plugins.registry import approach_names, load_approach
from tests.support import FEW_STEPS, plan_of, run_demo, with_marks

pytestmark = pytest.mark.usefixtures("environments")
LIBRARIES = [name for name in approach_names() if load_approach(name).info.environment]
SPARSE = [name for name in LIBRARIES if load_approach(name).info.takes_features]
# The demo's 48 labels would fit into one leaf, and its documents give fastText few updates.
FOR_DEMO = {
    "bonsai": {"min_branch_size": 8, "cluster_k": 4},
    "fasttext": {"epoch": 100},
    "libmultilabel": {"tree_degree": 4, "beam_width": 3},
    "napkinxc": {"max_leaves": 6},
    "parabel": {"min_branch_size": 8},
    "xr_linear": {"max_leaf_size": 6, "nr_splits": 2},
}


@pytest.mark.parametrize("approach", LIBRARIES)
def test_it_is_pinned_and_credited(approach):
    info = load_approach(approach).info
    requirements = [*info.environment.requirements, *info.environment.without_dependencies]
    assert [line for line in requirements if "==" not in line] == []
    assert info.citation and info.implementation != "xmc-harness"


@pytest.mark.parametrize("approach", SPARSE)
def test_a_sparse_library_has_the_features_of_label_tree(approach, demo):
    ours, theirs = (plan_of(name, demo) for name in ("label_tree", approach))
    assert theirs.settings.config.features == ours.settings.config.features


@pytest.mark.parametrize("approach", with_marks(LIBRARIES))
def test_it_keeps_the_contract(approach, tiny_bert):
    options = {"overrides": FOR_DEMO.get(approach, {})}
    if "backbone" in recipes_of(approach).get("cpu", ()):
        options = {"backbone": tiny_bert, "recipe": "cpu"}
    if approach == "xr_transformer":
        options["overrides"] = FEW_STEPS
    checks = harness.check_approach(approach, **options)
    assert len(checks) == (6 if load_approach(approach).info.is_repeatable else 5)
    assert [check for check in checks if check.fault] == []


@pytest.mark.parametrize("approach", with_marks([*SPARSE, "fasttext"]))
def test_it_learns_and_its_pack_gives_the_same_scores(approach, demo):
    run = run_demo(approach, overrides=FOR_DEMO.get(approach, {}))
    assert run.metrics["RP@5"] > 0.8  # The most frequent labels alone give a third.
    environment = load_approach(approach).info.environment
    pins = dict(line.split("==") for line in environment.requirements)
    assert run.record.environments[environment.name].items() >= pins.items()
    model = harness.load_model(harness.pack(run, "model.zip"))
    scores = harness.score_densely(model.approach, demo.splits["test"].documents)
    assert scores == pytest.approx(harness.dense_scores(run.scores().matrix))
    unseen = demo.splits["train"].label_counts == 0
    assert unseen.any() and np.all(scores[:, unseen] == harness.NO_SCORE)


@pytest.mark.parametrize("approach", with_marks([*SPARSE, "fasttext"]))
def test_it_trains_with_empty_and_unlabelled_documents_and_few_labels(approach):
    rows = [("wine grape", [1]), ("coal mine __label__wine #:1", [0])] * 30
    texts, columns = zip(*rows, ("", [1]), ("weather", []), strict=True)
    documents = [harness.Document(str(number), body=text) for number, text in enumerate(texts)]
    train = harness.Split(documents, harness.indicator_matrix(columns, 2))
    labels = harness.LabelSpace(["coal", "wine"])
    kind = load_approach(approach)
    fitted = kind(kind.config_type(), harness.Context(labels))
    fitted.fit(train, train)
    assert harness.score_densely(fitted, train.documents[:2]).argmax(axis=1).tolist() == [1, 0]


@pytest.mark.parametrize("approach", with_marks(["fasttext"]))
def test_a_training_that_diverges_starts_again_at_half_the_rate(approach):
    run = run_demo(approach, overrides={"lr": 256, "bucket": 1000})
    assert run.record.choices["lr"] in [2**power for power in range(8)]
    assert run.metrics["RP@5"] > 0.5


@pytest.mark.parametrize("approach", with_marks(SPARSE))
def test_it_trains_where_more_labels_than_a_node_holds_have_the_same_documents(approach):
    texts = ["wine grape", "coal mine", "fish net"] * 10
    columns = [range(50 * (number % 3), 50 * (number % 3 + 1)) for number in range(len(texts))]
    documents = [harness.Document(str(number), body=text) for number, text in enumerate(texts)]
    train = harness.Split(documents, harness.indicator_matrix(columns, 150))
    labels = harness.LabelSpace([f"label {number}" for number in range(150)])
    kind = load_approach(approach)
    fitted = kind(kind.config_type(), harness.Context(labels))
    fitted.fit(train, train)
    best = harness.score_densely(fitted, train.documents[:3]).argmax(axis=1)
    assert (best // 50).tolist() == [0, 1, 2]


@pytest.mark.parametrize("approach", with_marks(["bonsai", "parabel"]))
def test_a_node_with_fewer_labels_than_clusters_stays_a_leaf(approach):
    run = run_demo(approach, overrides={"min_branch_size": 8, "cluster_k": 100})
    assert run.metrics["RP@5"] > 0.5


def test_one_vs_rest_refuses_a_large_label_space_before_it_trains(demo):
    kind = load_approach("one_vs_rest")
    approach = kind(kind.config_type(max_labels=10), harness.Context(demo.labels))
    seen = np.count_nonzero(demo.splits["train"].label_counts)
    with pytest.raises(harness.HarnessError, match=f"limit is 10.*--set max_labels={seen}"):
        approach.fit(demo.splits["train"], demo.splits["validation"])
