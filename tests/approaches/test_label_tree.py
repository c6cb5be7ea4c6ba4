import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

import harness
from approaches.label_tree import LabelTree, LabelTreeConfig
from approaches.label_tree.array_file import load_arrays, save_arrays
from approaches.label_tree.lanes import LANES
from approaches.label_tree.matrices import LocalMatrix
from approaches.label_tree.search import _move_best_first
from approaches.label_tree.solver import train_block
from approaches.label_tree.tree import NO_LEAF
from harness.text import unit_rows
from tests.memory_cap import memory_cap

DEEP = {"arity": 3, "max_leaves": 4}


def fit(labels, train, seed=0, **options):
    tree = LabelTree(LabelTreeConfig(**options), harness.Context(labels, seed))
    tree.fit(train, train)
    return tree


def dense(tree, documents):
    return harness.dense_scores(tree.score(documents))


@pytest.mark.parametrize(("cost", "bias"), [(2.0, 0.15), (0.25, 1.0)])
def test_the_solver_reaches_liblinears_objective(cost, bias):
    rng = np.random.default_rng(0)
    features = unit_rows(sparse.csr_array(sparse.random(300, 80, 0.15, "csr", np.float32, rng)))
    truth = features @ rng.normal(size=(80, LANES)) + 0.3 * rng.normal(size=(300, LANES))
    signs = np.where(truth > np.linspace(-0.5, 1.5, LANES), 1, -1).astype(np.int8)
    signs[:, -2:] = 0
    local = LocalMatrix.of(features, np.arange(300))

    def objectives(passes):
        lengths, weights = np.ones(300, np.float32), np.zeros((81, LANES), np.float32)
        train_block(*local[:3], weights, lengths, signs, cost, bias, 1e-4, passes, 0)
        assert not weights[:, -2:].any()
        return [objective(weights[:-1, lane], weights[-1, lane], lane) for lane in range(LANES - 2)]

    def objective(weights, intercept, lane):
        losses = np.maximum(0, 1 - signs[:, lane] * (features @ weights + intercept)) ** 2
        return (weights @ weights + (intercept / bias) ** 2) / 2 + cost * losses.sum()

    best = []
    for lane in range(LANES - 2):
        peer = LinearSVC(C=cost, intercept_scaling=bias, tol=1e-8, max_iter=100_000)
        peer.fit(features, signs[:, lane])
        best.append(objective(peer.coef_[0], peer.intercept_[0], lane))
    np.testing.assert_allclose(objectives(1000), best, rtol=1e-4)
    assert np.mean(objectives(1)) > 1.05 * np.mean(best)


@pytest.mark.slow
def test_a_deep_tree_learns_and_holds_each_seen_label_once(demo):
    train, test = demo.splits["train"], demo.splits["test"]
    tree = fit(demo.labels, train, **DEEP)
    scores = dense(tree, test.documents)
    assert test.gold[np.arange(len(test)), scores.argmax(axis=1)].mean() > 0.9
    assert np.isneginf(scores[:, train.label_counts == 0]).all()
    leaves = tree.trained.tree.label[tree.trained.tree.label != NO_LEAF]
    assert sorted(leaves) == np.flatnonzero(train.label_counts).tolist()
    assert np.diff(tree.trained.tree.first_child).max() <= 4


@pytest.mark.parametrize("options", [DEEP, {"arity": 20, "max_leaves": 2}])
def test_the_seed_decides_the_result_and_the_threads_do_not(demo, monkeypatch, options):
    def scores(threads, seed=0):
        monkeypatch.setattr(harness.Context, "threads", threads)
        tree = fit(demo.labels, demo.splits["train"], seed, **options)
        return dense(tree, demo.splits["test"].documents)

    np.testing.assert_array_equal(scores(1), scores(5))
    assert not np.array_equal(scores(1), scores(1, seed=1))


def test_the_beam_gives_the_scores_of_a_walk_over_the_whole_tree(demo):
    documents = demo.splits["test"].documents[:30]
    wide, narrow = (fit(demo.labels, demo.splits["train"], beam=n, **DEEP) for n in (99, 2))
    first_node, first_term, first_entry, terms, ends, nodes, values, intercepts = (
        wide.trained.classifiers
    )
    features = wide.tfidf.transform(documents)
    weights = np.zeros((features.shape[1], len(intercepts)))
    for group in range(len(first_node) - 1):
        own, entries = (slice(*starts[group : group + 2]) for starts in (first_term, first_entry))
        rows = np.repeat(terms[own], np.diff(ends[own], prepend=0))
        weights[rows, first_node[group] + nodes[entries]] = values[entries]
    odds = np.exp(-3 * (features @ weights + intercepts))
    odds[:, 0] = 0
    for node, parent in list(enumerate(wide.trained.tree.parents))[1:]:
        odds[:, node] += odds[:, parent]
    is_leaf, everything = wide.trained.tree.label != NO_LEAF, dense(wide, documents)
    expected = 1 / (1 + odds[:, is_leaf])
    np.testing.assert_allclose(everything[:, wide.trained.tree.label[is_leaf]], expected, rtol=1e-4)
    some = dense(narrow, documents)
    assert np.isfinite(some).sum() < np.isfinite(everything).sum() / 2
    np.testing.assert_array_equal(some[np.isfinite(some)], everything[np.isfinite(some)])
    assert (some.argmax(axis=1) == everything.argmax(axis=1)).mean() > 0.9


@pytest.mark.parametrize("text", ["the same words", ""])
@pytest.mark.parametrize("width", [1, 3, 9, 300])
def test_few_labels_and_identical_documents(text, width):
    documents = [harness.Document(str(n), text, body=text) for n in range(300)]
    gold = harness.indicator_matrix([[0, n % width] for n in range(300)], width)
    labels, train = harness.LabelSpace(map(str, range(width))), harness.Split(documents, gold)
    scores = dense(fit(labels, train, max_leaves=4, beam=999), documents[:1])
    assert np.isfinite(scores).all()
    assert scores.argmax() == 0
    assert np.isfinite(dense(fit(labels, train, max_leaves=999), documents[:1])).all()


@pytest.mark.parametrize("array", ["terms", "nodes", "term_ends", "first_child", "label"])
def test_a_saved_index_out_of_range_is_refused(demo, tmp_path, array):
    tree = fit(demo.labels, demo.splits["train"], **DEEP)
    tree.save(tmp_path)
    arrays = tree.trained.tree._asdict() | tree.trained.classifiers._asdict()
    arrays[array][3] = np.iinfo(arrays[array].dtype).max
    save_arrays(tmp_path / "tree.npz", arrays)
    with pytest.raises(ValueError, match="do not fit together"):
        tree.load(tmp_path)


def test_large_arrays_shrink_and_come_back_the_same(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "arrays.npz"
    # Both kinds of integers also fall, where a group ends.
    rising = np.tile(rng.integers(1, 9, 10_000).cumsum(), 5)
    arrays = {"terms": rising.astype(np.int32), "ends": rising.astype(np.uint32)}
    arrays |= {"nodes": rng.integers(16, size=70_000, dtype=np.uint8), "few": np.arange(3)}
    arrays["weights"] = rng.normal(size=20_000).astype(np.float32)
    save_arrays(path, arrays)
    for found, array in zip(load_arrays(path, arrays), arrays.values(), strict=True):
        np.testing.assert_array_equal(found, array, strict=True)
    assert path.stat().st_size < sum(array.nbytes for array in arrays.values()) / 3


def test_the_earlier_node_wins_a_tie_for_the_last_place_in_the_beam():
    nodes, losses = np.arange(10, 16), np.array([3, 2, 1, 2, 2, 0], np.float32)
    _move_best_first(nodes, losses, np.empty(4, np.float32))
    assert (nodes[:4].tolist(), losses[:4].tolist()) == ([11, 12, 13, 15], [2, 1, 2, 0])


def test_a_huge_beam_costs_no_more_than_the_whole_tree(demo):
    documents = demo.splits["test"].documents
    wide, huge = (fit(demo.labels, demo.splits["train"], beam=n, **DEEP) for n in (99, 10**10))
    expected = dense(wide, documents)
    with memory_cap(megabytes=100):
        np.testing.assert_array_equal(dense(huge, documents), expected)


def test_progress_counts_work_and_not_nodes(demo, monkeypatch):
    seen = {}

    def record(self, function, items, description=None, costs=None):
        seen[description] = costs
        return list(map(function, items))

    monkeypatch.setattr(harness.Context, "map_in_threads", record)
    fit(demo.labels, demo.splits["train"], **DEEP)
    assert {"Label vectors", "Clustering level 2"} <= seen.keys()
    root, *_, last = seen["Training classifiers"]
    assert root > 2 * last
