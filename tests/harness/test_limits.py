"""Inputs past a limit. Where the real limit would take long to reach, a test lowers it."""

import gzip
import shutil
import zipfile
from itertools import pairwise
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import eurovoc
from eurovoc import Term, ThesaurusError, from_outline, read_skos, read_xml_export
from harness import HarnessError
from harness.backbones.internet_archive import _unpack
from harness.core import limits
from harness.core.config import parse_yaml, read_yaml
from harness.data.builtin.demo import demo_thesaurus
from harness.data.formats.corpus_files import read_splits
from harness.data.inputs import read_documents
from harness.experiments.suites import read_suite
from tests.support import write_jsonl, write_xml_export

WRITERS = {
    "a.txt": lambda path, text: path.write_text(text),
    "a.csv": lambda path, text: path.write_text(f"text\n{text}"),
    "a.jsonl": lambda path, text: write_jsonl(path, [{"text": text}]),
    "a.jsonl.gz": lambda path, text: path.write_bytes(
        gzip.compress(b'{"text": "%b"}' % text.encode())
    ),
    "a.xlsx": lambda path, text: pd.DataFrame({"text": [text]}).to_excel(path, index=False),
    "a.parquet": lambda path, text: pd.DataFrame({"text": [text]}).to_parquet(
        path, compression="zstd"
    ),
}


def read(name, text):
    WRITERS[name](Path(name), text)
    return list(read_documents(Path(name)))


@pytest.mark.parametrize("name", WRITERS)
def test_a_document_may_reach_the_limit_and_not_pass_it(name, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_CHARACTERS", 1000)
    assert read(name, "a" * 1000)[0].text == "a" * 1000
    with pytest.raises(HarnessError, match="over 1,000 characters"):
        read(name, "a" * 1001)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_an_endless_line_is_refused(name, monkeypatch):
    monkeypatch.setattr(limits, "LINE_CHARACTERS", 1000)
    with pytest.raises(HarnessError, match="the limit for one line"):
        read(name, "a" * 2000)


@pytest.fixture
def little_expansion(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 25_000)
    monkeypatch.setattr(limits, "UNPACKED_TIMES", 5)


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.xlsx", "a.parquet"])
def test_a_file_that_swells_is_refused(name, little_expansion):
    assert read(name, "wine")[0].text == "wine"
    with pytest.raises(HarnessError, match="unpacks to over 5 times"):
        read(name, "a" * 30_000)


@pytest.mark.parametrize("form", ["zip", "gztar"])
def test_an_archive_that_swells_is_refused_before_it_is_written(form, little_expansion):
    write_jsonl(Path("content/train.jsonl"), [{"text": "a" * 30_000}])
    archive = Path(shutil.make_archive("packed", form, "content"))
    with pytest.raises(HarnessError, match="unpacks to over"):
        _unpack(archive, Path("out"))
    assert not Path("out/train.jsonl").exists()
    if form == "zip":
        with pytest.raises(HarnessError, match="unpacks to over"):
            read_splits(archive)


def test_a_zip_cannot_write_outside_its_folder():
    with zipfile.ZipFile("a.zip", "w") as archive:
        for name in ("../escaped", str(Path("escaped").resolve())):
            archive.writestr(name, "")
    _unpack(Path("a.zip"), Path("out"))
    assert not Path("escaped").exists()


def test_a_sheet_with_one_far_cell_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "text", "stray"
    book.save("a.xlsx")
    with pytest.raises(HarnessError, match="spans A1:XFD1000000"):
        list(read_documents(Path("a.xlsx")))


DOUBLING = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    "text",
    [DOUBLING, "a: &a [*a]", "a: " + "[" * 500 + "]" * 500, "# " + "x" * 300_000],
    ids=["aliases", "itself", "deep", "long"],
)
def test_a_config_past_a_limit_is_refused(text):
    Path("a.yaml").write_text(text)
    with pytest.raises(HarnessError, match="past the limit"):
        read_yaml(Path("a.yaml"))


@pytest.mark.parametrize("text", ["a: 2020-13-01", "a: !!bool x", "{[{a: b}]: c}"])
def test_a_value_that_yaml_cannot_build_is_named(text):
    with pytest.raises(HarnessError, match="mine"):
        parse_yaml(text, "mine")


def test_a_config_may_use_aliases():
    assert parse_yaml("{a: &both [1, 2], b: *both}", "") == {"a": [1, 2], "b": [1, 2]}


def test_a_matrix_of_millions_is_refused_before_it_is_laid_out():
    Path("a.yaml").write_text(f"runs: [{{approach: {['knn'] * 2000}, seed: {[0] * 2000}}}]")
    with pytest.raises(HarnessError, match="over 2,000 runs"):
        read_suite("a.yaml")


def outline(levels):
    links = [(b, a) for above, below in pairwise(levels) for a in above for b in below]
    return from_outline([Term("concept", id_, id_) for ids in levels for id_ in ids], links)


def test_a_taxonomy_may_be_100_levels_deep():
    assert outline([[f"c{n}"] for n in range(100)]).root.height > 100
    with pytest.raises(ThesaurusError, match=r"c100 \(c100\) lies past the limit of 100 levels"):
        outline([[f"c{n}"] for n in range(101)])


def test_paths_that_double_at_each_level_are_refused():
    with pytest.raises(ThesaurusError, match="over 1,000,000 paths"):
        outline([[f"a{n}", f"b{n}"] for n in range(60)])


@pytest.mark.parametrize("entity", ['"wine"', 'SYSTEM "secret.txt"'])
def test_xml_resolves_no_entities(entity):
    Path("secret.txt").write_text("secret")
    head = f"<!DOCTYPE r [<!ENTITY e {entity}>]>"
    Path("a.rdf").write_text(f"{head}<r>&e;</r>")
    with pytest.raises(ThesaurusError, match="declares the XML entity 'e'"):
        read_skos(Path("a.rdf"))
    export = write_xml_export(Path("export"), demo_thesaurus())
    (export / "dom_en.xml").write_text(f"{head}<r>&e;</r>")
    with pytest.raises(ThesaurusError, match="not plain XML"):
        read_xml_export(export)
    read("a.xlsx", "wine")
    with zipfile.ZipFile("a.xlsx") as clean, zipfile.ZipFile("b.xlsx", "w") as changed:
        for name in clean.namelist():
            content = clean.read(name)
            if b"wine" in content:
                content = head.encode() + content.replace(b"wine", b"&e;")
            changed.writestr(name, content)
    with pytest.raises(HarnessError, match="Cannot read b"):
        list(read_documents(Path("b.xlsx")))


def test_a_file_of_the_export_has_a_largest_size(monkeypatch):
    monkeypatch.setattr(eurovoc.limits, "XML_BYTES", 100)
    with pytest.raises(ThesaurusError, match="past the limit"):
        read_xml_export(write_xml_export(Path("export"), demo_thesaurus()))
