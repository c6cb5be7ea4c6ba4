import json

import pytest

from harness.core.errors import HarnessError
from harness.evaluation.predictions import read_predictions


@pytest.mark.parametrize(
    ("id_key", "labels_key", "label_key"),
    [("id", "labels", "id"), ("document_id", "results", "uri")],
)
def test_the_reader_refuses_a_label_given_twice(tmp_path, id_key, labels_key, label_key):
    """The reader sees every line. Later checks see only the documents in the sample."""
    path = tmp_path / "predictions.jsonl"
    labels = [{label_key: "4315", "score": score} for score in (0.9, 0.1)]
    path.write_text(json.dumps({id_key: "a", labels_key: labels}))
    with pytest.raises(HarnessError, match="gives a label twice"):
        list(read_predictions(path))


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"id": " ", "score": 1}, "a label's 'id' must be text"),
        ({"id": 1.5, "score": 1}, "a label's 'id' must be text"),
        ({"id": "b"}, "label 'b' needs a finite number"),
        ({"id": "b", "score": "inf"}, "label 'b' needs a finite number"),
        ({"id": "b", "score": 1, "selected": "yes"}, "'selected' of the label 'b'"),
    ],
)
def test_the_faulty_label_is_named(tmp_path, second, message):
    path = tmp_path / "predictions.jsonl"
    path.write_text(json.dumps({"id": "d", "labels": [{"id": "a", "score": 1}, second]}))
    with pytest.raises(HarnessError, match=message):
        list(read_predictions(path))


def test_keys_and_numbers_may_be_spelt_loosely(tmp_path):
    path = tmp_path / "predictions.jsonl"
    labels = [{"ID ": 7, "Score": 1e308}, {"id": " b", "score": "1e308", "selected": True}]
    path.write_text(json.dumps({"id": "d", "labels": labels}))
    ((_, given),) = read_predictions(path)
    assert given == ("d", ["7", "b"], [1e308, 1e308], [None, True])
