import dataclasses
import json
from pathlib import Path

import pytest

import harness
from tests.support import run_demo, write_jsonl


def perfect(data, size="full", **extra):
    split = data.split("test", size)
    return [
        {"id": id_, "labels": [{"id": data.labels.ids[c], "score": 1, **extra} for c in columns]}
        for id_, columns in zip(split.ids, map(split.columns_of, range(len(split))), strict=True)
    ]


def evaluate(rows, data, **options):
    return harness.evaluate(write_jsonl(Path("predictions.jsonl"), rows), data, **options)


def test_order_does_not_matter_and_missing_documents_count_as_missed(demo, caplog):
    rows = perfect(demo, selected=True)
    assert evaluate(rows[::-1], demo)["micro-F1"] == evaluate(rows, demo)["relaxed/F1"] == 1
    assert evaluate(rows[:135], demo)["RP@5"] == 0.9
    assert "15 of 150 documents have no prediction" in caplog.text


def test_a_full_file_can_be_scored_on_a_sample(demo):
    assert evaluate(perfect(demo), demo, sample="z95")["RP@5"] == 1


def test_no_decision_is_invented(demo):
    assert evaluate(perfect(demo), demo)["micro-F1"] is None
    assert evaluate(perfect(demo), demo, threshold=0.5)["micro-F1"] == 1


def test_group_figures_need_rankings_that_are_deep_enough(demo):
    found = evaluate(perfect(demo), demo)
    assert (found["few/P@1"], found["few/RP@5"], found["zero/RP@5/low"]) == (1, None, None)


def test_a_listed_concept_outside_the_label_space_is_wrong_under_both_protocols(demo):
    labels = harness.LabelSpace(["1"], demo.labels.thesaurus)
    split = harness.Split([harness.Document("a")], harness.indicator_matrix([[0]], 1))
    data = dataclasses.replace(demo, labels=labels, splits={"train": split, "test": split})
    row = {"id": "a", "labels": [{"id": 2, "score": 0.9}, {"id": 1, "score": 0.8}]}
    found = evaluate([row], data, threshold=0.5)
    assert (found["P@1"], found["micro-P"], found["relaxed/P"]) == (0, 0.5, 0.5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, "line 2 repeats the document"),
        ({"id": "other"}, "has no document 'other'"),
        ({"labels": ["1"]}, "needs 'labels' like"),
        ({"labels": [{"id": "1"}]}, "finite number"),
        ({"labels": [{"id": "1", "score": float("nan")}]}, "finite number"),
        ({"labels": [{"id": "1", "score": 1, "selected": "no"}]}, "true or false"),
        ({"id": "synthetic-0751", "labels": [{"id": "1", "score": 1}] * 2}, "a label twice"),
    ],
)
def test_bad_lines_are_named(demo, change, message):
    first = perfect(demo)[0]
    with pytest.raises(harness.HarnessError, match=message):
        evaluate([first, first | change], demo)


@pytest.mark.slow
def test_with_both_thresholds_a_file_gets_a_runs_figures(demo):
    run = run_demo("knn")
    predictions = harness.load_model(run).predict(demo.splits["test"].documents, None)
    rows = [json.loads(found.to_line()) for found in predictions]
    cut = run.record.evaluations[-1].threshold
    assert evaluate(rows, demo)["relaxed/F1"] != run.metrics["relaxed/F1"]
    found = evaluate(rows, demo, list_threshold=cut - 1e-7)
    assert found["relaxed/F1"] == run.metrics["relaxed/F1"]


def test_short_rankings_get_a_warning_and_missing_documents_keep_group_figures(demo, caplog):
    counts = demo.splits["train"].label_counts
    has_few = demo.splits["test"].gold.toarray()[:, (counts > 0) & (counts <= 50)].any(axis=1)
    found = evaluate(perfect(demo)[:135], demo)["few/P@1"]
    assert found == pytest.approx(has_few[:135].sum() / has_few.sum())
    assert "shortest ranking has 1 labels" in caplog.text


def test_a_label_outside_the_label_space_takes_its_rank_and_counts_as_wrong(caplog):
    """The same as a label of the space that no document has, but for the averages over labels."""

    def data(ids):
        gold = harness.indicator_matrix([[0, 1], [1], [0]], len(ids))
        split = harness.Split([harness.Document(name) for name in "abc"], gold)
        splits = {"train": split.take([0, 1]), "validation": split, "test": split}
        return harness.Dataset("d", "concepts", harness.LabelSpace(ids), splits)

    ranked = {"a": "x12", "b": "2y1", "c": "yx1"}
    rows = [
        {"id": id_, "labels": [{"id": name, "score": 3 - n} for n, name in enumerate(names)]}
        for id_, names in ranked.items()
    ]
    outside = evaluate(rows, data(["1", "2"]), threshold=2, k=(1, 2))
    assert "4 of 9 predicted labels are outside the label space" in caplog.text
    assert (outside["P@1"], outside["micro-P"], outside["train-labels/P@1"]) == (1 / 3, 2 / 6, 1)
    inside = evaluate(rows, data(["1", "2", "x", "y"]), threshold=2, k=(1, 2))
    by_label = ("macro", "hamming", "pair")
    for name in (name for name in inside if not name.startswith(by_label)):
        assert outside[name] == pytest.approx(inside[name]), name
