"""One long id, long label or crowded document does not make every other row as large."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import harness
from harness import Document
from harness.core.document_table import DocumentTable
from harness.evaluation.selection_limits import are_unread
from harness.metrics.frequency import LabelFrequency
from harness.metrics.label_space import LabelSpaceMetrics
from harness.store.gold import gold_of
from tests.memory_cap import memory_cap
from tests.support import write_jsonl

SIZE, CROWD, LONG = 1500, 20_000, "x" * 7_000_000


class Named(harness.Approach[harness.Config]):
    """Scores the labels that a text names, and a crowd of them for the text "all"."""

    info = harness.ApproachInfo(version="1", documents_per_batch=4000)

    def fit(self, train, validation):
        pass

    def scores_per_document(self):
        return 10

    def score(self, documents):
        crowd = [column for id_, column in self.labels.column.items() if id_.startswith("c")]
        rows = [crowd if d.text == "all" else [self.labels.column[d.text[:2]]] for d in documents]
        return harness.indicator_matrix(rows, len(self.labels))

    def save(self, folder):
        pass

    def load(self, folder):
        pass


def run_with(folder, first, size=SIZE, **options):
    """`first` changes the first document of validation and of test."""
    for split in ("train", "validation", "test"):
        rows = [
            {"id": f"{split}{n}", "text": f"a{n % 3} {split}{n}", "labels": [f"a{n % 3}"]}
            for n in range(3 if split == "train" else size)
        ]
        if split != "train":
            rows[0] |= first | {"id": split + first.get("id", "0")}
        write_jsonl(folder / f"{split}.jsonl", rows)
    return harness.run(Named, dataset=folder, mlflow=False, **options)


@pytest.fixture
def folder(tmp_path):
    """What is imported and compiled on first use stays outside the caps."""
    run = run_with(tmp_path / "warm", {}, size=3)
    list(harness.load_model(run).predict("a1"))
    return tmp_path / "corpus"


@pytest.mark.slow
def test_a_long_document_id_and_a_long_label_id(folder):
    with memory_cap(megabytes=500):
        run = run_with(folder, {"id": LONG, "labels": [LONG, *(f"c{n}" for n in range(SIZE))]})
        assert run.metrics["P@1"] == pytest.approx(1 - 1 / SIZE)
        assert run.statistics()["ids"][-1] == gold_of(run, None).ids[-1] == f"test{LONG}"
        (answer,) = harness.load_model(run).predict([Document(LONG, "a1")])
    assert (answer.id, answer.labels[0].id) == (LONG, "a1")


@pytest.mark.slow
def test_a_document_with_20000_labels_at_the_largest_k_and_a_huge_top(folder):
    crowded = {"text": "all", "labels": [f"c{n}" for n in range(CROWD)]}
    with memory_cap(megabytes=150):
        run = run_with(folder, crowded, overrides={"measure.k": [10_000]})
        texts = ["all", *["a1"] * SIZE]
        answers = list(harness.load_model(run).predict(texts, top=10**12))
    assert run.metrics["R@10000"] == pytest.approx(1 - 0.5 / SIZE)
    assert [len(answer.labels) for answer in answers] == [CROWD, *[1] * SIZE]


class Hit(harness.Metric):
    name, description = "hit@K", "Whether one of the top K is right."

    def statistic(self, batch):
        return batch.hits[:, : self.k].any(axis=1)


def test_a_plugins_metric_gets_the_largest_k_in_small_batches(monkeypatch):
    monkeypatch.setattr("harness.metrics.label_space.metrics_of", lambda *_: [Hit(10_000)])
    labels, gold = harness.LabelSpace("ab"), sparse.csr_array(np.tile([[1.0, 0]], (SIZE, 1)))
    scores = sparse.csr_array(np.tile(np.eye(2), (SIZE // 2, 1)))
    measured = LabelSpaceMetrics(labels, LabelFrequency(np.ones(2, int), 2), [10_000])
    measured.add(scores[:2], scores[:2], gold[:2])
    with memory_cap(megabytes=150):
        measured.add(scores, scores, gold)
    assert measured.metrics() == {"hit@10000": 0.5}


def test_a_table_has_the_unread_documents_of_a_list():
    texts = ["", " \n", "\u3000\x1c", "a", "\u4e2d", "\ud800", "\x00"]
    documents = [Document("1", text, "body") for text in texts]
    documents.append(replace(documents[0], features="1:1"))
    for given in (documents, DocumentTable.of(documents)):
        assert are_unread(given, ["title"]).tolist() == [True] * 3 + [False] * 5
