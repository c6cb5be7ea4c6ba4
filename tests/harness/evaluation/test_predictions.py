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
