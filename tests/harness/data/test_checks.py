"""Data, and plugins, that would give misleading metrics."""

import copy
import pickle
import random
from pathlib import Path

import numpy as np
import pytest

import harness
from harness import HarnessError, Part
from tests.corpora import describe, documents, write_table
from tests.support import Names, run_demo, write_jsonl

pytestmark = pytest.mark.usefixtures("toys")
ROWS = [row | {"text": f"{row['text']} {row['id']}"} for row in documents("german", 140)]


def write_folder(**changed):
    splits = {"train": ROWS[:100], "validation": ROWS[100:120], "test": ROWS[120:]} | changed
    for name, rows in splits.items():
        write_table(rows, f"{name}.csv")
    return "."


@pytest.mark.parametrize("cell", ["", "-1"])
@pytest.mark.parametrize(("split", "rows"), [("validation", ROWS[100:120]), ("test", ROWS[120:])])
def test_a_split_without_labels_is_refused_and_the_remedy_works(split, rows, cell):
    write_folder(**{split: [row | {"labels": cell} for row in rows]})
    with pytest.raises(HarnessError, match=rf"No {split} document.*ignore_splits: \[{split}\]"):
        run_demo("label_match", dataset=".")
    with pytest.raises(HarnessError, match=f"No {split} document"):
        harness.tune("knn", dataset=".", trials=1, mlflow=False)
    predictions = write_jsonl(Path("p.jsonl"), [{"id": rows[0]["id"], "labels": []}])
    with pytest.raises(HarnessError, match=f"No {split} document"):
        harness.evaluate(predictions, ".", split=split)
    describe(f"ignore_splits: [{split}]")
    run = run_demo("label_match", dataset=".")
    assert (run.metrics["P@1"], run.record.split_sizes[split]) == (1, 10)


def test_a_sound_corpus_gets_no_warning(caplog):
    run_demo("label_match", dataset=write_folder())
    assert [record for record in caplog.records if record.levelname == "WARNING"] == []


@pytest.mark.slow
def test_export_keeps_the_names_and_bare_ids_are_refused(cli, demo):
    cli("data", "export", "out", "--dataset=demo")
    assert harness.load_dataset("out").labels.terms == demo.labels.terms
    expected = run_demo("label_match").metrics["RP@5"]
    assert run_demo("label_match", dataset="out").metrics["RP@5"] == expected
    Path("out/dataset.yaml").unlink()
    with pytest.raises(HarnessError, match=r"48 of the 48 labels are bare ids.*dataset\.yaml"):
        run_demo("label_match", dataset="out")


@pytest.mark.parametrize(
    "change",
    [
        lambda approach, batch: batch.sort(key=lambda document: len(document.text)),
        lambda approach, batch: random.shuffle(batch),
        lambda approach, batch: np.random.default_rng(0).shuffle(batch),
        lambda approach, batch: approach.labels.ids.reverse(),
        lambda approach, batch: approach.labels.column.clear(),
    ],
)
@pytest.mark.parametrize("method", ["fit", "score"])
def test_a_plugin_cannot_reorder_what_it_is_given(change, method, monkeypatch, demo):
    def changing(self, given, *_):
        change(self, given.documents if method == "fit" else given)

    ids = demo.splits["train"].ids, demo.splits["validation"].ids, list(demo.labels.ids)
    monkeypatch.setattr(Names, method, changing)
    with pytest.raises(HarnessError, match="tried to change the documents or labels"):
        run_demo(dataset=demo)
    assert (demo.splits["train"].ids, demo.splits["validation"].ids, demo.labels.ids) == ids


def test_a_plugin_changes_only_its_own_gold_matrix(monkeypatch, demo):
    expected, fit = run_demo(dataset=demo).metrics, Names.fit

    def scaling(self, train, validation):
        fit(self, train, validation)
        train.gold.indices[:] = 0
        validation.gold.data *= 0.5

    monkeypatch.setattr(Names, "fit", scaling)
    assert run_demo(dataset=demo, force=True).metrics == expected
    nested = Part(approach="names").create(harness.Context(demo.labels))
    nested.fit(demo.splits["train"], demo.splits["validation"])
    assert demo.splits["validation"].gold.data.min() == 1
    with pytest.raises(ValueError, match="read-only"):
        demo.labels.with_ancestors.data *= 2


def test_copies_of_read_only_data_are_plain(demo):
    ids = demo.labels.ids
    for copied in (copy.copy(ids), pickle.loads(pickle.dumps(ids)), ids[:], ids + []):  # noqa: RUF005
        copied.reverse()
        assert copied == ids[::-1]
