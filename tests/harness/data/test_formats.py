"""The layouts and encodings in which other tools write corpora and vocabularies."""

import json
from pathlib import Path

import pytest

from eurovoc import read_skos
from harness import HarnessError, load_dataset
from harness.core import limits
from harness.data.inputs import read_documents
from tests.corpora import describe, documents, write_table

ROWS = [row | {"text": f"{row['text']} caf\u00e9 {row['id']}"} for row in documents("german", 40)]
NO_IDS = [{"text": row["text"], "labels": row["labels"]} for row in ROWS]
NAMES = sorted({label for row in ROWS for label in row["labels"]})


def clean(rows=ROWS):
    Path("clean").mkdir(exist_ok=True)
    Path("clean/a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return load_dataset("clean/a.jsonl").fingerprint


def load_lines(lines, name="c.txt", **options):
    Path(name).write_text("\n".join(lines) + "\n", **{"encoding": "utf-8"} | options)
    return load_dataset(name)


def label_columns(kind=int):
    return [
        {"ID": row["id"], "TEXT": row["text"]} | {n: kind(n in row["labels"]) for n in NAMES}
        for row in ROWS
    ]


@pytest.mark.parametrize(
    "kind", [int, float, bool, "{:.18e}".format, lambda is_set: "1" if is_set else ""]
)
def test_a_column_for_each_label(kind, caplog):
    caplog.set_level("INFO")
    assert load_dataset(write_table(label_columns(kind))).fingerprint == clean()
    assert "These 12 columns of 0s and 1s are read as labels: Fel, Fels" in caplog.text


def test_a_stray_value_in_a_label_column_is_named_and_the_columns_can_be_listed():
    write_table([row | {"children": 2 if n == 5 else 0} for n, row in enumerate(label_columns())])
    with pytest.raises(HarnessError, match=r"line 7: 'children' must be 0 or 1.*label_columns"):
        load_dataset("c.csv")
    describe(f"label_columns: {NAMES}")
    assert load_dataset("c.csv").fingerprint == clean()


def test_fasttext_libmultilabel_and_annif():
    fasttext = [" ".join([*(f"__label__{x}" for x in r["labels"]), r["text"]]) for r in ROWS]
    assert load_lines(fasttext, encoding="utf-8-sig", newline="\r\n").fingerprint == clean(NO_IDS)
    two_columns = [f"{' '.join(row['labels'])}\t{row['text']}" for row in ROWS]
    assert load_lines(two_columns).fingerprint == clean(NO_IDS)
    three_columns = [f"{row['id']}\t{line}" for row, line in zip(ROWS, two_columns, strict=True)]
    assert load_lines(three_columns).fingerprint == clean()
    annif = [f"{r['text']}\t{' '.join(f'<http://x.org/{x}>' for x in r['labels'])}" for r in ROWS]
    assert load_lines(annif, "c.tsv").labels.ids == [f"http://x.org/{name}" for name in NAMES]


def test_a_text_file_of_another_layout_is_named():
    with pytest.raises(HarnessError, match="Add a first line that names the columns"):
        load_lines([f"{row['text']}\t{' '.join(row['labels'])}" for row in ROWS])
    with pytest.raises(HarnessError, match=r"Cannot tell the format.*fasttext.*libsvm"):
        load_lines([row["text"] for row in ROWS])
    with pytest.raises(HarnessError, match="line 1: put a plain space between the labels"):
        load_lines([f"__label__a\u00a0__label__b {row['text']}" for row in ROWS])


def test_libsvm_with_and_without_a_header():
    lines = [f"{n % 3},7 {n}:1.0 50:0.5" for n in range(30)]
    expected = load_lines(["30 51 8", *lines]).fingerprint
    assert load_lines(["# A comment", *lines, ""], "c.svm").fingerprint == expected


def test_a_json_array(monkeypatch):
    assert load_lines([json.dumps(ROWS, indent=1)], "c.json").fingerprint == clean()
    assert load_lines(map(json.dumps, ROWS), "lines.json").fingerprint == clean()
    with pytest.raises(HarnessError, match="item 2 is not a JSON object"):
        load_lines([json.dumps([ROWS[0], 5])], "bad.json")
    monkeypatch.setattr(limits, "JSON_ARRAY_CHARACTERS", 2000)
    with pytest.raises(HarnessError, match="the limit for a JSON array"):
        load_dataset("c.json")


@pytest.mark.parametrize(("name", "encoding"), [("c.csv", "cp1252"), ("c.txt", "utf-16")])
def test_another_encoding_is_one_setting_which_the_message_names(name, encoding):
    write_table(ROWS, name, encoding=encoding, delimiter="\t")
    with pytest.raises(HarnessError, match=f"is not UTF-8.*'encoding: {encoding}'"):
        load_dataset(name)
    describe(f"encoding: {encoding}")
    assert load_dataset(name).fingerprint == clean()
    new = write_table(ROWS, "new.csv", encoding=encoding)
    assert next(read_documents(Path(new))).body == ROWS[0]["text"]
    describe("encoding: hex")
    with pytest.raises(HarnessError, match="encoding: choose a text encoding"):
        load_dataset(name)


def unquoted(texts, delimiter):
    rows = [row | {"text": texts.get(n, row["text"])} for n, row in enumerate(ROWS)]
    cells = [["id", "text", "labels"], *([r["id"], r["text"], ";".join(r["labels"])] for r in rows)]
    return rows, [delimiter.join(row) for row in cells]


@pytest.mark.parametrize(
    "texts",
    [{5: '"An open quotation', 25: 'a pipe of 12"'}, {5: '"Quota" is its name'}, {39: '"Last'}],
)
def test_a_quotation_mark_in_a_plain_tsv_is_text(texts):
    rows, lines = unquoted(texts, "\t")
    assert load_lines(lines, "c.tsv").fingerprint == clean(rows)


def test_rows_that_a_quotation_mark_swallows_are_named():
    texts = {5: '"An open quotation', 25: 'a pipe of 12"'}
    with pytest.raises(HarnessError, match="line 13: a quoted cell spans 21 lines"):
        load_lines([f"{line}\n" for line in unquoted(texts, "\t")[1]], "c.tsv")


TURTLE = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <http://x.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
:Topic rdfs:subClassOf skos:Concept . :Drink rdfs:subClassOf :Topic .
:new a :Drink; skos:prefLabel "caf\u00e9"; skos:notation "1" .
:old a skos:Concept; skos:prefLabel "caf\u00e9"; skos:notation "2"; owl:deprecated true .
:tea a :DefinedElsewhere; skos:prefLabel "tea"; skos:broader :new; skos:notation "3" .
:all a skos:ConceptScheme; skos:narrower :new .
"""


@pytest.mark.parametrize(
    ("label", "concept"),
    [("http://x.org/new", "1"), ("<http://x.org/old>", "2"), ("Cafe\u0301", "1"), ("tea", "3")],
)
def test_skos_with_a_byte_order_mark_subclasses_uris_and_deprecated_concepts(label, concept):
    Path("v.ttl").write_text(TURTLE, "utf-8-sig")
    describe("taxonomy: v.ttl\nlabel_space: observed")
    data = load_dataset(write_table([row | {"labels": label} for row in ROWS]))
    assert (data.labels.ids, list(data.labels.thesaurus.concepts)) == ([concept], ["1", "2", "3"])


def test_rdf_xml_is_read_in_the_encoding_that_it_declares():
    Path("v.rdf").write_text(
        """<?xml version="1.0" encoding="ISO-8859-1"?>
        <r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
               xmlns:s="http://www.w3.org/2004/02/skos/core#">
          <s:Concept r:about="http://x.org/c"><s:prefLabel>caf\u00e9</s:prefLabel></s:Concept>
        </r:RDF>""",
        "latin-1",
    )
    assert read_skos(Path("v.rdf")).concepts["c"].name == "caf\u00e9"
