"""The registry, and the built-in data sets other than EURLEX57K."""

import hashlib
import io
import json
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

import harness
from harness import HarnessError, load_dataset
from harness.data.builtin import esco, pecos, tib_sid
from harness.data.registry import dataset_names, load_plugin
from harness.reports.leaderboard import leaderboard_tables
from tests.harness.data.test_layouts import write_pecos
from tests.support import REPOSITORY, run_demo, write_jsonl


def expect(monkeypatch, plugin, sizes, labels):
    documents = dict(zip(("train", "validation", "test"), sizes, strict=True))
    changes = {"documents": documents, "labels": labels, "fingerprint": None}
    monkeypatch.setattr(plugin, "info", plugin.info.model_copy(update=changes))


def record(number, subjects):
    nodes = [{"@id": f"gnd:{n}", "sameAs": f"SECRET name {n}"} for n in (*subjects, 99)]
    links = [{"@id": f"gnd:{n}"} for n in subjects]
    fields = {
        "@id": "SECRET address",
        "title": f"Title {number}",
        "abstract": ["One", "Two"] if number % 2 else "Only",
        "subject": ["SECRET class"],
        "description": "SECRET",
        "issued": "SECRET",
        "dcterms:subject": links if len(links) > 1 else links[0],
    }
    return json.dumps({"@graph": [*nodes, fields]}).encode()


def write_tib_sid(folder):
    path = folder / f"{tib_sid.REVISION}.tar.gz"
    places = ["train"] * 4 + ["dev", "test/gold-standard-testset", "test/blind-testset"]
    with tarfile.open(path, "w:gz") as archive:
        for number, place in enumerate(places):
            content = record(number, [1, 2][: 1 + number % 2])
            name = f"top/library-records-dataset/data/{place}/Book/de/r{number}.jsonld"
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


@pytest.fixture
def small_tib_sid(server, monkeypatch):
    monkeypatch.setenv("HARNESS_TIB_SID_URL", server.url)
    expect(monkeypatch, tib_sid.TibSid, (4, 1, 1), 2)
    return write_tib_sid(server.folder)


def test_only_title_and_abstract_of_a_tib_sid_record_reach_an_approach(
    small_tib_sid, server, monkeypatch
):
    from approaches.knn import Knn

    seen, fit, score = [], Knn.fit, Knn.score

    def spying_fit(self, train, validation):
        seen.extend([*train.documents, *validation.documents])
        fit(self, train, validation)

    monkeypatch.setattr(Knn, "fit", spying_fit)
    monkeypatch.setattr(Knn, "score", lambda self, d: seen.extend(d) or score(self, d))
    run_demo("knn", dataset="tib-sid")
    assert set(seen) == {
        harness.Document(f"r{n}", f"Title {n}", body="One\nTwo" if n % 2 else "Only")
        for n in range(6)
    }
    monkeypatch.delattr(tib_sid, "read_archive")  # The second load comes from the cache.
    assert load_dataset("tib-sid").labels.names == ["SECRET name 1", "SECRET name 2"]
    assert len(server.requests) == 1


def test_a_data_sets_headline_ranks_its_table_beside_its_published_results(small_tib_sid):
    runs = [run_demo(name, dataset="tib-sid") for name in ("knn", "label_tree")]
    (ours,) = leaderboard_tables(Path("results"))
    assert ours.texts[2][0] == "LLMs4Subjects, first place [1] (published)"
    assert ours.texts[2][3:6] == ["60.2", "63.23", "66.52"]
    assert ours.header[3] == "train-labels/nDCG@5"
    assert ours.title.endswith("observed labels")
    assert harness.compare(*runs).differences[0].metric == "train-labels/nDCG@5"


def test_wrong_counts_other_content_and_a_cut_archive_are_refused(small_tib_sid, monkeypatch):
    info = tib_sid.TibSid.info
    for change, message in (
        ({"labels": 3}, "number of labels should be 3, and not 2"),
        ({"documents": {"train": 5}}, "sizes should be 5 / 0 / 0, and not 4 / 1 / 1"),
        ({"fingerprint": "other"}, "fingerprint should be other"),
    ):
        monkeypatch.setattr(tib_sid.TibSid, "info", info.model_copy(update=change))
        with pytest.raises(HarnessError, match=message):
            load_dataset("tib-sid")
    kept = Path("data/tib-sid", small_tib_sid.name)
    kept.write_bytes(kept.read_bytes()[:300])
    with pytest.raises(HarnessError, match=r"Cannot read .*cut short"):
        load_dataset("tib-sid")
    with pytest.raises(HarnessError, match="has no task domains"):
        load_dataset("tib-sid", "domains")


@pytest.fixture
def small_esco(server, monkeypatch):
    head = "sentence,span,sub_span,label\n"
    files = {
        "skills_en_label.txt": "cook food\n drive cars\nload extract tools\nsing\xa0",
        "tech_validation": head + "We cook food,a,,cook food\nNothing,a,,UNDERSPECIFIED\n",
        "house_validation": head + "You sing,a,,sing \nYou sing,b,,LABEL NOT PRESENT\n",
        "techwolf_test": "sentence,label\nDrive cars,drive cars\n"
        'Drive cars,"load, extract tools"\n',
    }
    for name, text in files.items():
        path = server.folder / (name if "." in name else f"{name}_annotations.csv")
        path.write_text(text, "utf-8")
        monkeypatch.setitem(esco.CHECKSUMS, name, hashlib.sha256(text.encode()).hexdigest())
    monkeypatch.setenv("HARNESS_ESCO_SKILLS_URL", server.url)
    expect(monkeypatch, esco.EscoTechwolf, (0, 2, 1), 4)


@pytest.mark.slow
def test_a_set_with_no_training_split_runs_zero_shot_only(small_esco, cli):
    data = load_dataset("esco-techwolf")
    assert data.labels.ids_at(data.splits["test"].columns_of(0)) == [
        "drive cars",
        "load extract tools",
    ]
    run = run_demo("label_match", dataset="esco-techwolf", sample="z95")
    assert (run.metrics["P@1"], run.metrics["R@5"], run.metrics["PSP@5"]) == (1, 0.5, None)
    assert (run.record.train_documents, run.record.label_count) == (0, 4)
    for approach in ("knn", "label_tree", "rerank"):
        with pytest.raises(HarnessError, match=f"{approach} learns from .* no training split"):
            recipe = "fast" if approach == "rerank" else None  # It needs no backbone.
            run_demo(approach, dataset="esco-techwolf", recipe=recipe)
    for command in (
        "data stats --format html --dataset esco-techwolf",
        "leaderboard --format html",
    ):
        assert "all" in (result := cli(*command.split())).out, result.err
    assert not cli("data", "export", "copy", "--dataset", "esco-techwolf").code
    assert load_dataset("copy").fingerprint == data.fingerprint


def test_a_download_with_another_checksum_is_refused(small_esco, server):
    (server.folder / "skills_en_label.txt").write_text("other")
    with pytest.raises(HarnessError, match=r"failed its check.*HARNESS_ESCO_SKILLS_URL"):
        load_dataset("esco-techwolf")


def test_a_pecos_set_is_downloaded_and_unpacked_once(server, monkeypatch):
    write_pecos(Path("xmc-base/amazon-670k"))
    Path("xmc-base/amazon-670k/tfidf-attnxml").mkdir()
    Path("xmc-base/amazon-670k/tfidf-attnxml/X.trn.txt").write_text("not this one")
    with tarfile.open(server.folder / "amazon-670k.tar.gz", "w:gz") as archive:
        archive.add("xmc-base")
    monkeypatch.setenv("HARNESS_AMAZON_670K_URL", server.url)
    expect(monkeypatch, pecos.Amazon670k, (36, 4, 6), 5)
    data = load_dataset("amazon-670k")
    assert (data.propensity.a, data.propensity.b, data.labels.names[1]) == (0.6, 2.6, "wheat")
    Path("data/amazon-670k/amazon-670k.tar.gz").unlink()
    assert load_dataset("amazon-670k").fingerprint == data.fingerprint
    assert len(server.requests) == 1


def test_the_scaffolded_data_set_runs_and_a_broken_one_stops_no_other(cli, install, monkeypatch):
    assert "pip install -e ./my-set-plugin" in cli("plugin", "new", "my-set", "--dataset").out
    assert 'my-set = "xmc_my_set:MySetDataset"' in Path("my-set-plugin/pyproject.toml").read_text()
    monkeypatch.syspath_prepend(Path("my-set-plugin/src").resolve())
    install("mine", "harness.datasets", **{"my-set": "xmc_my_set:MySetDataset", "bad": "absent:X"})
    run = run_demo("knn", dataset="my-set")
    assert (run.metrics["P@1"], run.record.synthetic, run.record.label_space) == (1, True, "all")
    listing = " ".join(cli("list", "datasets").out.split())
    assert "my-set 30 / 6 / 6 3 (all) en MIT none" in listing
    assert "tib-sid 90,452 / 19,949 / 26,168 41,218 (observed) de, en CC BY-SA" in listing
    assert "Broken: Cannot import the data set 'bad'" in listing
    assert "There is a data set called" in cli("plugin", "new", "tib-sid", "--dataset").err
    with pytest.raises(HarnessError, match="Did you mean 'tib-sid'"):
        load_dataset("tibsid")


@pytest.mark.parametrize("name", ["tib-sid", "demo"])
def test_a_name_that_is_also_a_path_is_refused(name):
    for split in ("train", "dev", "test"):
        write_jsonl(Path(name, f"{split}.jsonl"), [{"id": split, "text": split, "labels": ["x"]}])
    with pytest.raises(harness.HarnessError, match=f"Write ./{name} for the path"):
        load_dataset(name)
    assert load_dataset(f"./{name}").name == load_dataset(Path(name)).name == f"folder:{name}"


def test_no_shared_code_names_a_data_set():
    names = [f'"{name}"' for name in dataset_names()]
    own = {Path(sys.modules[type(load_plugin(n)).__module__].__file__) for n in dataset_names()}
    own.add(REPOSITORY / "harness/data/names.py")  # It says which one is the default.
    own.add(REPOSITORY / "harness/store/format_1/records.py")  # Format 1 had settings for some.
    shared = {*REPOSITORY.glob("harness/**/*.py"), *REPOSITORY.glob("approaches/**/*.py")} - own
    assert [path for path in shared if any(n in path.read_text("utf-8") for n in names)] == []


def test_the_real_tib_sid(real_folder):
    real_folder("tib-sid")
    data = load_dataset("tib-sid")
    train, _, test = splits = data.splits.values()
    assert [len(split) for split in splits] == [90_452, 19_949, 26_168]
    assert [split.gold.nnz for split in splits] == [257_989, 58_149, 71_448]
    assert [np.count_nonzero(split.label_counts) for split in splits] == [35_116, 17_261, 17_330]
    assert (len(data.labels), np.sum(train.label_counts == 1)) == (41_218, 14_764)
    assert np.count_nonzero(test.label_counts[train.label_counts == 0]) == 3_424
    known = {(document.title, document.body) for document in train.documents}
    assert sum((document.title, document.body) in known for document in test.documents) == 329


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("esco-tech", [0, 75, 338]), ("esco-house", [0, 61, 262]), ("esco-techwolf", [0, 136, 326])],
)
def test_the_real_esco_sets(real_folder, name, sizes):
    real_folder("esco-skills")
    data = load_dataset(name)
    assert ([len(split) for split in data.splits.values()], len(data.labels)) == (sizes, 13_896)
    for file, checksum in esco.CHECKSUMS.items():
        (path,) = load_plugin(name).folder.glob(f"{file}*")
        assert hashlib.sha256(path.read_bytes()).hexdigest() == checksum
