"""Label cells that would give false labels if they were read as they stand."""

import json
from pathlib import Path

import numpy as np
import pytest

from harness import HarnessError, evaluate, load_dataset
from tests.corpora import describe, documents, write_table
from tests.support import write_jsonl

ROWS = documents("german", 40)
NAMES = sorted({label for row in ROWS for label in row["labels"]})


def load(rows=ROWS, **options):
    return load_dataset(write_table(rows, **options))


def multi_hot(labels, kind=float):
    return [kind(name in labels) for name in NAMES]


def with_cells(*cells):
    return [{"id": n, "text": f"t{n}", "labels": cells[n % len(cells)]} for n in range(40)]


@pytest.mark.parametrize(
    "written",
    [
        lambda labels: str(multi_hot(labels)),
        lambda labels: str(np.array(multi_hot(labels))),
        lambda labels: str(tuple(multi_hot(labels))),
        lambda labels: ";".join(map(str, multi_hot(labels, bool))),
        lambda labels: " ".join(map(str, multi_hot(labels, int))),
        lambda labels: str(multi_hot(labels, int)[:2]),
        lambda labels: str([0.05 + 0.9 * value for value in multi_hot(labels)]),
    ],
)
def test_a_row_of_zeros_and_ones_is_refused(written):
    with pytest.raises(HarnessError, match="line 2 has its labels as a row of 0s and 1s"):
        load(labels=written)


def test_json_numbers_in_such_a_row_are_refused_and_labels_0_and_1_are_not():
    rows = [row | {"labels": multi_hot(row["labels"])} for row in ROWS]
    with pytest.raises(HarnessError, match="row of 0s and 1s"):
        load_dataset(write_jsonl(Path("a.jsonl"), rows))
    assert load(with_cells("0", "1", "0;1")).labels.ids == ["0", "1"]


@pytest.mark.parametrize("description", ["", "label_separator: ','"])
@pytest.mark.parametrize(
    "written",
    [
        lambda labels: str(tuple(labels)),
        lambda labels: str(set(labels)),
        lambda labels: f"c({json.dumps(labels)[1:-1]})",
    ],
)
def test_tuples_and_sets_are_lists(written, description):
    expected = load().fingerprint
    describe(description)
    assert load(labels=written).fingerprint == expected
    assert load(with_cells("('a',)", "()", "set()", "(1)")).labels.ids == ["(1)", "a"]


def test_a_separator_never_cuts_through_brackets():
    describe("label_separator: ','")
    with pytest.raises(HarnessError, match="cuts through brackets"):
        load(labels=lambda labels: f"tea ({','.join(labels)})")


@pytest.mark.parametrize("form", ["<http://x.org/{}>", "http://x.org/{}"])
def test_uris_need_no_separator(form):
    data = load(labels=lambda labels: " ".join(map(form.format, labels)))
    assert data.labels.ids == [f"http://x.org/{name}" for name in NAMES]


@pytest.mark.parametrize("cell", ["NA", "nan", "NULL", "#N/A", "None", "['nan']"])
def test_a_missing_value_is_no_label(cell):
    assert load(with_cells("a;b", cell)).fingerprint == load(with_cells("a;b", "")).fingerprint


def test_a_real_label_na_is_kept():
    assert load(with_cells("EU;NA", "NA")).labels.ids == ["EU", "NA"]
    assert load(with_cells("-1", "1", "none")).labels.ids == ["-1", "1", "none"]
    describe("empty_cells: []")
    assert load(with_cells("EU", "NA")).labels.ids == ["EU", "NA"]


def test_labels_that_look_alike_are_one_also_in_predictions():
    describe("label_spelling: exact")
    spellings = [
        "caf\u00e9 noir",
        "cafe\u0301 noir",
        "caf\u00e9\u00a0noir",
        "caf\u00e9  noir\u200b",
    ]
    data = load(with_cells(*(f"{spelling};Tea" for spelling in spellings), "tea"))
    assert data.labels.ids == ["Tea", "caf\u00e9 noir", "tea"]

    def p_at_1(spelling):
        rows = [
            {"id": i, "labels": [{"id": spelling, "score": 1}]} for i in data.splits["test"].ids
        ]
        return evaluate(write_jsonl(Path("p.jsonl"), rows), data)["P@1"]

    has_it = [int(id_) % 5 != 4 for id_ in data.splits["test"].ids]  # Each fifth has only tea.
    assert p_at_1(spellings[1]) == p_at_1(spellings[0]) == pytest.approx(np.mean(has_it))
