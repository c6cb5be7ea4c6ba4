"""A folder gives the same corpus however its splits are named and laid out."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import HarnessError, load_dataset
from harness.data.description import DatasetSettings
from harness.data.layouts.folders import split_files
from harness.data.own import load_own
from tests.harness.data.test_layouts import (
    CODES,
    GOLD,
    NAMES,
    texts,
    uri,
    write_lines,
    write_matrices,
    write_pecos,
)

WORDS = {
    "train": ["train", "training"],
    "validation": ["dev", "val", "valid", "validate", "validation"],
    "test": ["test", "testing"],
}
PATTERNS = ["{w}", "{n}-{w}", "{n}_{w}", "{n}.{w}", "{n} {w}", "{w}-{n}", "{w}set", "{n}_{w}_v2"]
STRAYS = ["README.txt", "latest.csv", "contest.tsv", "filter_labels_test.txt", "._train.csv"]
NOTES = {
    "notes-test.txt": "Ask about the test.\n",
    "requirements-dev.txt": "pytest\n",
    "train_log.csv": "epoch,loss\n1,0.5\n",
    "val_ids.csv": "id\n7\n",
}


def found(*names, **options):
    folder = Path(tempfile.mkdtemp(dir="."))
    for name in names:
        (folder / name).write_text(NOTES.get(name, ""))
    return {s: path.name for s, path in split_files(folder, DatasetSettings(**options)).items()}


@pytest.mark.slow
@settings(max_examples=50, deadline=None)
@given(
    words=st.fixed_dictionaries({split: st.sampled_from(own) for split, own in WORDS.items()}),
    absent=st.sampled_from([None, "validation"]),
    pattern=st.sampled_from(PATTERNS),
    name=st.text("abé1-", min_size=1, max_size=5),
    suffix=st.sampled_from([".csv", ".tsv.gz", ".jsonl", ".txt", ".json", ".parquet"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    strays=st.lists(st.sampled_from(STRAYS)),
)
def test_files_that_are_named_alike_are_the_splits(
    words, absent, pattern, name, suffix, case, strays
):
    names = {s: case(pattern.format(w=w, n=name) + suffix) for s, w in words.items() if s != absent}
    assert found(*names.values(), *strays) == names


@pytest.mark.parametrize(
    ("train", "test", "others"),
    [
        ("train.csv", "test.csv", ["train_small.csv", "test_small.csv", "val_ids.csv"]),
        ("train.csv", "test.csv", ["train.csv.gz", "training.txt"]),
        ("news-train.txt", "news-test.txt", list(NOTES)),
        ("train-2019.csv", "test-2020.csv", ["all.csv"]),
        ("training-data.txt", "test-data.txt", ["output-labels.txt", "test-prediction.txt"]),
        ("cooking.train", "cooking.test", ["cooking.bin"]),
        ("test-run-train.tsv", "test-run-test.tsv", []),
    ],
)
def test_other_files_are_passed_over(train, test, others):
    assert found(train, test, *others) == {"train": train, "test": test}


def test_notes_and_logs_are_no_splits():
    assert found("train.csv", *NOTES) == {"train": "train.csv"}
    assert found("test.csv", "dev.csv", *NOTES) == {"validation": "dev.csv", "test": "test.csv"}


@pytest.mark.parametrize("name", ["dev_set.csv", "dev.txt"])
def test_a_validation_file_that_is_named_otherwise_is_not_lost(name):
    with pytest.raises(HarnessError, match=f"{name} may be the validation split"):
        found("train.csv", name, "test.csv")


def test_a_choice_between_files_is_left_to_the_user():
    with pytest.raises(HarnessError, match=r"both a-train\.csv and b-train\.csv"):
        found("a-train.csv", "b-train.csv", "a-test.csv")
    with pytest.raises(HarnessError, match=r"test_scores\.csv may be the test split.*split: {}"):
        found("train.csv", "test_scores.csv")
    assert found("train.csv", "test_scores.csv", split={}) == {"train": "train.csv"}


def write_texts_and_matrices(folder):
    write_matrices(folder)
    for split, code in CODES.items():
        (folder / f"{code}_X_Xf.txt").unlink()
        write_lines(folder / f"{code}_X.txt", texts(split))


def write_text2text(folder):
    write_lines(folder / "output-labels.txt", NAMES)
    for split, stem in (("train", "training-data"), ("test", "test-data")):
        rows = zip(GOLD[split], texts(split), strict=True)
        write_lines(folder / f"{stem}.txt", [f"{','.join(map(str, g))}\t{t}" for g, t in rows])


@pytest.mark.parametrize("name", ["tst_filter_labels.txt", "filter_labels_test.txt"])
def test_the_layouts_of_renee_and_galaxc_give_what_pecos_gives(name):
    write_pecos(Path("pecos"))
    write_texts_and_matrices(Path("set"))
    unfiltered = load_dataset("set").fingerprint
    write_lines(Path("pecos/filter_labels_test.txt"), ["0 1", "5 4"])
    write_lines(Path("set", name), ["0 1", "5.000e+00 4.000e+00"])
    write_lines(Path("set/trn_filter_labels.txt"), [])
    assert load_dataset("set").fingerprint == load_dataset("pecos").fingerprint != unfiltered
    assert load_dataset("set").labels.names == NAMES


def test_files_that_contradict_each_other_are_refused():
    write_texts_and_matrices(Path("set"))
    write_lines(Path("set/filter_labels_test.txt"), ["0 1"])
    write_lines(Path("set/tst_filter_labels.txt"), ["0 2"])
    with pytest.raises(HarnessError, match="list unlike pairs"):
        load_dataset("set")
    write_lines(Path("set/tst_X.txt"), ["one"])
    with pytest.raises(HarnessError, match=r"has 1 lines, and tst_X_Y\.txt 6 rows"):
        load_dataset("set")


def test_a_text2text_folder_has_its_names_and_filter_file():
    write_text2text(Path("set"))
    write_lines(Path("set/filter_labels_test.txt"), ["5 4"])
    corpus = load_own("set").corpus
    assert [len(split) for split in corpus.splits.values()] == [36, 4, 6]
    bodies = {example.document.id: example.document.body for example in corpus.splits["test"]}
    assert {bodies[id_]: own for id_, own in corpus.excluded.items()} == {texts("test")[5]: ["4"]}
    assert load_dataset("set").labels.names == NAMES


def test_text_is_read_under_the_names_that_the_repository_gives_to_features():
    for split in CODES:
        rows = zip(GOLD[split], texts(split), strict=True)
        write_lines(Path(f"set/my_{split}.txt"), [f"__label__{g[0]} {text}" for g, text in rows])
    bodies = {document.body for document in load_dataset("set").splits["test"].documents}
    assert bodies == set(texts("test"))


VOCABULARIES = {
    "subjects.tsv": [f"{uri(n)[1:-1]}\t{name}" for n, name in enumerate(NAMES)],
    "subjects.ttl": [
        "@prefix s: <http://www.w3.org/2004/02/skos/core#> .",
        *(f'{uri(n)} a s:Concept; s:prefLabel "{name}"@en .' for n, name in enumerate(NAMES)),
    ],
}


@pytest.mark.parametrize("vocabulary", [None, *VOCABULARIES])
@pytest.mark.parametrize("as_json", [True, False])
def test_annifs_folders_give_the_names_of_their_subjects(as_json, vocabulary):
    if vocabulary:
        write_lines(Path("a", vocabulary), VOCABULARIES[vocabulary])
    for split in CODES:
        for row, (text, labels) in enumerate(zip(texts(split), GOLD[split], strict=True)):
            if as_json:
                subjects = [{"uri": uri(n)[1:-1], "label": NAMES[n]} for n in labels]
                document = json.dumps({"text": text, "subjects": subjects}, indent=1)
                write_lines(Path(f"a/{split}/{row}.json"), [document])
            else:
                write_lines(Path(f"a/{split}/{row}.txt"), [text])
                write_lines(Path(f"a/{split}/{row}.tsv"), [f"{uri(n)}\t{NAMES[n]}" for n in labels])
    data = load_dataset("a")
    assert data.labels.names == NAMES[: 5 if vocabulary else 4]
    assert data.labels.ids[0] == uri(0)[1:-1]
    test = data.splits["test"]
    assert [test.columns_of(row).tolist() for row in range(6)] == GOLD["test"]
    assert [document.body for document in test.documents] == texts("test")


@pytest.mark.parametrize(
    ("name", "top", "form"),
    [
        ("v.tsv", ["Our subjects", ""], "<{uri}>\t{name}\t12"),
        ("v.tsv", [], '"{uri}"\t"{name}"'),
        ("v.tsv", [], "{uri};{name}"),
        ("v.tsv", [], "<{uri}> {name}"),
        ("v.tsv", ["URI\tLabel"], "{uri}\t{name}"),
        ("v.csv", ["sep=;", "label_en;notation;uri"], "{name};;{uri}"),
    ],
)
def test_a_vocabulary_is_found_however_it_was_saved(name, top, form):
    lines = [form.format(uri=uri(n)[1:-1], name=name) for n, name in enumerate(NAMES)]
    write_lines(Path("a", name), [*top, *lines])
    write_lines(Path("a/sources.csv"), ["url,title", *["http://example.org/a,A page"] * 3])
    for split in WORDS:
        write_lines(Path(f"a/my-{split}.tsv"), [f"{split}\t{uri(1)}"])
    assert load_dataset("a").labels.names == NAMES
