import copy
import pickle
import random

import pytest

from harness import Document, HarnessError
from harness.core.document_table import (
    DocumentTable,
    any_features,
    documents_at,
    joined_texts,
    read_only,
)
from harness.core.documents import fields_with_text
from harness.core.features import feature_arrays
from harness.core.text_arrays import strings

DOCUMENTS = [
    Document("1", "Tea", "green"),
    Document("2", body="only a body"),
    Document("3", "Title", "body", sections={"b": "B", "a": "A"}, after_body=["a"]),
    Document("4", sections={"a": "é", "b": "half \ud800"}),
    Document("5", features="5:0.25 9:2"),
    Document("6"),
]


def test_a_table_gives_back_its_documents_with_their_order_of_fields():
    table = DocumentTable.of(DOCUMENTS)
    assert table[-4] == DOCUMENTS[2]
    assert table == DOCUMENTS
    assert table.take([0, 1]) != table.take([1, 0])
    assert [list(d.fields) for d in table] == [list(d.fields) for d in DOCUMENTS]
    assert fields_with_text(table) == ["title", "b", "body", "a"]
    assert fields_with_text(table.take([1, 5])) == ["body"]
    with pytest.raises(IndexError):
        table[6]


@pytest.mark.parametrize("fields", [["all"], ["content"], ["a", "title"], ["absent"], []])
def test_joined_texts_are_those_of_each_document_and_make_none(fields):
    table, rows = DocumentTable.of(DOCUMENTS), [3, 0, 5, 2, 2, 1]
    expected = [DOCUMENTS[row].join(fields) for row in rows]
    assert strings(joined_texts(documents_at(table, rows), fields)) == expected
    assert strings(joined_texts(documents_at(DOCUMENTS, rows), fields)) == expected
    assert strings(joined_texts(table.take([]), fields)) == []
    assert not any(table.source.made)


def test_sums_and_copies_are_plain_lists():
    table = DocumentTable.of(DOCUMENTS)
    sums = [table[:2] + DOCUMENTS[2:], DOCUMENTS[:2] + table[2:], table[:2] + table[2:]]
    copies = [copy.copy(table), table.copy(), pickle.loads(pickle.dumps(table))]
    assert all(type(own) is list and own == DOCUMENTS for own in sums + copies)


def test_an_approach_can_change_a_slice_and_not_the_table():
    table = read_only(DocumentTable.of(DOCUMENTS))
    with pytest.raises(HarnessError, match="tried to change"):
        random.Random(0).shuffle(table)
    part = table[:2]
    part.reverse()
    assert strings(joined_texts(part)) == ["only a body", "Tea\ngreen"]
    part += [Document("7", "New")]
    del part[0]
    assert strings(joined_texts(part)) == ["Tea\ngreen", "New"]
    assert table == DOCUMENTS


def test_packed_features_keep_their_values():
    table = DocumentTable.of(DOCUMENTS).with_packed_features()
    assert [part.tolist() for part in feature_arrays(table[4])] == [[5, 9], [0.25, 2]]
    assert [document.features for document in table[3:]] == ["", "5:0.25 9:2", ""]
    assert any_features(table)
    assert not any_features(table.take([0, 5]))
