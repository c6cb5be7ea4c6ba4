"""A user's corpus is parsed once, and again after any change that could alter its reading."""

import logging
import os
import shutil
from pathlib import Path

from harness import load_dataset
from harness.data import own, own_cache
from harness.data.formats.known.table import Table
from tests.support import write_jsonl

WORDS = {"train": "red", "dev": "green", "test": "blue"}


def entries():
    return list(Path("cache/own-corpora").glob("*"))


def write_corpus(folder="set", **cells):
    for split, word in WORDS.items():
        rows = [{"id": f"{split}{n}", "text": f"{word} {n}", "labels": [str(n)]} for n in range(2)]
        write_jsonl(Path(folder, f"{split}.jsonl"), [row | cells for row in rows])


def replace_unseen(path, old, new):
    """With the same size and time of change."""
    status = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_the_second_reading_parses_nothing_and_gives_the_same_data_and_messages(
    monkeypatch, caplog
):
    write_corpus(header="h", language="DE", note="x", excluded_labels=["1"])
    with caplog.at_level(logging.WARNING, "harness"):
        first = load_dataset("set")
    assert not caplog.messages
    monkeypatch.delattr(own, "read_files")
    with caplog.at_level(logging.INFO, "harness"):
        again = load_dataset("set")
    assert caplog.messages == ["Columns that are not read: 'note'."]
    assert again.fingerprint == first.fingerprint
    assert again.attributes["language"]["test1"] == "de"
    for name, split in again.splits.items():
        assert split.fingerprint == first.splits[name].fingerprint


def test_a_changed_text_setting_or_vocabulary_is_read_anew():
    write_corpus(header="h")
    load_dataset("set")
    replace_unseen(Path("set/train.jsonl"), "red", "tan")
    assert load_dataset("set").splits["train"].documents[0].text == "h\ntan 0"
    Path("set/dataset.yaml").write_text("ignore_columns: [header]\nlabels: ../names.csv")
    Path("names.csv").write_text("id,name\na,0\nb,1")
    train = load_dataset("set").splits["train"]
    assert (train.documents[0].text, train.gold.indices.tolist()) == ("tan 0", [0, 1])
    replace_unseen(Path("names.csv"), "a,0\nb,1", "a,1\nb,0")
    assert load_dataset("set").splits["train"].gold.indices.tolist() == [1, 0]
    assert len(entries()) == 1


def test_a_file_of_names_that_appears_changes_or_goes_is_noticed():
    Path("set").mkdir()
    for split, word in WORDS.items():
        Path(f"set/{split}.tsv").write_text(f"{word} tea\t0\t{split}0\n{word} wine\t1\t{split}1\n")
    assert load_dataset("set").labels.names == ["0", "1"]
    (names := Path("set/emotions.txt")).write_text("joy\nfear\n")
    assert [load_dataset("set").labels.names for _ in range(2)] == [["joy", "fear"]] * 2
    replace_unseen(names, "joy", "awe")
    assert load_dataset("set").labels.names == ["awe", "fear"]
    names.unlink()
    assert load_dataset("set").labels.names == ["0", "1"]


def test_a_file_that_changes_while_it_is_read_is_not_cached(monkeypatch):
    write_corpus()
    read_files = own.read_files

    def read_after_a_change(*arguments):
        write_corpus(title="new")
        return read_files(*arguments)

    monkeypatch.setattr(own, "read_files", read_after_a_change)
    load_dataset("set")
    assert not entries()


def test_a_damaged_entry_is_replaced(caplog):
    write_corpus()
    load_dataset("set")
    (entry,) = entries()
    entry.write_bytes(entry.read_bytes().replace(b"red 0", b"tan 0"))
    assert load_dataset("set").splits["train"].documents[0].text == "red 0"
    assert "is damaged" in caplog.text


def test_only_its_owner_can_read_an_entry_and_it_does_not_outlive_its_corpus(cli):
    write_corpus("gone")
    load_dataset("gone")
    shutil.rmtree("gone")
    write_corpus()
    load_dataset("set")
    (entry,) = entries()
    assert entry.stat().st_mode & 0o777 == 0o600
    assert "own-corpora" in cli("cache").out
    cli("cache", "clear", "own-corpora")
    assert not entries()


def test_dataset_yaml_can_keep_a_corpus_out_of_the_cache():
    write_corpus()
    load_dataset("set")
    Path("set/dataset.yaml").write_text("cache: false")
    assert len(load_dataset("set").splits["train"]) == 2
    assert not entries()


def test_a_file_that_a_plugin_may_read_is_not_cached(monkeypatch):
    class Outside(Table):
        pass

    write_corpus()
    monkeypatch.setattr(own_cache, "all_formats", lambda quietly: {"outside": Outside()})
    load_dataset("set")
    assert not entries()


def test_a_cache_that_cannot_be_written_does_not_stop_the_reading():
    write_corpus()
    Path("cache").write_text("a file")
    assert len(load_dataset("set").splits["train"]) == 2
