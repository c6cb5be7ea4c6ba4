import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import harness
from tests.support import run_demo, write_jsonl

pytestmark = pytest.mark.usefixtures("toys")


def lines_of(scores):
    matrix, documents, labels = scores
    return [
        {"id": id_, "labels": [{"id": labels[c], "score": float(v)} for c, v in entries(matrix, n)]}
        for n, id_ in enumerate(documents)
    ]


def entries(matrix, row):
    own = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return zip(matrix.indices[own], matrix.data[own], strict=True)


@pytest.fixture
def tree():
    """A run of ours, with its scores as another system would hand them over."""
    run = run_demo("label_tree")
    for split in ("validation", "test"):
        write_jsonl(Path(f"{split}.jsonl"), lines_of(run.scores(split)))
    return run


def imported(file="test.jsonl", name="Peer", **options):
    return harness.import_predictions(file, name, "demo", **options)


@pytest.mark.slow
def test_a_runs_own_scores_give_its_metrics_and_a_row_without_time_or_hardware(tree, cli):
    options = ("--name", "Peer", "--dataset", "demo", "--validation", "validation.jsonl")
    assert "Track: free. Saved in" in cli("import", "test.jsonl", *options, "--note", "v1").out
    (row, *_) = harness.leaderboard(approaches="Peer")
    known = {name: value for name, value in row["metrics"].items() if value is not None}
    assert {"RP@5", "PSP@5", "micro-F1", "macro-F1"} <= known.keys()
    assert known == pytest.approx({name: tree.metrics[name] for name in known})
    assert [row[key] for key in ("seconds", "hardware", "train_documents", "command")] == [None] * 4
    assert (row["imported"], row["recipe"], "RP@5" in row["intervals"]) == (True, "imported", True)
    assert {r["standing"] for r in harness.leaderboard()[:2]} == {"best", "not separable"}
    assert {d.p for d in harness.compare(tree, row["run"]).differences} == {1}
    for form in ("table", "markdown", "latex", "html", "csv"):
        assert "imported" in cli("leaderboard", "--format", form).out
    assert "no model" in cli("predict", row["run"], "--title", "wine").err
    assert "no model" in cli("pack", row["run"], "peer.zip").err


@pytest.mark.slow
def test_without_validation_there_is_no_threshold_even_if_the_file_selects(tree):
    rows = lines_of(tree.scores())
    for label in (label for row in rows for label in row["labels"]):
        label["selected"] = True
    run = imported(write_jsonl(Path("selected.jsonl"), rows))
    assert (run.metrics["RP@5"], run.metrics["micro-F1"]) == (tree.metrics["RP@5"], None)
    assert "relaxed/F1" not in run.metrics
    assert [d.metric for d in harness.compare(tree, run).differences] == ["RP@5", "nDCG@5", "P@1"]
    assert "no threshold" in harness.errors(run).rule
    with pytest.raises(harness.HarnessError, match="micro-F1 is n/a"):
        harness.compare(tree, run, metrics="micro-F1")
    with pytest.raises(harness.HarnessError, match="validation split of demo has no document"):
        imported(validation="test.jsonl")


def annif_lines(labels):
    template = "<http://eurovoc.europa.eu/{id}>\ta name\tN1\t{score!r}\n"
    return "".join(template.format(**label) for label in labels)


@pytest.mark.slow
def test_every_format_gives_the_same_run(tree):
    expected, (matrix, documents, labels) = imported().record.hash, tree.scores()
    rows = lines_of(tree.scores())[::-1]
    sparse.save_npz("pecos.npz", sparse.csr_matrix(matrix), compressed=False)
    sparse.save_npz("reversed.npz", sparse.csc_matrix(matrix[::-1][:, ::-1]))
    Path("rows.txt").write_bytes("\r\n".join([*documents[::-1], ""]).encode("utf-8-sig"))
    Path("columns.txt").write_text("\n".join(labels[::-1]))
    Path("indexed").mkdir()
    for row in rows:
        Path("indexed", f"{row['id']}.annif").write_text(annif_lines(row["labels"]))
    listing = (f"Suggestions for docs/{r['id']}.txt\n{annif_lines(r['labels'])}" for r in rows)
    Path("suggest.txt").write_text("".join(listing))
    results = [
        {
            "document_id": r["id"],
            "results": [{"uri": x["id"], "score": x["score"]} for x in r["labels"]],
        }
        for r in rows
    ]
    write_jsonl(Path("test.annif.jsonl"), results)
    runs = [imported(file) for file in ("pecos.npz", "indexed", "suggest.txt", "test.annif.jsonl")]
    runs.append(imported("reversed.npz", documents="rows.txt", labels="columns.txt"))
    assert {run.record.hash for run in runs} == {expected}


def test_a_matrix_of_numbered_labels_goes_by_their_numbers():
    """As strings, 10 sorts before 2."""
    Path("pecos").mkdir()
    gold = sparse.csr_matrix(np.tile(np.eye(12), (3, 1)))
    for code in ("trn", "tst"):
        Path(f"pecos/X.{code}.txt").write_text("".join(f"text {code} {n}\n" for n in range(36)))
        sparse.save_npz(f"pecos/Y.{code}.npz", gold)
    assert harness.import_predictions("pecos/Y.tst.npz", "Oracle", "pecos").metrics["P@1"] == 1


def test_a_matrix_of_another_shape_is_named(tree):
    matrix = tree.scores().matrix
    for wrong, message in ((matrix[1:], "149 rows for 150"), (matrix[:, 1:], "47 columns")):
        sparse.save_npz("wrong.npz", wrong)
        with pytest.raises(harness.HarnessError, match=message):
            imported("wrong.npz")
    Path("wrong.npz").write_text("no matrix")
    with pytest.raises(harness.HarnessError, match="as a sparse matrix"):
        imported("wrong.npz")


@pytest.mark.slow
def test_outside_labels_and_missing_documents_cost_the_row_and_are_shown(tree, cli):
    rows = lines_of(tree.scores())[10:]
    for row in rows:
        row["labels"].append({"id": "made-up", "score": 99})
    run = imported(write_jsonl(Path("worse.jsonl"), rows), validation="validation.jsonl")
    assert (run.metrics["P@1"], run.record.imported.outside_labels) == (0, 140)
    assert "10 test documents lack a prediction" in cli("leaderboard", "--format=markdown").out
    assert run.scores().label_ids[-1] == "made-up"
    report = harness.errors(run)
    assert sum("made-up" in labels for labels in report.documents.spurious) == 140
    assert report.documents.f1.mean() == pytest.approx(run.metrics["samples-F1"])
    names = [{"id": row["id"], "labels": [{"id": "wine", "score": 1}]} for row in rows]
    with pytest.raises(harness.HarnessError, match="predicts no label"):
        imported(write_jsonl(Path("names.jsonl"), names), name="Names")


@pytest.mark.slow
def test_other_predictions_need_another_seed_or_force_and_seeds_share_a_row(tree):
    first = imported()
    shutil.rmtree(first.folder / "scores")  # As on a fresh clone.
    assert imported().scores().document_ids == tree.scores().document_ids
    write_jsonl(Path("other.jsonl"), lines_of(run_demo().scores()))
    with pytest.raises(harness.HarnessError, match="other predictions of Peer"):
        imported("other.jsonl")
    imported("other.jsonl", seed=1)
    assert {row["seeds"] for row in harness.leaderboard(approaches="Peer")} == {2}
    assert imported("other.jsonl", force=True).folder.is_dir()
    assert not first.folder.exists()


@pytest.mark.slow
def test_a_name_stays_text_and_never_passes_for_our_own_run(tree, cli):
    for name in ("label_tree", "../x.py"):
        assert imported(name=name).folder.parent == Path("results")
    rows = json.loads(cli("leaderboard", "--summary", "--track=all", "--format=json").out)
    assert {row["name"] for row in rows} == {
        "label_tree",
        "label_tree (imported)",
        "../x.py (imported)",
    }
    with pytest.raises(harness.HarnessError, match="is also an import"):
        harness.compare("label_tree", "../x.py")


@pytest.mark.slow
def test_seeds_with_and_without_thresholds_are_refused_and_ties_get_a_warning(tree, caplog):
    imported(validation="validation.jsonl")
    with pytest.raises(harness.HarnessError, match="must all have --validation"):
        imported(seed=1)
    assert "have one score" not in caplog.text
    _, documents, labels = tree.scores()
    imported(np.ones((150, 48)), name="Ties", documents=documents, labels=labels)
    assert "In 150 of 150 documents the three best labels have one score" in caplog.text
    summary = harness.summary(metrics="micro-F1", track="free")
    assert "Left out, with no value here: Ties." in summary.note


def test_numbered_labels_of_a_table_go_by_their_order_as_text_or_by_number():
    rows = [{"text": f"text {n}", "labels": [n % 12]} for n in range(240)]
    data = harness.load_dataset(write_jsonl(Path("numbers.jsonl"), rows))
    gold = data.splits["test"].gold
    np.save("gold.npy", gold.toarray())
    assert harness.evaluate("gold.npy", data)["P@1"] == 1
    by_number = np.argsort([int(id_) for id_ in data.labels.ids])
    assert harness.evaluate(gold[:, by_number], data)["P@1"] == 1
