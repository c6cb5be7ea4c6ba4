"""The Python API as a notebook uses it."""

import dataclasses
from pathlib import Path

import datasets
import numpy as np
import pandas
import pytest

import harness
from tests.support import run_demo

CELLS = """
import numpy as np
import harness

BONUS = {"title": 1.0}

def named(name, document):
    return BONUS["title"] if name in document.text else 0.0

class Settings(harness.Config):
    scale: float = 1

class Mentions(harness.Approach[Settings]):
    search_space = {"scale": harness.Search(low=0.5, high=2)}

    def fit(self, train, validation):
        self.data = train.label_counts / len(train)

    def score(self, documents):
        rows = [[named(name, d) for name in self.labels.names] for d in documents]
        return self.data + self.config.scale * np.array(rows)

    def save(self, folder):
        np.save(folder / "prior.npy", self.data)

    def load(self, folder):
        self.data = np.load(folder / "prior.npy")
"""


def frame_of(demo, name):
    split = demo.splits[name]
    labels = [demo.labels.names_at(split.columns_of(row)) for row in range(len(split))]
    return pandas.DataFrame(
        {"id": split.ids, "text": [d.text for d in split.documents], "labels": labels}
    )


def notebook(cells=CELLS):
    exec(compile(cells, "<cell>", "exec"), names := {"__name__": "__main__"})
    return names


@pytest.mark.slow
def test_tables_in_memory_are_the_same_data_as_their_file(demo):
    frame = frame_of(demo, "train")
    frame.to_json("acts.jsonl", orient="records", lines=True)
    frame.to_parquet("acts.parquet")
    forms = [
        frame,
        frame.sample(frac=1, random_state=0).set_index("id"),
        frame.assign(labels=frame.labels.map(set)),
        frame.assign(labels=frame.labels.map(";".join), title=np.nan),
        pandas.read_parquet("acts.parquet"),
        datasets.Dataset.from_pandas(frame).with_format("numpy"),
        {"train": frame},
    ]
    expected = harness.load_dataset("acts.jsonl").fingerprint
    assert [harness.load_dataset(form).fingerprint for form in forms] == [expected] * len(forms)
    renamed = frame.rename(columns={"text": "Abstract"})
    data = harness.load_dataset(renamed, called="acts", columns={"text": "Abstract"})
    assert (data.name, data.fingerprint) == ("memory:acts", expected)


@pytest.mark.slow
def test_a_dataset_dict_keeps_its_splits_and_its_class_names(demo):
    kinds = datasets.List(datasets.ClassLabel(names=list(demo.labels.names)))
    splits = {
        key: datasets.Dataset.from_pandas(frame_of(demo, name)).cast_column("labels", kinds)
        for key, name in (("train", "train"), ("dev", "validation"), ("test", "test"))
    }
    run = run_demo("label_tree", dataset=datasets.DatasetDict(splits))
    assert run.scores().document_ids == demo.splits["test"].ids
    assert harness.leaderboard()[0]["command"] is None
    model = harness.load_model(run)
    # This corpus has no titles, so one line must go where the model reads.
    assert next(model.predict("a decision on wine")).labels[0].name == "wine"
    for texts in (
        ["wine", "credit"],
        pandas.Series(["wine", "credit"]),
        pandas.DataFrame({"text": ["wine", "credit"]}),
    ):
        table = model.predict_table(texts, top=1).groupby("document").first()
        assert table.name.to_dict() == {"1": "wine", "2": "credit"}
    with pytest.raises(harness.HarnessError, match="Document 2 must be a string"):
        list(model.predict(["wine", None]))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (["a text"], "not list"),
        ({"train": [1]}, "must be a pandas DataFrame"),
        ({"text": ["a"]}, "Unknown split 'text'"),
        (pandas.DataFrame({"text": []}), "no rows"),
        (pandas.DataFrame({"text": ["a"], "tags": ["b"]}), "has no 'labels'"),
        (pandas.DataFrame([["a", "b", "c"]], columns=["text", "Text", "labels"]), "two columns"),
    ],
)
def test_other_objects_get_a_message(source, message):
    with pytest.raises(harness.HarnessError, match=message):
        run_demo("knn", dataset=source)


@pytest.mark.slow
def test_a_class_is_never_skipped_and_an_edit_loses_no_run(caplog):
    kind = (names := notebook())["Mentions"]
    first, second, again = (run_demo(kind, sample=30, seed=seed) for seed in (0, 1, 0))
    assert again.folder == first.folder
    assert again.record.finished > second.record.finished
    assert {row["seeds"] for row in harness.leaderboard()} == {2}

    names["BONUS"]["title"] = 0.0
    changed = run_demo(kind, sample=30)
    assert changed.metrics["RP@5"] < first.metrics["RP@5"] - 0.2
    assert (harness.Run.open(first.folder), harness.Run.open(changed.folder)) == (again, changed)
    assert (
        run_demo(kind, sample=30, seed=1).record.approach_version == changed.record.approach_version
    )
    redefined = run_demo(notebook()["Mentions"], sample=30, seed=2)
    assert len({run.record.approach_version for run in (first, changed, redefined)}) == 3
    with pytest.raises(harness.HarnessError, match="not an instance"):
        run_demo(object())


@pytest.mark.slow
def test_a_class_is_checked_tuned_and_opened_again(demo, cli, monkeypatch):
    kind = notebook()["Mentions"]
    assert [check.fault for check in harness.check_approach(kind)] == [None] * 6
    run = harness.tune(kind, dataset=frame_of(demo, "train"), trials=2, mlflow=False).run
    assert next(harness.load_model(run).predict("wine")).labels[0].name == "wine"
    monkeypatch.setattr("harness.plugins.registry._given_classes", {})  # As in another process.
    assert "--approach FILE.py:Mentions" in cli("predict", run.folder, "--title", "wine").err
    Path("mentions.py").write_text(CELLS)
    done = cli("predict", run.folder, "--title", "wine", "--approach", "mentions.py:Mentions")
    assert (done.code, "has changed" in done.err) == (0, False)


def test_an_installed_class_is_its_approach():
    from approaches.knn import Knn

    assert run_demo(Knn, sample=30).folder == run_demo("knn", sample=30).folder


@pytest.mark.slow
def test_data_that_was_changed_in_place_is_never_answered_by_an_earlier_run():
    data = harness.load_dataset("demo")
    runs = [run_demo("knn", dataset=data, sample=30)]
    data.splits["train"].documents[0] = harness.Document("new", "another title")
    runs.append(run_demo("knn", dataset=data, sample=30))
    data.splits["test"].gold.data[0] = 0
    runs.append(run_demo("knn", dataset=data, sample=30))
    assert len({run.record.hash for run in runs}) == 3
    assert dataclasses.replace(data).splits["test"].gold.nnz == data.splits["test"].gold.nnz - 1
    other = dataclasses.replace(data, headline="P@1")
    assert run_demo("knn", dataset=other, sample=30).record.headline == "P@1"


@pytest.mark.slow
def test_results_become_dataframes_and_show_as_tables():
    one, other = run_demo("knn"), run_demo("label_match")
    rows, summary, gaps = harness.leaderboard(), harness.summary(), harness.compare(one, other)
    value = one.metrics["RP@5"]
    assert one.to_pandas().loc["RP@5", "test"] == gaps.to_pandas().loc[0, "first"] == value
    assert summary.to_pandas().loc["knn", ("demo (synthetic)", "RP@5")] == value
    assert rows.to_pandas().query("approach == 'knn'")["RP@5"].iloc[0] == value
    for shown in (one, rows, summary, gaps, harness.errors(one)):
        assert "<table" in shown._repr_html_()


@pytest.mark.slow
def test_reports_take_the_present_code_of_a_class_and_not_its_luckiest(demo):
    earlier, other = notebook()["Mentions"], run_demo("knn")
    run_demo(earlier)
    present = notebook(CELLS.replace('"title": 1.0', '"title": 0.0'))["Mentions"]
    with pytest.raises(harness.HarnessError, match="with its present code"):
        harness.compare(present, other)
    run = run_demo(present)
    assert harness.compare(present, "knn", dataset=demo).first_runs[0] == run
    chosen = {"approaches": [present, other], "names": {present: "Ours"}, "track": "all"}
    summary = harness.summary(datasets=demo, **chosen)
    assert summary.to_pandas().iloc[1, 0] == run.metrics["RP@5"]
    assert harness.compare(earlier, "knn").first_runs[0] != run
    with pytest.raises(harness.HarnessError, match="not on the chosen one"):
        harness.compare(present, "knn", dataset="eurlex57k")
