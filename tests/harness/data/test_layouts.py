"""The field's own layouts, and data sets on the Hub, in small synthetic files."""

import gzip
import json
import math
from pathlib import Path

import datasets
import numpy as np
import pytest
from scipy import sparse

import harness
from harness import HarnessError, load_dataset
from tests.support import run_demo, write_jsonl

NAMES = ["wine", "wheat", "sugar", "coal", "never used"]
GOLD = {"train": [[n % 3] for n in range(39)] + [[0, 3]], "test": [[n % 3] for n in range(6)]}
CODES = {"train": "trn", "test": "tst"}


def texts(split):
    return [f"{NAMES[labels[0]]} {split}{row}" for row, labels in enumerate(GOLD[split])]


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())


def write_pecos(folder):
    write_lines(folder / "output-items.txt", NAMES)
    for split, code in CODES.items():
        write_lines(folder / f"X.{code}.txt", texts(split))
        gold = sparse.csr_matrix(harness.indicator_matrix(GOLD[split], 5))
        sparse.save_npz(folder / f"Y.{code}.npz", gold)


def write_raw(folder):
    folder.mkdir()
    files = {
        "lbl": [{"uid": f"u{n}", "title": name, "content": ""} for n, name in enumerate(NAMES)]
    }
    for split, code in CODES.items():
        files[code] = [
            {"uid": "u0", "title": "", "content": text, "target_ind": labels, "target_rel": [1.0]}
            for text, labels in zip(texts(split), GOLD[split], strict=True)
        ]
    for stem, rows in files.items():
        content = "".join(json.dumps(row) + "\n" for row in rows).encode()
        (folder / f"{stem}.json.gz").write_bytes(gzip.compress(content))


def features(split):
    return [f"{labels[0]}:1.5 {10 + row}:0.1" for row, labels in enumerate(GOLD[split])]


def write_matrices(folder):
    write_lines(folder / "Y.txt", NAMES)
    for split, code in CODES.items():
        write_lines(folder / f"{code}_X_Xf.txt", [f"{len(GOLD[split])} 99", *features(split)])
        gold = [" ".join(f"{label}:1.0" for label in labels) for labels in GOLD[split]]
        write_lines(folder / f"{code}_X_Y.txt", [f"{len(gold)} 5", *gold])


def write_named(folder, prefix="my_set_"):
    write_lines(folder / "Y.txt", NAMES)
    for split in CODES:
        rows = zip(GOLD[split], features(split), strict=True)
        lines = [f"{','.join(map(str, labels))} {values}" for labels, values in rows]
        write_lines(folder / f"{prefix}{split}.txt", [f"{len(lines)} 99 5", *lines])


def write_unnamed(folder):
    write_named(folder, "")


WRITERS = [write_pecos, write_raw, write_matrices, write_named, write_unnamed]


@pytest.mark.parametrize("write", WRITERS)
def test_a_published_layout_keeps_its_test_split_and_counts_all_training_documents(write):
    write(Path("set"))
    data = load_dataset("set")
    assert [len(split) for split in data.splits.values()] == [36, 4, 6]
    assert data.labels.names == NAMES
    assert [data.splits["test"].columns_of(row).tolist() for row in range(6)] == GOLD["test"]
    expected = [1 + (math.log(40) - 1) * 2.5**0.55 * (n + 1.5) ** -0.55 for n in (14, 13, 13, 1)]
    np.testing.assert_allclose(data.frequency.inverse_propensity[:4], expected)
    assert run_demo("label_tree", dataset="set").metrics["P@1"] == 1
    Path("set/dataset.yaml").write_text("label_space: observed")
    assert load_dataset("set").labels.names == NAMES[:4]


def test_the_text_layouts_agree_and_so_do_the_feature_layouts():
    for write in WRITERS[:4]:
        write(Path(write.__name__))
    pecos, raw, matrices, named = (load_dataset(w.__name__).fingerprint for w in WRITERS[:4])
    assert pecos == raw != matrices == named


@pytest.mark.parametrize(
    ("name", "constants"),
    [
        ("LF-AmazonTitles-1.3M", (0.6, 2.6)),
        ("Amazon-670K.bow", (0.6, 2.6)),
        ("AmazonCat-13K", (0.55, 1.5)),
        ("wiki-500k", (0.5, 0.4)),
        ("WikiLSHTC", (0.5, 0.4)),
        ("Wiki10-31K", (0.55, 1.5)),
        ("LF-WikiSeeAlsoTitles-320K", (0.55, 1.5)),
    ],
)
def test_each_set_gets_its_propensity_constants(name, constants):
    write_pecos(Path(name))
    data = load_dataset(f"./{name}")
    assert (data.propensity.a, data.propensity.b) == constants
    Path(name, "dataset.yaml").write_text("propensity: {a: 0.7}")
    changed = load_dataset(f"./{name}")
    assert changed.propensity == harness.Propensity(a=0.7, b=constants[1], counts_validation=True)
    assert changed.fingerprint != data.fingerprint


@pytest.mark.slow
@pytest.mark.parametrize("approach", ["knn", "names"])
def test_filtered_pairs_leave_the_scores_and_not_the_gold(approach, toys):
    write_raw(Path("set"))
    before = run_demo(approach, dataset="set")
    write_lines(Path("set/filter_labels_test.txt"), ["0 0", "", "1  2", "2 4"])
    write_lines(Path("set/filter_labels_train.txt"), [f"{row} 3" for row in range(40)])
    after = run_demo(approach, dataset="set")
    assert np.isneginf(harness.dense_scores(after.scores().matrix)[[0, 1], [0, 2]]).all()
    assert not harness.dense_scores(after.scores("validation").matrix, 0)[:, 3].any()
    assert (before.metrics["R@5"], after.metrics["R@5"]) == (1, pytest.approx(5 / 6))
    lines = [
        {"id": id_, "labels": [{"id": str(labels[0]), "score": 1, "selected": True}]}
        for id_, labels in zip(after.scores().document_ids, GOLD["test"], strict=True)
    ]
    metrics = harness.evaluate(write_jsonl(Path("p.jsonl"), lines), "set")
    assert metrics["P@1"] == metrics["micro-R"] == pytest.approx(5 / 6)


def test_only_a_line_feed_ends_a_pecos_text(caplog):
    write_pecos(Path("set"))
    Path("set/X.tst.txt").write_bytes(
        b"\xef\xbb\xbfa\rb\r\nc\x0cd\r\ncaf\xe9\r\n\r\ne\r\nf\r\n\r\n"
    )
    with pytest.raises(HarnessError, match="encoding: latin-1"):
        load_dataset("set")
    # Beside sound UTF-8, a bad byte is damage and not another encoding.
    path = Path("set/X.tst.txt")
    path.write_bytes(path.read_bytes().replace(b"\ne", "\n\u00e9".encode()))
    documents = load_dataset("set").splits["test"].documents
    assert [d.body for d in documents] == ["a\rb", "c\x0cd", "caf\ufffd", "", "\u00e9", "f"]
    assert "1 lines of set/X.tst.txt have a damaged character" in caplog.text


@pytest.mark.parametrize(
    ("write", "file", "lines", "message"),
    [
        (write_pecos, "X.tst.txt", ["one"], "has 1 lines, and Y.tst.npz 6 rows"),
        (write_pecos, "Y.tst.npz", ["no zip"], "as a sparse matrix"),
        (write_pecos, "output-items.txt", ["one"], "5 labels, and 1 label names"),
        (write_pecos, "filter_labels_test.txt", ["6 0"], "line 1 is not a row and a label"),
        (write_matrices, "tst_X_Y.txt", ["6 5", "0:1"], "promises 6 rows, and holds 1"),
        (write_matrices, "tst_X_Y.txt", ["1 5", "0,1"], "line 2 is not of the form"),
        (write_matrices, "tst_X_Y.txt", ["6 5", *["7:1"] * 6], "has the label 7, of 5"),
        (write_named, "other_train.txt", [], "holds the sets my_set and other"),
    ],
)
def test_files_that_do_not_fit_together_are_named(write, file, lines, message):
    write(Path("set"))
    write_lines(Path("set", file), lines)
    with pytest.raises(HarnessError, match=message):
        load_dataset("set")


def uri(label):
    return f"<http://example.org/{label}>"


@pytest.mark.parametrize("vocabulary", ["tsv", "csv"])
@pytest.mark.parametrize("form", ["folders", "keys", "short"])
def test_annifs_corpora_are_read_with_their_vocabulary(form, vocabulary):
    if vocabulary == "tsv":
        write_lines(Path("a/subjects.tsv"), [f"{uri(n)}\t{x}\t{n}" for n, x in enumerate(NAMES)])
    else:
        rows = [f"{uri(n)[1:-1]},,{name}" for n, name in enumerate(NAMES)]
        write_lines(Path("a/vocab.csv"), ["uri,notation,label_en", *rows])
    for split, folder in (("train", "train"), ("test", "test"), ("test", "validate")):
        rows = list(zip(texts(split), GOLD[split], strict=True))
        if form == "short":
            lines = [f"{text} {folder}\t{' '.join(map(uri, labels))}" for text, labels in rows]
            write_lines(Path(f"a/{folder}.tsv"), lines)
        for row, (text, labels) in enumerate(rows if form != "short" else ()):
            write_lines(path := Path(f"a/docs/{folder}/{folder}{row}.txt"), [f"{text} {folder}"])
            if form == "keys":
                write_lines(path.with_suffix(".key"), [NAMES[n] for n in labels])
            else:
                write_lines(path.with_suffix(".tsv"), [f"{uri(n)}\t{NAMES[n]}" for n in labels])
    data = load_dataset("a")
    assert [len(split) for split in data.splits.values()] == [40, 6, 6]
    assert (data.labels.names, data.label_space) == (NAMES, "all")
    assert data.splits["train"].label_counts.tolist() == [14, 13, 13, 1, 0]


def write_parquet_copy(subset, text_feature, text_of, extra=None):
    """As the Hub's branch refs/convert/parquet holds it."""
    classes = datasets.List(datasets.ClassLabel(names=["100149", "100163", "100160"]))
    features = datasets.Features({"text": text_feature, "labels": classes} | (extra or {}))
    for split in ("train", "validation", "test"):
        rows = [
            {"text": text_of(split, n), "labels": [n % 2]}
            | dict.fromkeys(extra or (), f"{split}{n}")
            for n in range(6)
        ]
        (folder := Path("owner/name", subset, split)).mkdir(parents=True)
        datasets.Dataset.from_list(rows, features).to_parquet(folder / "0000.parquet")


@pytest.fixture
def local_hub(monkeypatch, tmp_path):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
    write_parquet_copy("eurlex", datasets.Value("string"), lambda split, n: f"{split} {n}")
    write_parquet_copy(
        "all_languages",
        datasets.Translation(["de", "en"]),
        lambda split, n: {"en": f"act {split} {n}", "de": f"Akt {split} {n}" if n else None},
        {"celex_id": datasets.Value("string")},
    )


def test_a_subset_of_a_parquet_copy_loads_with_eurovocs_names(local_hub):
    data = load_dataset("hub:owner/name:eurlex@refs/convert/parquet")
    assert data.labels.names == ["SOCIAL QUESTIONS", "political framework"]
    assert [len(split) for split in data.splits.values()] == [6, 6, 6]
    configs = "configs:\n- {config_name: eurlex, data_dir: eurlex}\n"
    configs += "- {config_name: b, data_dir: all_languages}"
    Path("owner/name/README.md").write_text(f"---\n{configs}\n---\n")
    assert load_dataset("hub:owner/name:eurlex").fingerprint == data.fingerprint


def test_a_nested_column_gives_one_language(local_hub, caplog):
    settings = "hub: owner/name\nsubset: all_languages\nrevision: refs/convert/parquet\n"
    Path("de.yaml").write_text(settings)
    with pytest.raises(HarnessError, match=r"Its keys: text\.de, text\.en"):
        load_dataset("de.yaml")
    Path("de.yaml").write_text(settings + "columns: {text: text.de}")
    test = load_dataset("de.yaml").splits["test"]
    assert (len(test), test.documents[0]) == (5, harness.Document("test1", body="Akt test 1"))
    assert "1 documents have no text.de" in caplog.text
    assert "text.en" not in caplog.text


def test_a_nested_key_of_a_json_file_can_be_a_column():
    rows = [{"meta": {"Text": f"t{n}", "tags": ["a"]}} for n in range(20)]
    write_jsonl(Path("d/all.jsonl"), rows)
    Path("d/dataset.yaml").write_text("columns: {text: meta.text, labels: meta.tags}")
    assert load_dataset("d/all.jsonl").splits["test"].documents[0].body.startswith("t")


def test_a_renamed_raw_set_is_known_by_its_number_of_labels():
    write_raw(Path("set"))
    Path("set/lbl.json.gz").unlink()
    write_lines(Path("set/Y.txt"), ["name"] * 131_073)
    assert load_dataset("set").propensity.b == 2.6


def test_the_classes_that_occur_do_not_pass_for_a_whole_vocabulary(local_hub):
    settings = "hub: owner/name\nsubset: eurlex\nrevision: refs/convert/parquet\nlabel_space: all"
    Path("all.yaml").write_text(settings)
    with pytest.raises(HarnessError, match="needs a vocabulary"):
        load_dataset("all.yaml")


def test_a_vocabulary_that_does_not_fit_annif_files_is_refused_and_the_remedy_works():
    write_lines(Path("a/subjects.tsv"), [f"{uri(0)}\twine"])
    for split in ("train", "dev", "test"):
        write_lines(Path(f"a/{split}.tsv"), [f"{split}\t{uri(1)}"])
    with pytest.raises(HarnessError, match=r"is not in the vocabulary.*labels: null"):
        load_dataset("a")
    Path("a/dataset.yaml").write_text("labels: null")
    assert load_dataset("a").labels.ids == [uri(1)[1:-1]]


def test_annif_folders_may_each_number_their_files_from_one():
    for split in ("train", "validate", "test"):
        write_lines(Path(f"a/{split}/1.txt"), [split])
        write_lines(Path(f"a/{split}/1.tsv"), [uri(1)])
    assert load_dataset("a").splits["test"].ids == ["test-1"]
