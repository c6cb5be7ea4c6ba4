"""One long label name, or a long list of them, does not fill a report."""

from pathlib import Path

import pytest

from harness.reports.tables.label_names import listed_names
from tests.support import run_demo, write_jsonl


def test_a_long_list_says_how_many_it_leaves_out():
    assert listed_names(["a"] * 30) == "; ".join("a" * 30)
    assert listed_names(["a"] * 32) == f"{'a; ' * 30}and 2 more"


@pytest.mark.slow
def test_stats_and_errors_shorten_a_long_name_and_json_keeps_it(cli):
    name = "§" * 300
    for split, labels in (("train", [name, "b"]), ("dev", [name, "b"]), ("test", ["c", "b"])):
        rows = [{"text": f"word {split}{n}", "labels": labels} for n in range(4)]
        write_jsonl(Path("corpus", f"{split}.jsonl"), rows)
    run = run_demo("knn", dataset="corpus").record.run
    for command in (["data", "stats", "--dataset", "corpus"], ["errors", run]):
        page = cli(*command, "--format", "html").out
        assert f"{'§' * 99}…" in page
        assert "§" * 100 not in page
    assert name in cli("errors", run, "--format", "json").out.replace("\\u00a7", "§")
