from pathlib import Path

import pytest

from harness.experiments.suites import read_suite
from harness.plugins.recipes import apply_overrides


@pytest.mark.parametrize(
    ("defaults", "entry", "expected"),
    [
        ("set: {a: 3}", "set: {b: 2}", [{"a": 3, "b": 2}]),
        ("set: {a: 3}", "set: {a: 4}", [{"a": 4}]),
        ("set: {a: 3}", "set: null", [{}]),
        (
            "set: [{a: 1}, {a: 2}]",
            "set: [{b: 1}, {a: 5}]",
            [{"a": 1, "b": 1}, {"a": 5}, {"a": 2, "b": 1}],
        ),
        ("set: {s: {a: 1, b: 1}}", "set: {s: {b: 2}}", [{"s": {"a": 1, "b": 2}}]),
        ("set: {s.a: 1, s.b: 1}", "set: {s: {b: 2}}", [{"s": {"a": 1, "b": 2}}]),
        ("set: {s.a: 1}", "set: {s: null}", [{"s": None}]),
        (
            "sample: 9",
            "set: {sample.test: 5}",
            [{"sample": {"train": 9, "validation": 9, "test": 5}}],
        ),
    ],
)
def test_an_entrys_set_adds_to_the_defaults(defaults, entry, expected):
    Path("s.yaml").write_text(f"defaults: {{{defaults}}}\nruns: [{{approach: knn, {entry}}}]")
    requests = [planned.request for planned in read_suite("s.yaml")]
    assert [apply_overrides({}, request.overrides) for request in requests] == expected
    assert {request.sample for request in requests} == {None}
