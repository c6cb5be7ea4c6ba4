"""Test data that would reach training, or tell an approach its answers."""

import random
from pathlib import Path

import pytest

from harness import Document, HarnessError, load_dataset
from harness.data.splitting.copies import copy_groups
from harness.reports.leaderboard import leaderboard_tables
from tests.corpora import describe, write_table
from tests.support import run_demo, write_jsonl

MONTHS = ("March", "April", "October", "December")


def prose(seed, words=30):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("abdegiklmnoprstu", k=6)) for _ in range(words))


def rows_of(numbers, prefix="d"):
    return [{"id": f"{prefix}{n:03}", "text": prose(n), "labels": [f"l{n % 4}"]} for n in numbers]


def write_splits(**changed):
    splits = {"train": range(40), "validation": range(40, 50), "test": range(50, 60)}
    for name, rows in ({name: rows_of(own) for name, own in splits.items()} | changed).items():
        write_table(rows, f"{name}.csv")
    return "."


@pytest.mark.parametrize(
    "edition",
    [
        lambda n, copy: f"{prose(n)} no {1000 + 37 * n + copy} of 2021-0{copy + 1}-1{copy}",
        lambda n, copy: f"{prose(n, 4)}, {copy + 7} {MONTHS[copy]} 202{copy}",
        lambda n, copy: f"{prose(n)} signed by {prose(f'{n}-{copy}', 1)}",
        lambda n, copy: "".join(chr(0x4E00 + 40 * n + k) for k in range(40)) + f"第{copy}号",
    ],
)
def test_our_split_keeps_near_copies_together(edition):
    rows = [
        {"id": f"{n}-{copy}", "text": edition(n, copy), "labels": ["a"]}
        for n in range(30)
        for copy in range(4)
    ]
    splits = load_dataset(write_table(rows)).splits.values()
    assert [len({id_.split("-")[0] for id_ in split.ids}) for split in splits] == [24, 3, 3]


@pytest.mark.parametrize(
    "text",
    [
        lambda n: "",
        lambda n: f"{prose(n, 5)} {prose('a footer', 200)}",
        lambda n: " ".join(f"w{word}" for word in range(30 * n, 30 * n + 30)),
        lambda n: " ".join(f"word {word}" for word in random.Random(n).sample(range(999), 30)),
    ],
)
def test_empty_texts_a_common_footer_and_numbered_words_make_no_copies(text):
    assert len(set(copy_groups([Document(str(n), body=text(n)) for n in range(50)]))) == 50


def test_a_text_with_many_copies_does_not_fill_a_scored_split():
    copies = [{"id": f"c{n}", "text": f"{prose('x')} {n}", "labels": ["l0"]} for n in range(40)]
    splits = load_dataset(write_table(rows_of(range(60)) + copies)).splits.values()
    assert [(len(s), sum(id_[0] == "c" for id_ in s.ids)) for s in splits] == [
        (80, 40),
        (10, 0),
        (10, 0),
    ]


@pytest.mark.parametrize("change", [str.upper, lambda text: f"{text} of 30.04.2020"])
def test_copies_are_left_out_of_a_users_own_splits_and_recorded(change, caplog):
    caplog.set_level("INFO")
    clean = load_dataset(write_splits()).fingerprint
    copies = [row | {"text": change(row["text"])} for row in rows_of([41, 50, 51, 52], "x")]
    write_splits(
        train=rows_of(range(40)) + copies[:3], validation=rows_of(range(40, 50)) + copies[3:]
    )
    record = run_demo("knn", dataset=".").record
    assert (record.data_fingerprint, record.copies_left_out) == (clean, 4)
    assert "Leaving out 3 of the 43 train documents" in caplog.text
    assert "repeat" not in leaderboard_tables(Path("results"))[0].note


def test_a_split_by_date_loses_exact_copies_only():
    rows = [row | {"year": 2000 + n // 2} for n, row in enumerate(rows_of(range(20)))]
    rows[0]["text"], rows[1]["text"] = rows[19]["text"], f"{rows[18]['text']} 2000"
    describe("split: {by: year}")
    assert load_dataset(write_table(rows)).splits["train"].ids[:2] == ["d001", "d002"]


def test_one_file_for_validation_and_test_is_refused_and_the_remedy_works():
    write_splits(validation=rows_of(range(50, 60), "x"))
    with pytest.raises(HarnessError, match=r"ignore_splits: \[validation\]"):
        load_dataset(".")
    describe("ignore_splits: [validation]")
    assert [len(split) for split in load_dataset(".").splits.values()] == [36, 4, 10]


def write_published(train, test):
    for code, rows in (("trn", train), ("tst", test)):
        lines = [{"content": prose(text), "target_ind": labels} for text, labels in rows]
        write_jsonl(Path(f"set/{code}.json"), lines)
    return "set"


def test_a_published_split_stays_and_its_table_gives_the_headline_without_copies():
    # Each copy is right, and the other test documents have a label that was never seen.
    train = [(n % 10, [n % 10]) for n in range(40)]
    write_published(train, [(0, [0]), (50, [99]), (51, [99]), (52, [99])])
    record = run_demo("knn", dataset="set").record
    assert (record.split_sizes["train"], record.metrics()["RP@5"]) == (36, 0.25)
    assert (record.copies_in_test.share, record.copies_in_test.headline_without) == (0.25, 0)
    note = leaderboard_tables(Path("results"))[0].note
    assert "25.0% of the test documents repeat a training text. Without them, RP@5 is 0.00" in note


def test_an_export_keeps_the_excluded_pairs_and_the_copies(cli):
    write_published([(n, [n % 3]) for n in range(20)], [(n, [0, 1]) for n in range(4)])
    Path("set/filter_labels_test.txt").write_text("0 1\n0 2\n3 0\n")
    Path("set/filter_labels_train.txt").write_text("".join(f"{n} 2\n" for n in range(20)))
    cli("data", "export", "out", "--dataset=set")
    original, exported = load_dataset("set").splits, load_dataset("out").splits
    assert (exported["test"].excluded.nnz, exported["validation"].excluded.nnz) == (3, 2)
    assert all(exported[name].fingerprint == split.fingerprint for name, split in original.items())


def test_every_declared_label_is_ranked_unless_observed_is_asked_for():
    write_table([{"id": f"l{n}", "name": prose(n, 1), "parent": ""} for n in range(9)], "t.csv")
    describe("taxonomy: t.csv")
    assert len(load_dataset(write_splits()).labels) == 9
    describe("taxonomy: t.csv\nlabel_space: observed")
    assert len(load_dataset(".").labels) == 4
    write_published([(n, [0]) for n in range(20)], [(20, [1])])
    Path("set/Yf.txt").write_text("feature\nother feature\n")
    assert load_dataset("set").labels.names == ["0", "1"]
    Path("set/Y.txt").write_text("wine\nrice\nlaw\n")
    assert load_dataset("set").labels.names == ["wine", "rice", "law"]
