from pathlib import Path

import pytest

from harness import HarnessError, load_dataset
from harness.data.export import export_splits
from harness.data.splitting.samples import cochran_size, sample_rows
from tests.support import write_jsonl

PLAIN = {"id": "a", "title": "t", "text": "x", "labels": ["1"]}


def own_folder(*train):
    for split in ("dev", "test"):
        write_jsonl(Path(f"own/{split}.jsonl"), [PLAIN | {"id": split, "text": split}])
    write_jsonl(Path("own/train.jsonl"), train)
    return load_dataset("own")


def test_cochran_sizes():
    assert [cochran_size(n) for n in (45_000, 6_000, 1)] == [381, 362, 1]


def test_samples_depend_on_ids_alone_and_nest():
    ids = [f"act{n}" for n in range(200)]
    small = {ids[row] for row in sample_rows(ids, 10)}
    assert small == {ids[::-1][row] for row in sample_rows(ids[::-1], 10)}
    assert small < {ids[row] for row in sample_rows(ids, "z95")}


def test_the_demo_never_changes_and_is_marked(demo):
    assert (demo.fingerprint, demo.synthetic) == ("98ffa133c3e49f04", True)


def test_an_exported_demo_is_the_same_data_and_still_synthetic(demo, tmp_path):
    export_splits(demo, "full", tmp_path / "eurlex57k")
    again = load_dataset(tmp_path / "eurlex57k")
    assert (again.fingerprint, again.synthetic) == (demo.fingerprint, True)
    assert again.name == "folder:eurlex57k"
    with pytest.raises(HarnessError, match="exists already"):
        export_splits(demo, "z95", tmp_path / "eurlex57k")


@pytest.mark.parametrize(
    ("task", "expected"),
    [("subdomains", {"transport", "energy"}), ("domains", {"commerce", "nature"})],
)
def test_coarser_tasks_take_every_home_of_a_concept(demo, task, expected):
    train, fuel_oil = demo.splits["train"], demo.labels.names.index("fuel oil")
    coarse = load_dataset("demo", task)
    rows = [row for row in range(len(train)) if fuel_oil in train.columns_of(row)]
    found = [{coarse.labels.names[c] for c in coarse.splits["train"].columns_of(r)} for r in rows]
    assert set.intersection(*found) == expected


def test_another_label_or_text_is_another_fingerprint():
    changes = (
        {},
        {"labels": ["1", "2"]},
        {"labels": []},
        {"text": "y"},
        {"title": "tx", "text": ""},
    )
    assert len({own_folder(PLAIN | change).fingerprint for change in changes}) == len(changes)


def test_spelling_of_keys_and_labels_does_not_matter(caplog):
    caplog.set_level("INFO")
    typed = {"ID": "a", "Title ": "t", "body": "x", "labels": [1, " 1"], "content": "unread"}
    assert own_folder(typed).fingerprint == own_folder(PLAIN).fingerprint
    assert "not read: 'content'" in caplog.text


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([PLAIN, PLAIN], "'a' is in own/train.jsonl, line 1 and again in .*line 2"),
        ([PLAIN | {"id": "test"}], "train.jsonl, line 1 and again in own/test.jsonl"),
        ([PLAIN | {"labels": {"a": 1}}], "line 1 needs 'labels' as text or a list"),
        ([PLAIN | {"labels": [1.5]}], "a label must be text"),
        ([PLAIN | {"body": "other"}], "both 'body' and 'text'"),
        ([{"id": "a", "words": "x", "labels": []}], "no 'title' or 'text'"),
        ([PLAIN, [1]], "line 2 is not a JSON object"),
        ([PLAIN | {"text": "\ud800"}], "surrogate"),
        ([], "no train documents"),
    ],
)
def test_bad_rows_are_named(rows, message):
    with pytest.raises(HarnessError, match=message):
        own_folder(*rows)
