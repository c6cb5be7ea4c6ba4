"""Work on whole columns gives what the same rule gives for one row at a time."""

import hashlib
import io
from datetime import date

import pytest

from harness import Corpus, Document, Example, HarnessError
from harness.data import fingerprint
from harness.data.formats.jsonl import parse_lines

SPLITS = {
    "train": [
        Example(Document("b", "Té", "body", sections={"z": "Z", "header": "H"}), ("y", "x", "y")),
        Example(Document("a", sections={"z": "Z", "é": "E"}, features="5:1"), ()),
    ],
    "test": [Example(Document("c", body="B", sections={"é": "E", "z": "Z"}), ("日本",))],
}
DATES = {"a": date(2020, 1, 2), "b": date(2020, 1, 1), "c": date(2021, 1, 1)}
PARTS = [
    ["train", "a", "", "", "", "", "", "\3z\3Z", "\3é\3E", "\x005:1", "\x012020-01-02"],
    ["train", "b", "Té", "H", "", "body", "", "x", "y", "\3z\3Z", "\x012020-01-01"],
    ["test", "c", "", "", "", "B", "", "日本", "\3é\3E", "\3z\3Z", "\x012021-01-01", "\2x", "\2y"],
]


@pytest.mark.parametrize("at_once", [1, 10**6])
def test_the_fingerprint_hashes_the_bytes_that_stored_records_have(at_once, monkeypatch):
    monkeypatch.setattr(fingerprint, "_BYTES_AT_ONCE", at_once)
    content = "".join(f"{list(map(len, parts))}{''.join(parts)}" for parts in PARTS)
    corpus = Corpus(SPLITS, dates=DATES, excluded={"c": ["y", "x"]})
    assert corpus.fingerprint == hashlib.sha256(content.encode()).hexdigest()[:16]
    assert corpus.splits["train"][-1] == (SPLITS["train"][0].document, ("x", "y"))


@pytest.mark.parametrize("split", ["train", "validation", "test"])
@pytest.mark.parametrize("id_", ["a", "c"])
def test_an_id_is_used_once(split, id_):
    with pytest.raises(HarnessError, match=f"The id '{id_}' is in"):
        Corpus(SPLITS | {split: [*SPLITS.get(split, ()), Example(Document(id_), ())]})


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('{}\n\n{"a": [1\n2]}\n{},{}', 3),
        ("{},{}", 1),
        ("{}\n[]", 2),
        ("{}\n" * 30_000 + "{", 30_001),
    ],
    ids=["errors that cancel out", "two objects", "no object", "a later block"],
)
def test_each_line_must_be_one_object(text, line):
    with pytest.raises(HarnessError, match=f"f, line {line} is not a JSON object"):
        list(parse_lines(io.BytesIO(text.encode()), "f"))
