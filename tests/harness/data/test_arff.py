"""ARFF files, as Mulan and MEKA write them."""

import gzip
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import HarnessError, load_dataset
from harness.data.formats.format import CorpusFile
from harness.data.formats.known.arff import Arff

XML = '<labels xmlns="http://mulan.sourceforge.net/labels">{}</labels>'
PLAIN = ("a {0,1}", "b {0,1}", "x numeric", "y numeric")


def write(rows, attributes=PLAIN, relation="'r: -C 2'", name="r.arff"):
    lines = [f"@relation {relation}", *(f"@attribute {own}" for own in attributes), "@data", *rows]
    (path := Path(name)).write_text("\n".join(lines), "utf-8")
    return path


def read(path):
    """Each row's label names, and its other cells."""
    content = Arff().read(CorpusFile(path))
    return [
        (sorted(content.label_names.get(id_, id_) for id_ in cells.pop("labels")), *cells.values())
        for _, cells in content.rows
    ]


def quoted(text):
    for plain, escaped in zip("\\'\"%\n\r\t", "\\'\"%nrt", strict=True):
        text = text.replace(plain, f"\\{escaped}")
    return f"'{text}'"


@settings(max_examples=40)
@given(
    st.lists(st.tuples(*[st.sampled_from([0, 1])] * 2, *[st.sampled_from([0, 2, -0.5])] * 2)),
    st.sampled_from(["first", "last", "listed"]),
    st.sampled_from([",", ", ", "\t"]),
    st.booleans(),
)
def test_every_way_to_write_a_matrix_reads_the_same(rows, labels, comma, is_sparse):
    order, relation = {
        "first": ([0, 1, 2, 3], "'r: -C 2 -split-number 5'"),
        "last": ([2, 3, 0, 1], '"r: -C -2"'),
        "listed": ([2, 0, 3, 1], "r-weka.filters.Remove-C"),
    }[labels]
    Path("r.xml").write_text(XML.format('<label name="b"><label name="a"/></label>'))
    if labels != "listed":
        Path("r.xml").unlink()
    lines = [
        "{" + comma.join(f"{n} {row[c]}" for n, c in enumerate(order) if row[c]) + "}"
        if is_sparse
        else comma.join(str(row[c] if c < 2 else float(row[c])) for c in order)
        for row in rows
    ]
    assert read(write(lines, [PLAIN[c] for c in order], relation)) == [
        (["a"] * a + ["b"] * b, " ".join(f"{n}:{v}" for n, v in enumerate(values) if v))
        for a, b, *values in rows
    ]


@settings(max_examples=40)
@given(st.text("a ,{}%'\"\\\n\tn?é"), st.text("a ,{}%'\\é", min_size=1))
def test_quoted_text_and_names_are_read_as_they_were(text, name):
    attributes = [f"{quoted(name)} {{0,1}}", "plot string"]
    assert read(write([f"1,{quoted(text)}"], attributes, "'r: -C 1'")) == [([name], text)]


def test_comments_capitals_weights_and_packing_change_nothing():
    text = (
        "\ufeff% About it\r\n@RELATION r:-C 1\r\n\r\n@ATTRIBUTE\tm\\'usica\t{ 0, 1 } % a tag\r\n"
        "@Attribute 'x y' REAL [0,9]\r\n@DATA\r\n% none\r\n1, 1e-2, {5}\r\n{1 '3'} % no label\r\n"
    )
    Path("r.arff.gz").write_bytes(gzip.compress(text.encode()))
    assert read(Path("r.arff.gz")) == [(["m\\'usica"], "0:0.01"), ([], "0:3")]


def test_a_sparse_row_leaves_out_the_first_value_and_a_category_has_a_feature_for_each():
    attributes = ["a {1,0}", "b {no,yes}", "file string", "c {red,blue}", "d {YES,NO}", "e real"]
    rows = ["{}", "{0 0,1 yes,2 f.wav,3 blue,4 NO,5 7}", "1,no,g.wav,?,?,?"]
    assert read(write(rows, attributes)) == [(["a"], "0:1 2:1"), (["b"], "1:1 3:7"), (["a"], "")]


def test_text_without_ascii_spaces_needs_no_quotation_marks_and_is_no_name_of_a_row():
    path = write(["1,0,7,東京\u3000大阪"], [*PLAIN[:2], "id numeric", "news string"])
    assert read(path) == [(["a"], "7", "東京\u3000大阪")]


def test_text_keeps_its_id_title_and_year():
    attributes = [
        "a {0,1}",
        "b {0,1}",
        "ID numeric",
        "Title string",
        "abstract string",
        "year real",
    ]
    rows = [f"1,{n % 2},{n},'On topic {n}','All about {n}',2020" for n in range(20)]
    data = load_dataset(write(rows, attributes))
    documents = {d.id: d for split in data.splits.values() for d in split.documents}
    assert (documents["3"].title, documents["3"].body) == ("On topic 3", "All about 3")
    assert (data.labels.ids, data.attributes["year"]["3"]) == (["a", "b"], "2020")


@pytest.mark.parametrize("stem", ["", "scene-"])
def test_a_folder_with_train_test_and_one_list_of_labels(stem):
    Path("scene").mkdir()
    Path("scene/scene.xml").write_text(XML.format('<label name="a"/><label name="b"/>'))
    write([f"1,0,{n},1" for n in range(20)], relation="r", name=f"scene/{stem}train.arff")
    write(["0,1,0,3"], relation="r", name=f"scene/{stem}test.arff")
    data = load_dataset("scene")
    assert [document.features for document in data.splits["test"].documents] == ["1:3"]
    assert data.labels.names_at(data.splits["test"].columns_of(0)) == ["b"]
    write(["0,1,3,0"], (*PLAIN[:2], *PLAIN[:1:-1]), "r", f"scene/{stem}test.arff")
    with pytest.raises(HarnessError, match=f"and {stem}train.arff differ in attribute 3, 'y'"):
        load_dataset("scene")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,0,2", "has 3 values for 4 attributes"),
        ("1,0,2,0,5", "has 5 values for 4 attributes"),
        ("1,,2,3", "has 3 values for 4 attributes"),
        ("{0 1,2", "is not of the form"),
        ("{0 1,2}", "is not of the form"),
        ("{4 1}", "outside 0 to 3"),
        ("{2 1,2 1}", "repeats a column"),
        ("1,?,2,3", r"the label 'b' must be 0 or 1, not '\?'"),
        ("1,2,2,3", "the label 'b' must be 0 or 1, not '2'"),
        ("1,0,two,3", "'x' needs a number"),
        ("1,0,NaN,3", "'x' needs a number"),
        ("1,0,1e99,3", "'x' needs a number"),
        ("1,0,2,'3", "quotation mark"),
    ],
)
def test_a_bad_row_is_named(row, message):
    with pytest.raises(HarnessError, match=f"r.arff, line 8.*{message}"):
        read(write(["1,0,2,3", row]))


@pytest.mark.parametrize(
    ("header", "xml", "message"),
    [
        ({"relation": "r"}, None, "does not say which attributes are labels.* r.xml"),
        ({"relation": "'r: -C 4'"}, None, "says -C 4, and has 4 attributes"),
        ({"relation": "r"}, '<label name="c"/>', "lists 'c', which is no attribute"),
        ({"relation": "r"}, "", "has no <label"),
        ({}, '<label name="a"/>', "mean different labels"),
        ({"attributes": (*PLAIN[:3], "x real")}, None, "two attributes called 'x'"),
        ({"attributes": (*PLAIN[:3], "bag relational")}, None, "line 5 is not @relation"),
    ],
)
def test_labels_that_are_in_doubt_and_bad_headers_are_refused(header, xml, message):
    if xml is not None:
        Path("r.xml").write_text(XML.format(xml))
    with pytest.raises(HarnessError, match=message):
        read(write(["1,0,2,3"], **header))
