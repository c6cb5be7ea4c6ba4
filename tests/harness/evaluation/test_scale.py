"""Large label spaces: pruned scores, any K, and memory that grows with documents plus labels."""

import json
import shutil
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import harness
from eurovoc import Term, from_outline
from harness.core.scores import checked_scores
from harness.evaluation import pruning
from harness.evaluation.calibration import fit_calibrator
from harness.evaluation.outputs import ScoredSplit
from harness.evaluation.protocols import PROTOCOLS
from harness.evaluation.score_store import ScoreStore
from harness.evaluation.scoring import _summed_cross_entropy
from harness.metrics.frequency import LabelFrequency
from harness.plugins import scoring
from harness.plugins.blending import _scale
from harness.store.folders import Run, finish_draft
from tests.support import run_demo, write_jsonl

PLUGIN = """
import harness
import numpy as np

class NoisyConfig(harness.Config):
    noise: float = 1.0

class Noisy(harness.Approach[NoisyConfig]):
    '''Dense scores with many ties. The title holds the gold columns.'''
    def fit(self, train, validation): pass
    def score(self, documents):
        rows = []
        for document in documents:
            rng = np.random.default_rng([int(document.id), int(10 * self.config.noise)])
            rows.append(self.config.noise * rng.standard_normal(len(self.labels), np.float32))
            rows[-1][list(map(int, document.title.split()))] += 3
            if int(document.id) % 41 == 0:
                rows[-1] += 4  # Most of its labels get selected.
        return np.round(rows, 1)
    def save(self, folder): pass
    def load(self, folder): pass
"""


@pytest.fixture(autouse=True)
def _noisy(install):
    (install("noisy", noisy="noisy:Noisy") / "noisy.py").write_text(PLUGIN)


def wide_data(width, has_lists=True, test=60):
    ids, rng = [f"{n:06}" for n in range(width)], np.random.default_rng(0)
    links = [(id_, ids[n // 100 * 100]) for n, id_ in enumerate(ids) if n % 100]
    thesaurus = from_outline([Term("concept", i, i) for i in ids], links) if has_lists else None
    splits, numbers = {}, iter(range(1, 10**6))
    for name, size in {"train": 700, "validation": 60, "test": test}.items():
        gold = [[*rng.integers(width, size=2), *rng.integers(8, size=2)] for _ in range(size)]
        documents = [harness.Document(str(next(numbers)), " ".join(map(str, g))) for g in gold]
        splits[name] = harness.Split(documents, harness.indicator_matrix(gold, width))
    return harness.Dataset("wide", "concepts", harness.LabelSpace(ids, thesaurus), splits)


@pytest.mark.slow
@pytest.mark.parametrize("overrides", [{}, {"thresholds.open": 1.0}, {"measure.k": [2, 150]}])
def test_every_metric_equals_that_of_the_full_scores(monkeypatch, overrides):
    monkeypatch.setattr(pruning, "_HIGHEST_SCORES", 0)
    monkeypatch.setattr(scoring, "_CELLS_A_BATCH", 21_000)
    data = wide_data(3000)
    run = run_demo("noisy", dataset=data, overrides=overrides)
    approach, frequency = harness.load_model(run).approach, LabelFrequency.of(data.splits["train"])
    cutoffs = sorted([1, 3, 5, 10, 20, 100, *overrides.get("measure.k", [])])
    whole = partial(ScoredSplit, decider=run.record.decider)
    full = {n: whole(s, [approach.score(s.documents)]) for n, s in data.splits.items()}
    validation = full["validation"]
    assert run.record.decider.calibrator == fit_calibrator(
        validation.with_gold(), validation.split.gold
    )
    for split in ("validation", "test"):
        stored = run.scores(split)
        assert (stored.document_ids, stored.label_ids) == (data.splits[split].ids, data.labels.ids)
        assert stored.matrix.nnz < 60 * 3000 / 4
        for recorded in run.record.own_evaluations(split):
            protocol = PROTOCOLS[recorded.protocol](data.labels, frequency, cutoffs)
            threshold = protocol.best_threshold(full["validation"])
            threshold = overrides.get(f"thresholds.{protocol.name}", threshold)
            assert recorded.threshold == threshold
            assert recorded.metrics == protocol.evaluate(full[split], threshold).metrics
            assert recorded.cut_at is None
            pruned = protocol.evaluate(whole(data.splits[split], [stored.matrix]), threshold)
            differing = {n for n, value in pruned.metrics.items() if value != recorded.metrics[n]}
            assert differing <= {"MAP", "MRR"}  # They reach below what is stored.


@pytest.mark.slow
def test_stored_test_scores_do_not_depend_on_the_test_labels():
    data = wide_data(1000)
    test = data.splits["test"]
    splits = data.splits | {"test": harness.Split(test.documents, test.gold[::-1])}
    other = harness.Dataset("wide", "concepts", data.labels, splits)
    first, second = (run_demo("noisy", dataset=d).scores().matrix for d in (data, other))
    np.testing.assert_array_equal(first.indices, second.indices)


@pytest.mark.slow
def test_a_run_never_holds_documents_by_labels(monkeypatch):
    monkeypatch.setattr(pruning, "_HIGHEST_SCORES", 0)
    monkeypatch.setattr(scoring, "_CELLS_A_BATCH", 100_000)
    run_demo("noisy", dataset=wide_data(200, has_lists=False))  # Imports and compiles.
    data = wide_data(20_000, has_lists=False, test=1000)
    tracemalloc.start()
    try:
        run_demo("noisy", dataset=data, overrides={"thresholds.open": 9.0})
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 4 * 1000 * 20_000 / 2
    assert not {"terms", "names", "column"} & vars(data.labels).keys()


@pytest.mark.slow
def test_a_blend_of_pruned_or_of_old_dense_scores_predicts_what_it_stored():
    data = wide_data(1000)
    members = [run_demo("noisy", dataset=data, overrides={"noise": n}) for n in (1, 1.1)]
    options = {"dataset": data, "overrides": {"runs": [run.record.hash for run in members]}}
    blend = run_demo("ensemble", **options)
    assert blend.metrics["RP@5"] > max(run.metrics["RP@5"] for run in members)
    live = harness.load_model(blend).approach.score(data.splits["test"].documents)
    np.testing.assert_array_equal(
        harness.top_k(live, 100), harness.top_k(blend.scores().matrix, 100)
    )
    assert blend.record.test_documents_per_second < members[0].record.test_documents_per_second
    for run in members:  # As the first release stored them.
        for name in ("validation", "test"):
            shutil.rmtree(run.folder / "scores" / name)
            scores = harness.load_model(run).approach.score(data.splits[name].documents)
            ScoreStore.write(run.folder / "scores" / name, data.splits[name].ids, [scores])
        assert (
            Run(run.folder, finish_draft(run.folder, run.record)).scores().matrix.nnz == 60 * 1000
        )
    assert run_demo("ensemble", force=True, **options).metrics == blend.metrics


def test_a_run_records_deep_ranks_speed_and_model_size():
    run = run_demo("knn")
    assert {"R@20", "nDCG@100", "PSP@100", "few/R@100", "train-labels/nDCG@5"} <= run.metrics.keys()
    files = [path for path in (run.folder / "model").rglob("*") if path.is_file()]
    assert run.record.model_bytes == sum(path.stat().st_size for path in files)
    # Scoring the 150 test documents is only a part of the run.
    assert 150 / run.record.test_documents_per_second < run.record.seconds
    assert run_demo("knn", overrides={"measure.k": [5]}) == run
    with pytest.raises(harness.HarnessError, match="validation and test only"):
        run.scores("train")
    with pytest.raises(harness.HarnessError, match="whole numbers from 1"):
        run_demo("knn", overrides={"measure.k": [0]})


def test_train_labels_limits_the_ranking_and_keeps_the_gold_whole(cli):
    rows = {"train": [["a", "b"]], "dev": [["a"]], "test": [["b", "new"]]}
    for split, labels in rows.items():
        write_jsonl(Path(f"d/{split}.jsonl"), [{"id": split, "text": split, "labels": labels[0]}])
    ranked = [{"id": id_, "score": -n} for n, id_ in enumerate(["new", "b", "a"])]
    write_jsonl(Path("p.jsonl"), [{"id": "test", "labels": ranked}])
    metrics = json.loads(cli("evaluate", "p.jsonl", "--dataset=d", "--k=1,2", "--format=json").out)
    assert (metrics["R@2"], metrics["train-labels/R@2"], metrics["train-labels/P@1"]) == (1, 0.5, 1)
    assert metrics["train-labels/nDCG@2"] == pytest.approx(1 / (1 + 1 / np.log2(3)))
    assert "P@5" not in metrics
    for wrong in ("0", "five", "", "99999999"):
        assert "1" in cli("evaluate", "p.jsonl", "--dataset=d", "--k", wrong).err


def test_a_file_of_ten_labels_has_no_deeper_metrics_unless_they_are_asked_for(demo):
    ranked = [{"id": id_, "score": 1} for id_ in demo.labels.ids[:10]]
    path = write_jsonl(
        Path("p.jsonl"), [{"id": i, "labels": ranked} for i in demo.splits["test"].ids]
    )
    metrics = harness.evaluate(path, demo)
    assert metrics["R@20"] is None
    gold = demo.splits["test"].gold.toarray()
    recall = np.mean(gold[:, :10].sum(axis=1) / gold.sum(axis=1))
    assert harness.evaluate(path, demo, k=20)["R@20"] == metrics["R@10"] == pytest.approx(recall)


def test_ranking_metrics_take_any_k():
    scores, gold = -np.arange(500.0)[None], harness.indicator_matrix([[1, 299]], 500)
    metrics = harness.ranking_metrics(sparse.csr_array(scores - 1), gold, k=[299, 300, 1000])
    assert [metrics[name] for name in ("R@299", "R@300", "P@1000")] == [0.5, 1, 0.002]


@pytest.mark.slow
def test_a_study_can_aim_at_any_k():
    tuned = harness.tune("knn", dataset="demo", metric="R@7", trials=2, mlflow=False)
    assert tuned.best == tuned.run.record.metrics("validation")["R@7"]
    assert tuned.run.metrics["R@7"] > 0.7  # The commonest labels alone give under a half.


@pytest.mark.parametrize("approach", ["bilstm_aslcb", "trans_aslcb", "sequence_classifier"])
def test_an_output_layer_that_cannot_fit_is_refused_at_once(approach, tiny_bert, monkeypatch):
    monkeypatch.setattr("harness.system.hardware.memory_bytes", lambda _: 1000)
    with pytest.raises(harness.HarnessError, match="The output layer for 48 labels needs at least"):
        run_demo(approach, backbone=tiny_bert)
    assert not list(Path("cache").rglob("states"))


def test_ready_features_lie_in_shared_arrays_and_still_read_as_text():
    Path("d").mkdir()
    for split in ("train", "dev", "test"):
        Path(f"d/{split}.txt").write_text("3 9 2\n0 5:0.20 8:1\n1\n0,1 2:-1e-3\n")
    documents = harness.load_dataset("d").splits["train"].documents
    assert [document.features for document in documents] == ["5:0.2 8:1", "", "2:-0.001"]
    assert vars(documents[0])["features"].values is vars(documents[2])["features"].values
    assert documents[0] == harness.Document(documents[0].id, features="5:0.2 8:1")


@pytest.mark.slow
def test_a_blend_is_as_deep_as_its_largest_k_or_is_refused():
    data = wide_data(1000)

    def blend(member_changes, changes):
        changed = [{"noise": noise} | member_changes for noise in (1, 1.1)]
        names = [run_demo("noisy", dataset=data, overrides=c).record.hash for c in changed]
        return run_demo("ensemble", dataset=data, overrides={"runs": names} | changes)

    deep = {"measure.k": [1000]}
    assert blend(deep, deep).metrics["R@1000"] == 1
    with pytest.raises(harness.HarnessError, match="keeps only the best 100"):
        blend({}, deep)
    with pytest.raises(harness.HarnessError, match=r"set measure.k=\[500\]"):
        blend({}, {"metric": "R@500"})


def test_a_blend_removes_the_offset_of_a_member_that_scores_every_label():
    scores = sparse.csr_array([[0.7, 0.9], [0.8, 0.7]])
    assert _scale(scores, 1, most_kept=2) == pytest.approx((0.7, 0.2))
    assert _scale(scores, 1, most_kept=3) == pytest.approx((0, 0.9))


def test_an_empty_ranking_does_not_hide_that_others_rank_too_few_training_labels(demo):
    counts, ids = demo.splits["train"].label_counts, demo.splits["test"].ids
    columns = [np.flatnonzero(counts == 0)[0], *np.flatnonzero(counts)[:4]]
    ranked = [{"id": id_, "score": 1} for id_ in demo.labels.ids_at(columns)]
    rows = [{"id": ids[0], "labels": []}, *({"id": id_, "labels": ranked} for id_ in ids[1:])]
    metrics = harness.evaluate(write_jsonl(Path("p.jsonl"), rows), demo)
    assert metrics["train-labels/R@5"] is None
    gold = demo.splits["test"].gold.toarray()
    recalls = gold[1:, columns[1:4]].sum(axis=1) / gold[1:].sum(axis=1)
    assert metrics["train-labels/R@3"] == pytest.approx(recalls.sum() / len(ids))


def test_sparse_scores_in_any_format_give_what_dense_ones_do():
    dense = np.array([[0.5, 0, 0.25], [0, 0.75, 0]])
    gold, by_column = harness.indicator_matrix([[0, 1], [2]], 3), sparse.csc_array(dense)
    assert harness.scores_at(by_column, np.array([0, 1]), np.array([2, 2]), 9).tolist() == [0.25, 9]
    np.testing.assert_array_equal(harness.sparse_scores(by_column).toarray(), dense)
    expected = _summed_cross_entropy(dense, gold)
    assert _summed_cross_entropy(by_column.tocsr(), gold) == pytest.approx(expected)
    outside = sparse.csr_array(([1.0], [-1], [0, 1]), shape=(1, 3))
    with pytest.raises(harness.HarnessError, match="malformed sparse matrix"):
        checked_scores(outside, (1, 3), "It")
