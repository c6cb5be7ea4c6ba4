"""Files are read rightly where one reading is plain. Otherwise a line of dataset.yaml decides."""

import itertools
import re
from pathlib import Path

import pytest

import harness
from harness import HarnessError, load_dataset
from harness.data.inputs import read_documents
from tests.corpora import describe, documents, write_table
from tests.support import run_demo

ROWS = documents("german", 60)
NAMES = sorted({label for row in ROWS for label in row["labels"]})


def load(rows=ROWS, **options):
    return load_dataset(write_table(rows, **options))


def with_cells(*cells):
    return [{"id": n, "text": f"t{n}", "labels": cells[n % len(cells)]} for n in range(40)]


def settled(path, *lines):
    """The data under each of the `lines`, which the refusal of the file must offer."""
    with pytest.raises(HarnessError) as refusal:
        load_dataset(path)
    for line in lines:
        assert line in str(refusal.value)
        describe(line)
        yield load_dataset(path)


@pytest.mark.parametrize("mark", [" ", "/", " + "])
def test_a_mark_that_plainly_divides_labels_does(mark):
    assert load(labels=mark.join).fingerprint == load().fingerprint


@pytest.mark.parametrize(
    "names", [("deep learning", "machine learning", "art"), ("C++", "TCP/IP", "C#", "New York")]
)
def test_names_of_several_words_stay_whole(names):
    assert load(with_cells(*names)).labels.ids == sorted(names)


def test_cells_that_may_be_names_or_lists_are_refused():
    cells = map(" ".join, itertools.product(["red", "white", "dry"], ["wine", "port", "tea"]))
    lines = ("label_separator: ' '", "label_separator: none")
    assert [len(d.labels) for d in settled(write_table(with_cells(*cells)), *lines)] == [6, 9]
    Path("dataset.yaml").unlink()
    (codes,) = settled(write_table(with_cells("100", "010")), "label_separator: none")
    assert codes.labels.ids == ["010", "100"]


@pytest.mark.parametrize("name", ["NA", "None"])
def test_a_class_that_is_named_like_a_missing_value(name):
    path = write_table(with_cells("AS", "EU", name))
    kept, dropped = settled(path, "empty_cells: []", f"empty_cells: ['{name}']")
    assert (kept.labels.ids, dropped.labels.ids) == (["AS", "EU", name], ["AS", "EU"])


@pytest.mark.parametrize("twin", ["Tea", "tea.", "\uff54\uff45\uff41"])
def test_labels_that_differ_only_in_spelling(twin):
    path = write_table(with_cells("tea;wine", "tea", f"{twin};wine"))
    loose, exact = settled(path, "label_spelling: loose", "label_spelling: exact")
    assert (loose.labels.ids, len(exact.labels)) == (["tea", "wine"], 3)


@pytest.mark.parametrize(
    ("flag", "every", "labels"), [("english", 20, 3), ("isChecked", 2, 3), ("old", 2, 1)]
)
def test_a_flag_is_not_taken_for_a_label(flag, every, labels):
    rows = [
        {"text": f"t{n}", flag: int(n % every > 0)}
        | {name: int(name in row["labels"][:labels]) for name in NAMES}
        for n, row in enumerate(ROWS)
    ]
    (data,) = settled(write_table(rows), f"label_columns: [{', '.join(NAMES)}]")
    assert data.labels.ids == NAMES


@pytest.mark.parametrize("column", ["abstract", "Description"])
def test_the_one_text_beside_a_title_is_read_also_to_predict(column):
    rows = [{"title": "t", column: row["text"], "labels": row["labels"]} for row in ROWS]
    expected = load([{"title": "t", "text": r["text"], "labels": r["labels"]} for r in ROWS])
    assert load(rows).fingerprint == expected.fingerprint
    assert next(read_documents(Path("c.csv"))).body == ROWS[0]["text"]


def test_another_long_column_is_read_or_left_out_as_the_user_says():
    path = write_table([row | {"notes": row["text"] * 3, "url": "x" * 200} for row in ROWS])
    read, ignored = settled(path, "sections: [notes]", "ignore_columns: [notes]")
    assert (read.fields, ignored.fields) == (["notes", "body"], ["body"])
    write_table([{"title": "t", "report": "on the price of wine"}], "new.csv")
    with pytest.raises(HarnessError, match=re.escape("columns: {text: report}")):
        next(read_documents(Path("new.csv")))


def test_a_stray_quotation_mark_swallows_no_rows():
    texts = [{5: '"An open one', 25: 'a pipe of 12"'}.get(n, f"t{n}") for n in range(40)]

    def write():
        lines = (f"{n},{text},a\n" for n, text in enumerate(texts))
        Path("c.csv").write_text("id,text,labels\n" + "".join(lines))
        return "c.csv"

    both = settled(write(), "quotes: text", "quotes: enclose")
    assert [sum(map(len, data.splits.values())) for data in both] == [40, 20]
    describe("")
    texts[9] = "one, two"
    with pytest.raises(HarnessError, match="line 7: a quoted cell spans 21 lines"):
        load_dataset(write())
    verse = [row | {"text": f"{row['id']}, a, b\nc, d, e\nf, g"} for row in ROWS]
    assert sum(map(len, load(verse).splits.values())) == 60


def write_splits(test):
    for name, rows in {"train": ROWS[:30], "validation": ROWS[30:40], "test": test}.items():
        write_table(rows, f"{name}.csv")
    return "."


def test_a_split_that_is_half_labelled():
    write_splits([row | {"labels": ""} for row in ROWS[40:50]] + ROWS[50:])
    both = settled(".", "unlabelled: drop", "unlabelled: keep")
    assert [len(data.splits["test"]) for data in both] == [10, 20]


def test_an_approach_that_cannot_know_the_labels_stops_before_it_trains(monkeypatch):
    write_splits([row | {"text": "the quota", "labels": "quota"} for row in ROWS[40:]])
    assert run_demo("label_match", dataset=".").metrics["P@1"] == 1
    for kind in ("knn.Knn", "label_match.LabelMatch"):
        monkeypatch.setattr(f"approaches.{kind}.fit", None)
    with pytest.raises(HarnessError, match=r"No test label .* knn cannot predict unseen labels"):
        run_demo("knn", dataset=".")
    write_table(ROWS, labels=lambda labels: ";".join(f"L{NAMES.index(n)}" for n in labels))
    with pytest.raises(HarnessError, match="12 of the 12 labels are bare ids"):
        run_demo("label_match", dataset="c.csv")


def test_a_choice_of_fields_is_no_fault_unless_they_are_empty(caplog):
    titles = {"features": [{"fields": ["title"]}]}
    run_demo("knn", dataset=write_table([row | {"title": "t"} for row in ROWS]), overrides=titles)
    assert [record for record in caplog.records if record.levelname == "WARNING"] == []
    with pytest.raises(harness.HarnessError, match="No document has a title"):
        run_demo("knn", dataset=write_table(ROWS), overrides=titles)
