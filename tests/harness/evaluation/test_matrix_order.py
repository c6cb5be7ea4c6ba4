from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import harness
from harness.evaluation.outside.order import is_aligned
from tests.support import run_demo, write_jsonl


def perfect(split):
    gold = split.gold.toarray()
    return gold + 0.1 * np.random.default_rng(0).random(gold.shape)


def lines(data, split):
    return [
        {
            "id": id_,
            "labels": [{"id": x, "score": 1} for x in data.labels.ids_at(split.columns_of(n))],
        }
        for n, id_ in enumerate(split.ids)
    ]


@pytest.mark.parametrize("fault", ["rows", "last rows", "columns", "last columns", "two columns"])
def test_a_wrong_order_is_refused_until_its_ids_are_given(demo, fault):
    test = demo.splits["test"]
    rows, columns = map(np.arange, test.gold.shape)
    order = rows if "rows" in fault else columns
    moved = np.arange(len(order) // 2 if "last" in fault else 0, len(order))
    if fault == "two columns":
        moved = np.argsort(test.label_counts)[[-1, -9]]
    order[moved] = order[moved[::-1]]
    sparse.save_npz("m.npz", sparse.csr_array(matrix := perfect(test)[rows][:, columns]))
    for source in (matrix, "m.npz"):
        with pytest.raises(harness.HarnessError, match="--labels FILE --documents FILE"):
            harness.import_predictions(source, "Peer", demo)
    ids = {"documents": test.take(rows).ids, "labels": demo.labels.ids_at(columns)}
    assert harness.evaluate("m.npz", demo, **ids)["RP@5"] == 1


def test_a_tenth_of_many_rows_in_another_order_is_noticed():
    gold = sparse.csr_array(np.eye(50)[np.random.default_rng(0).integers(50, size=3000)])
    assert is_aligned(gold, gold)
    assert not is_aligned(gold[np.r_[:2700, 2999:2699:-1]], gold)


def test_a_real_systems_order_is_confirmed(demo):
    run = run_demo("knn")
    assert harness.evaluate(run.scores().matrix, demo)["RP@5"] == run.metrics["RP@5"]


def test_a_label_that_is_always_mistaken_for_another_is_no_swap(demo):
    test = demo.splits["test"]
    missed, spurious = np.argsort(test.label_counts)[[-9, 0]]
    matrix = perfect(test)
    matrix[:, spurious], matrix[:, missed] = matrix[:, missed], -1
    assert 0.9 < harness.evaluate(matrix, demo)["RP@5"] < 1


def test_one_matrix_has_one_result_in_memory_and_in_a_file():
    Path("pecos").mkdir()
    by_number = np.tile(np.eye(30), (2, 1))
    for code in ("trn", "tst"):
        Path(f"pecos/X.{code}.txt").write_text("".join(f"{code} {'x' * n}\n" for n in range(60)))
        sparse.save_npz(f"pecos/Y.{code}.npz", sparse.csr_array(by_number))
    data = harness.load_dataset("pecos")
    for matrix in (by_number, data.splits["test"].gold.toarray()):
        np.save("m.npy", matrix)
        assert [harness.evaluate(source, data)["P@1"] for source in (matrix, "m.npy")] == [1, 1]


@pytest.mark.parametrize("size", ["z95", 40])
def test_predictions_for_a_known_sample_go_to_its_table(demo, cli, size):
    sample = demo.split("test", size)
    file = write_jsonl(Path("p.jsonl"), lines(demo, sample))
    run = harness.import_predictions(file, "Peer", demo)
    assert [(r["sample"], r["metrics"]["RP@5"]) for r in harness.leaderboard()] == [(size, 1)]
    assert harness.import_predictions(file, "Peer", demo, sample=size).folder == run.folder
    assert f"test ({size})" in cli("evaluate", file, "--dataset=demo").out
    assert harness.evaluate(perfect(sample), demo, sample=size)["RP@5"] == 1


def test_a_cut_file_or_one_with_names_for_ids_gets_no_figure(demo):
    rows = lines(demo, demo.splits["test"])
    with pytest.raises(harness.HarnessError, match="lacks 50 of the 150 test documents"):
        harness.evaluate(write_jsonl(Path("p.jsonl"), rows[:100]), demo)
    names = [row | {"labels": [{"id": "wine", "score": 1}]} for row in rows]
    with pytest.raises(harness.HarnessError, match="predicts no label"):
        harness.evaluate(write_jsonl(Path("p.jsonl"), names), demo)
