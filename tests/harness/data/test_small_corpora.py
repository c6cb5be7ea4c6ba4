"""CodiEsp, the CVE reports, UFET, Bibtex and Delicious, from a mirror and from the real files."""

import io
import json
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest

from harness import Document, HarnessError, load_dataset
from harness.data.builtin import codiesp
from harness.data.registry import info_of, load_plugin
from harness.reports.leaderboard import leaderboard_tables
from tests.support import run_demo

SPLITS = ("train", "validation", "test")


@pytest.fixture
def mirror(server, monkeypatch):
    """Serve these files, and expect these counts in place of the real ones."""

    def mirror(name, files, documents, assignments, labels):
        for file, content in files.items():
            (server.folder / file).parent.mkdir(exist_ok=True)
            (server.folder / file).write_bytes(content)
        monkeypatch.setenv(f"HARNESS_{name.upper().replace('-', '_')}_URL", server.url)
        plugin = load_plugin(name)
        changes = {
            "documents": dict(zip(SPLITS, documents, strict=True)),
            "assignments": dict(zip(SPLITS, assignments, strict=True)),
            "labels": labels,
            "fingerprint": plugin.load().fingerprint,
        }
        monkeypatch.setattr(type(plugin), "info", plugin.info.model_copy(update=changes))
        for path in plugin.folder.iterdir():
            path.unlink()

    return mirror


def gold(data, split):
    own = data.splits[split]
    return [data.labels.ids_at(own.columns_of(row)) for row in range(len(own))]


CASES = {
    "train/text_files/a.txt": "Varón con fiebre y tos.\n",
    "train/text_files/b.txt": "Mujer con fiebre.\n",
    "train/text_files/._a.txt": "Left by macOS",
    "train/text_files_en/a.txt": "A translation",
    "train/trainD.tsv": "a\tr50.9\na\tr05\nb\tr50.9\n",
    "train/trainP.tsv": "a\tbw03zzz\n",
    "train/trainX.tsv": "a\tDIAGNOSTICO\tr05\ttos\t19 22\n",
    "dev/text_files/c.txt": "Niña con tos.\n",
    "dev/devD.tsv": "c\tr05\n",
    "test/text_files/d.txt": "Fiebre tras la operación.\n",
    "test/testD.tsv": "d\tt81.4xxa\nd\tr50.9\n",
    "background/text_files/e.txt": "Sin códigos",
}


def codiesp_files(cases=CASES):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, text in cases.items():
            member = tarfile.TarInfo(f"top/datasets/codiesp_v4/{name}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return {f"{codiesp.REVISION}.tar.gz": packed.getvalue()}


REPORTS = [
    "cve_id,cleaned,matchers,merged,libpng,tomcat;catalina,unused",
    "CVE-2014-1,other,other, overflow in libpng,1,0,0",
    "CVE-2016-2,other,other, libpng crashes,1,0,0",
    "CVE-2017-3,other,other, libpng in tomcat,1,1,0",
    "CVE-2018-4,other,other, catalina leaks,0,1,0",
    "CVE-2019-5,other,other, libpng again,1,0,0",
]


def cve_files(lines=REPORTS):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("dataset_merged_cleaned.csv", "\n".join(lines))
    return {"dataset_merged_cleaned.zip": packed.getvalue()}


def mentions(split, *types):
    words = {"left_context_token": ["Then"], "mention_span": "she", "right_context_token": ["ran"]}
    rows = (words | {"annot_id": f"{split}:{n}", "y_str": own} for n, own in enumerate(types))
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


UFET = {
    "ontology/types.txt": b"person\nbody_part\nrunner\n",
    "crowd/train.json": mentions("train", ["person"], []),
    "crowd/dev.json": mentions("dev", ["person"]),
    "crowd/test.json": mentions("test", ["runner", "person"]),
}
HEADER = (
    b"@relation r\n@attribute word {0,1}\n@attribute TAG_b {0,1}\n@attribute TAG_a {0,1}\n@data\n"
)
BIBTEX = {
    "bibtex.xml": b'<labels><label name="TAG_a"/><label name="TAG_b"/></labels>',
    "bibtex-train.arff": HEADER + b"{0 1,1 1}\n" * 10,
    "bibtex-test.arff": HEADER + b"{0 1,1 1}\n{2 1}\n",
}
DELICIOUS = {
    name.replace("bibtex", "delicious"): content.replace(b"TAG_a", b"TAG_web")
    for name, content in BIBTEX.items()
}
SMALL = {
    "delicious": (DELICIOUS, (9, 1, 2), (9, 1, 2), 2),
    "bibtex": (BIBTEX, (9, 1, 2), (9, 1, 2), 2),
    "codiesp": (codiesp_files(), (2, 1, 1), (3, 1, 2), 3),
    "cve-libraries": (cve_files(), (2, 1, 2), (2, 2, 2), 3),
    "ufet": (UFET, (2, 1, 1), (1, 1, 2), 3),
}


@pytest.mark.slow
def test_codiesp_has_its_texts_its_diagnoses_and_their_hierarchy(mirror):
    mirror("codiesp", *SMALL["codiesp"])
    data = load_dataset("codiesp")
    assert data.splits["train"].documents[0] == Document("a", body="Varón con fiebre y tos.")
    assert (gold(data, "train"), data.language) == ([["r05", "r50.9"], ["r50.9"]], "es")
    assert data.labels.path("t81.4xxa") == ["s00-t88", "t81", "t81.4", "t81.4xxa"]
    assert gold(load_dataset("codiesp", "domains"), "test") == [["r00-r99", "s00-t88"]]
    with pytest.raises(HarnessError, match=r"bare ids.*codiesp comes without their names, so"):
        run_demo("label_match", dataset="codiesp")


@pytest.mark.parametrize(
    "codes",
    [
        "a00 a00-b99",
        "d49.2 d49 c00-d49",
        "d3a.00 d3a.0 d3a c00-d49",
        "d50.9 d50 d50-d89",
        "h60 h60-h95",
        "x58.xxxa x58 v00-y99",
        "z99.81 z99.8 z99 z00-z99",
    ],
)
def test_a_code_is_under_its_prefixes_and_its_chapter(codes):
    assert codiesp.lineage(codes.split()[0]) == codes.split()


@pytest.mark.slow
def test_cve_reports_are_split_by_year_and_a_header_is_one_label(mirror):
    mirror("cve-libraries", *SMALL["cve-libraries"])
    data = load_dataset("cve-libraries")
    test = data.splits["test"]
    assert test.documents[0] == Document("CVE-2018-4", body="catalina leaks")
    assert gold(data, "test") == [["tomcat;catalina"], ["libpng"]]
    assert (np.diff(test.days).tolist(), data.attributes["year"]["CVE-2019-5"]) == ([365], "2019")
    assert run_demo("label_match", dataset="cve-libraries").metrics["P@1"] == 1


def test_ufet_ranks_every_type_and_has_the_mention_as_title(mirror):
    mirror("ufet", *SMALL["ufet"])
    data = load_dataset("ufet")
    assert data.labels.names == ["body part", "person", "runner"]
    assert data.splits["test"].documents == [Document("test:0", "she", "Then she ran")]
    assert gold(data, "train") == [["person"], []]


@pytest.mark.slow
def test_bibtex_has_ready_features_and_no_text(mirror, cli):
    mirror("bibtex", *SMALL["bibtex"])
    data = load_dataset("bibtex")
    assert [document.features for document in data.splits["test"].documents] == ["0:1", ""]
    assert (gold(data, "test"), data.labels.names) == ([["0"], ["1"]], ["b", "a"])
    with pytest.raises(HarnessError, match="match reads text, and bibtex has ready features only"):
        run_demo("label_match", dataset="bibtex")
    stats = cli("data", "stats", "--dataset", "bibtex").out
    assert ("The long tail" in stats, "Words in training" in stats) == (True, False)


def test_delicious_has_files_of_its_own(mirror):
    mirror("delicious", *SMALL["delicious"])
    data = load_dataset("delicious")
    assert [document.features for document in data.splits["test"].documents] == ["0:1", ""]
    assert (gold(data, "test"), data.labels.names) == ([["0"], ["1"]], ["b", "web"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "headline"),
    [("bibtex", "P@1"), ("codiesp", "MAP"), ("cve-libraries", "RP@3"), ("ufet", "UFET-F1")],
)
def test_the_headline_ranks_the_table_and_every_published_metric_is_ours(mirror, name, headline):
    mirror(name, *SMALL[name])
    run = run_demo("label_tree", dataset=name)
    ours, *_ = leaderboard_tables(Path("results"))
    assert next(column for column in ours.header if column in run.metrics) == headline
    assert ours.texts[-1][0].endswith("(published)")
    assert float(ours.texts[-1][ours.header.index(headline)]) > 40
    published = {metric for result in info_of(name).published for metric in result.metrics}
    assert all(run.metrics[metric] is not None for metric in published)


@pytest.mark.parametrize(
    ("name", "damaged", "message"),
    [
        (
            "codiesp",
            codiesp_files({k: v for k, v in CASES.items() if not k.endswith("/b.txt")}),
            "sizes should be 2 / 1 / 1, and not 1 / 1 / 1",
        ),
        (
            "codiesp",
            codiesp_files(CASES | {"test/testD.tsv": "d\tr50.9\n"}),
            "gold labels should be 3 / 1 / 2, and not 3 / 1 / 1",
        ),
        ("codiesp", {k: v[:200] for k, v in codiesp_files().items()}, "2 / 1 / 1 documents"),
        ("cve-libraries", cve_files(REPORTS[:-1]), "should be 2 / 1 / 2, and not 2 / 1 / 1"),
        ("cve-libraries", cve_files([*REPORTS[:-1], "CVE-2019-5,o"]), "line 6 .* 7 cells"),
        ("cve-libraries", {k: v[:200] for k, v in cve_files().items()}, "Cannot read.*2 / 1 / 2"),
        ("bibtex", {"bibtex-test.arff": HEADER + b"{1 1}"}, "9 / 1 / 2, and not 9 / 1 / 1"),
        ("bibtex", {"bibtex-test.arff": HEADER + b"{0 1,1"}, "line 6 .*cut short"),
        ("bibtex", {"bibtex.xml": b"<labels><lab"}, "Cannot read .*bibtex.xml"),
        ("delicious", {"delicious-test.arff": HEADER + b"{1 1}"}, "differ in attribute 3"),
        ("ufet", {"crowd/dev.json": b""}, "should be 2 / 1 / 1, and not 2 / 0 / 1"),
        ("ufet", {"crowd/dev.json": b'{"annot_id": "1'}, "line 1 is not.*2 / 1 / 1"),
        ("ufet", {"crowd/dev.json": b'{"annot_id": "1"}'}, "line 1 is not a mention"),
        ("ufet", {"ontology/types.txt": b"person\n"}, "labels should be 3, and not 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_cut_download_is_refused_and_a_retry_mends_it(mirror, server, name, damaged, message):
    files, _, _, labels = SMALL[name]
    mirror(name, *SMALL[name])
    for file, content in damaged.items():
        (server.folder / file).write_bytes(content)
    with pytest.raises(HarnessError, match=message):
        load_dataset(name)
    for file, content in files.items():
        (server.folder / file).write_bytes(content)
    assert len(load_dataset(name).labels) == labels


def test_a_file_that_the_user_put_there_is_never_deleted(mirror):
    mirror("ufet", *SMALL["ufet"])
    (own := Path("data/ufet/dev.json")).write_text("")
    for _ in range(2):
        with pytest.raises(HarnessError, match=r"not 2 / 0 / 1.*Delete them from"):
            load_dataset("ufet")
    assert own.exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "documents", "labels", "tested", "unseen"),
    [
        ("codiesp", [500, 250, 250], 2_557, 1_143, 439),
        ("cve-libraries", [3_111, 1_814, 2_740], 2_817, 1_432, 957),
        ("ufet", [1_998, 1_998, 1_998], 10_331, 1_682, 631),
        ("bibtex", [4_392, 488, 2_515], 159, 159, 0),
        ("delicious", [11_628, 1_292, 3_185], 983, 982, 0),
    ],
)
def test_the_real_files(real_folder, name, documents, labels, tested, unseen):
    real_folder(name)
    data = load_dataset(name)
    train, _, test = splits = data.splits.values()
    assert ([len(split) for split in splits], len(data.labels)) == (documents, labels)
    assert np.count_nonzero(test.label_counts) == tested
    assert np.count_nonzero(test.label_counts[train.label_counts == 0]) == unseen
