"""However a tool writes lists of labels into cells, the same lists are read."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import HarnessError
from harness.data.description import DatasetSettings
from harness.data.formats.cells import Words
from harness.data.labels.lists import read_label_lists


def read(cells, concepts=(), **options):
    places, is_train = [f"line {n + 1}" for n in range(len(cells))], np.ones(len(cells), bool)
    chosen = DatasetSettings(label_spelling="exact", **options)
    return read_label_lists(places, cells, is_train, chosen, set(concepts).__contains__).lists()


def corpora(names):
    """Each label also stands alone, and two stand together."""

    def lists_of(ids):
        more = st.lists(st.lists(st.sampled_from(ids), unique=True), max_size=5)
        return more.map(lambda lists: [ids[:2], *([id_] for id_ in ids), *lists])

    return st.lists(names, min_size=2, max_size=5, unique=True).flatmap(lists_of)


WORD = st.text("bcé.-", max_size=4).map("x{}z".format)
NAME = st.lists(WORD, min_size=1, max_size=3).map(" ".join)
ANY_NAME = st.text("b '\",;|#[](){}<>\\é", max_size=5).map(lambda s: " ".join(f"x{s}z".split()))
QUOTED = [
    str,
    json.dumps,
    lambda ids: str(tuple(ids)),
    lambda ids: str(ids)[1:-1],
    lambda ids: str(np.array(ids)),
    lambda ids: repr(np.array(ids)),
    lambda ids: repr(np.array(ids, dtype=object)),
    lambda ids: str(list(np.array(ids))),
    lambda ids: str([id_.encode() for id_ in ids]),
    lambda ids: f"c({json.dumps(ids)[1:-1]})",
]
UNQUOTED = [
    "#".join,
    "\n".join,
    "\r\n".join,
    ",\n".join,
    lambda ids: "".join(f"<{id_}>" for id_ in ids),
    lambda ids: " ".join(f"<{id_}>" for id_ in ids),
    lambda ids: f"[{', '.join(ids)}]",
    lambda ids: f"[{'; '.join(ids)}]",
    lambda ids: f"({', '.join(ids)})",
    lambda ids: "{" + ",".join(f'"{id_}"' if " " in id_ else id_ for id_ in ids) + "}",
]
NUMBERS = [
    lambda ids: str(np.array(ids, dtype=int)),
    lambda ids: str(np.array(ids, dtype=float)),
    lambda ids: str(list(np.array(ids, dtype=int))),
    lambda ids: f"{{{', '.join(ids)}}}",
    lambda ids: Words(",".join(ids)),
]
WORDS = [lambda ids, mark=mark: Words(mark.join(ids)) for mark in (" ", ", ", " , ", ",", ";")]


@pytest.mark.parametrize(
    ("names", "writers"),
    [(ANY_NAME, QUOTED), (NAME, UNQUOTED), (st.integers(2, 99).map(str), NUMBERS), (WORD, WORDS)],
    ids=["quoted", "unquoted", "numbers", "words"],
)
@pytest.mark.slow
@settings(max_examples=25, deadline=None)
@given(data=st.data())
def test_every_way_to_write_the_lists_gives_the_lists(names, writers, data):
    lists = data.draw(corpora(names))
    for write in writers:
        assert read([write(ids) for ids in lists]) == lists


@pytest.mark.parametrize(
    "cell",
    [
        np.array2string(np.array(list("abcdefgh")), threshold=3),
        np.array2string(np.arange(8), threshold=3),
        repr(np.arange(2000)),
        "[tea, wine, ...]",
        "['tea', 'wine', 'su...",
        "tea; wine; \u2026",
    ],
)
def test_a_shortened_list_is_refused(cell):
    with pytest.raises(HarnessError, match=r"line 2: the list was cut short with '\.\.\.'"):
        read(["", cell])


def test_a_stray_line_break_does_not_hide_the_mark_that_divides():
    with pytest.raises(HarnessError, match=r"line 5: the label .* holds a line break"):
        read(["a#b", "b#a", "a", "b", "c\nd"])
    assert read(["a", "b", *["b a", "a b"] * 11, "c\nd"])[-2:] == [["a", "b"], ["c", "d"]]
    assert read(["green tea"] * 4 + ["green tea\nwine"])[3:] == [
        ["green tea"],
        ["green tea", "wine"],
    ]


def test_tags_that_were_cut_are_refused():
    with pytest.raises(HarnessError, match=r"line 2: .* may be cut short"):
        read(["<a><b>", "<a><b..."])


@pytest.mark.parametrize(
    ("cells", "lists"),
    [
        (["['a', '...']"], [["a", "..."]]),
        (["['a', nan, None]", "character(0)"], [["a"], []]),
        (["[\u2018a, b\u2019, \u201cc\u201d]"], [["a, b", "c"]]),
        (["[women's rights, tea]", "[]"], [["women's rights", "tea"], []]),
        (["[old] tea;[new]", "[new]"], [["[old] tea", "[new]"], ["[new]"]]),
        (["(other)", "tea", "<18>"], [["(other)"], ["tea"], ["<18>"]]),
        (["<c#><.net>", "<NA>", "<c#>"], [["c#", ".net"], [], ["c#"]]),
        (["C##java", "java#F#", "C#", "java"], [["C#", "java"], ["java", "F#"], ["C#"], ["java"]]),
        (["FOOD#PRICE", "FOOD#TASTE"] * 2, [["FOOD#PRICE"], ["FOOD#TASTE"]] * 2),
        (["Doe, Jane\nRoe, Jo", "tea"], [["Doe, Jane", "Roe, Jo"], ["tea"]]),
        (["[Misc]", "tea", "wine"], [["[Misc]"], ["tea"], ["wine"]]),
        ([Words("[Bug]"), Words("[Docs]")], [["[Bug]"], ["[Docs]"]]),
        (["(very good)", "(bad)"] * 2, [["(very good)"], ["(bad)"]] * 2),
        (["R&amp;D;tea", "R&#38;D"], [["R&amp;D", "tea"], ["R&#38;D"]]),
        (["R&amp;D|tea", "tea"], [["R&amp;D", "tea"], ["tea"]]),
        (["&lt;c#&gt;&lt;go&gt;", "&lt;go&gt;"], [["c#", "go"], ["go"]]),
        (["c(2, 9)", "3:5", "7"], [["2", "9"], ["3", "4", "5"], ["7"]]),
        (["3:16", "7"], [["3:16"], ["7"]]),
        ([Words("1,000 2,000"), Words("1,000")], [["1,000", "2,000"], ["1,000"]]),
        ([*map(Words, ["1,2-diol", "tea", "wine"])], [["1,2-diol"], ["tea"], ["wine"]]),
        (["0,3,17", "4,5"], [["0", "3", "17"], ["4", "5"]]),
        ([Words("Arts,_Culture tea"), Words("tea,")], [["Arts,_Culture", "tea"], ["tea"]]),
        ([Words("sci/med"), Words("sci"), Words("med")], [["sci/med"], ["sci"], ["med"]]),
    ],
)
def test_marks_that_are_part_of_a_label_stay(cells, lists):
    assert read(cells) == lists


@pytest.mark.parametrize("mark", [";", "|", ",", ", "])
def test_a_mark_that_divides_names_keeps_their_spaces_in_a_line_format(mark):
    lists = [["green tea", "milk"], ["milk", "tea"], ["tea", "green tea"], ["green tea"]]
    assert read([Words(mark.join(ids)) for ids in lists]) == lists
    assert read([Words(mark.join(lists[0]))], label_separator=mark) == lists[:1]


def test_a_parent_that_also_stands_alone_does_not_make_a_hash_divide():
    with pytest.raises(HarnessError, match="may be one label or several"):
        read(["FOOD#PRICE", "FOOD#TASTE", "FOOD"])


def test_a_vocabulary_says_whether_commas_divide():
    assert read(["a, b"], ["a", "b"]) == [["a", "b"]]
    assert read(["a, b"], ["a, b"]) == [["a, b"]]


@pytest.mark.parametrize("cells", [["1,5", "2,5"], ["a, b", "c, d", "e\nf"], [Words("a,b")]])
def test_commas_without_evidence_are_refused(cells):
    with pytest.raises(HarnessError, match=r"line 1: .* may be one label or several"):
        read(cells)
    assert read(cells[:1], label_separator=",") == [cells[0].replace(" ", "").split(",")]
