import gzip
import hashlib
import json
import lzma
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from harness import HarnessError, load_dataset
from harness.core.config import read_yaml
from harness.data.builtin import eurlex57k
from harness.data.builtin.demo import demo_thesaurus
from harness.data.builtin.eurlex57k import load_eurlex57k
from harness.data.labels import eurovoc_source as thesaurus
from harness.metrics.category_lists import selection_counts
from harness.metrics.frequency import LabelFrequency
from tests.support import REPOSITORY, write_jsonl, write_xml_export

ACTS = {
    split: [
        {
            "celex_id": f"{split}{n}",
            "title": f"No\u00a0{n}\u0085\u2028\n",
            "main_body": ["one", "two"],
            "eurovoc_concepts": [str(n + 1), "c_871b5612"],
        }
        for n in range(size)
    ]
    for split, size in (("train", 3), ("dev", 2), ("test", 2))
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(eurlex57k, "SIZES", {"train": 3, "validation": 2, "test": 2})
    return tmp_path / "data" / "eurlex57k"


def lines(acts):
    return "".join(json.dumps(act, ensure_ascii=False) + "\n" for act in acts).encode()


def write_plain(folder):
    for split, acts in ACTS.items():
        write_jsonl(folder / f"{split}.jsonl", acts)


def write_compressed(folder):
    (folder / "train.jsonl.xz").write_bytes(lzma.compress(lines(reversed(ACTS["train"]))))
    (folder / "dev.jsonl.gz").write_bytes(gzip.compress(lines(ACTS["dev"])))
    (folder / "test.jsonl").write_bytes(
        b"\xef\xbb\xbf" + lines(ACTS["test"]).replace(b"\n", b"\r\n\r\n")
    )


def write_zip(folder, splits=ACTS):
    with zipfile.ZipFile(folder / "dataset.zip", "w") as archive:
        for split in splits:
            archive.writestr(f"{split}.jsonl", lines(ACTS[split]))
    return hashlib.sha256((folder / "dataset.zip").read_bytes()).hexdigest()


def write_first_release(folder):
    with zipfile.ZipFile(folder / "datasets.zip", "w") as archive:
        for split, acts in ACTS.items():
            for act in map(dict, acts):
                act["concepts"] = act.pop("eurovoc_concepts")[::-1]
                archive.writestr(f"dataset/{split}/{act['celex_id']}.json", json.dumps(act))
                archive.writestr(f"__MACOSX/dataset/{split}/._{act['celex_id']}.json", b"\0\5")


@pytest.mark.parametrize("write", [write_compressed, write_zip, write_first_release])
def test_every_packaging_gives_the_same_corpus(folder, write):
    write_plain(folder)
    plain = load_eurlex57k()
    shutil.rmtree(folder)
    folder.mkdir()
    write(folder)
    assert load_eurlex57k() == plain
    assert plain.splits["train"][0].document.body == "one\ntwo"


def test_the_second_load_comes_from_the_cache_and_a_damaged_one_is_replaced(folder, monkeypatch):
    write_plain(folder)
    first = load_eurlex57k()
    with monkeypatch.context() as patch:
        patch.delattr(eurlex57k, "read_splits")
        assert load_eurlex57k() == first
    (entry,) = Path("cache").rglob("v*[!k]")
    entry.write_bytes(entry.read_bytes().replace(b"two", b"owt"))
    assert load_eurlex57k() == first


def test_a_missing_or_short_split_is_refused_with_both_counts(folder):
    write_jsonl(folder / "train.jsonl", ACTS["train"][:2])
    write_jsonl(folder / "test.jsonl", ACTS["test"])
    with pytest.raises(HarnessError, match=r"expected 3 / 2 / 2 .* found 2 / 0 / 2"):
        load_eurlex57k()
    write_plain(folder)
    assert len(load_eurlex57k().splits["train"]) == 3


def test_a_cut_compressed_file_is_named(folder):
    folder.mkdir(parents=True)
    write_compressed(folder)
    (folder / "train.jsonl.xz").write_bytes((folder / "train.jsonl.xz").read_bytes()[:-30])
    with pytest.raises(HarnessError, match=r"Cannot read .*train\.jsonl\.xz"):
        load_eurlex57k()


def test_a_bad_download_is_refused_and_a_retry_mends_it(folder, server, monkeypatch):
    monkeypatch.setenv("HARNESS_EURLEX57K_SHA256", write_zip(server.folder, ["train", "test"]))
    with pytest.raises(HarnessError, match="found 3 / 0 / 2"):
        load_eurlex57k()
    checksum = write_zip(server.folder)
    with pytest.raises(HarnessError, match="failed its check"):
        load_eurlex57k()
    monkeypatch.setenv("HARNESS_EURLEX57K_SHA256", checksum)
    server.faults["dataset.zip"] = ["cut"] * 6
    with pytest.raises(HarnessError, match="cut short"):
        load_eurlex57k()
    assert load_eurlex57k() == load_eurlex57k()
    assert len(server.requests) == 9


def test_offline_stops_the_download(folder, server, monkeypatch):
    write_zip(server.folder)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(HarnessError, match=r"HF_HUB_OFFLINE is set.*HARNESS_DATA"):
        load_eurlex57k()
    assert not server.requests


def test_eurovoc_is_downloaded_and_counted(server, tmp_path, monkeypatch):
    export = write_xml_export(tmp_path / "export", demo_thesaurus())
    shutil.make_archive(server.folder / "eurovoc", "zip", export)
    with pytest.raises(HarnessError, match=r"expected \(21, 127, 7318\).*found \(3, 8, 48\)"):
        thesaurus.load_eurovoc()
    monkeypatch.setattr(thesaurus, "COUNTS", (3, 8, 48))
    assert thesaurus.load_eurovoc().fingerprint == thesaurus.load_eurovoc().fingerprint
    assert len(server.requests) == 2


def test_real_counts(real):
    splits = list(real.splits.values())
    assert [len(split) for split in splits] == [45_000, 6_000, 6_000]
    assert [split.gold.nnz for split in splits] == [228_322, 30_240, 30_356]
    assert [len(real.split(name, "z95")) for name in real.splits] == [381, 362, 362]
    groups = LabelFrequency.of(splits[0]).groups
    assert [len(columns) for columns in groups.values()] == [746, 3_362, 163]
    assert np.count_nonzero(splits[2].gold[:, groups["zero"]].sum(axis=1)) == 89
    assert selection_counts(real.labels, splits[2].gold, splits[2].gold)[:, 0, 2].sum() == 34_997


def test_the_shipped_label_fingerprints_are_those_of_the_real_data(real, real_folder):
    real_folder("eurlex57k")
    shipped = read_yaml(REPOSITORY / "harness/store/format_1/label_fingerprints.yaml")
    for data in (real, load_dataset("eurlex57k", "domains")):
        source = f"{data.fingerprint}-{data.thesaurus_fingerprint}-{data.task}"
        assert shipped[source] == data.label_fingerprints


def test_the_real_split_by_year(real_folder):
    real_folder("eurlex57k")
    data = load_dataset("eurlex57k-chrono")
    train, _, test = splits = data.splits.values()
    assert [len(split) for split in splits] == [45_969, 5_297, 5_734]
    assert (len(data.labels), data.label_space) == (7_318, "all")
    assert np.count_nonzero(test.label_counts[train.label_counts == 0]) == 322
    years = [{int(id_[1:5]) for id_ in split.ids} for split in splits]
    assert (max(years[0]), years[1], min(years[2])) == (2008, {2009, 2010, 2011}, 2012)
    assert train.days.max() < test.days.min()
