import io
import json
import re
import sys
from pathlib import Path

import pytest

from harness.reports.figures.charts import KINDS
from harness.reports.tables.grouping import grouped_tables
from tests.support import run_demo


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return run_demo("knn", results=tmp_path_factory.mktemp("results")).folder


def test_every_way_to_give_a_document_gives_the_same_labels(run, cli, monkeypatch):
    def labels(*arguments, piped=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped.encode())))
        return json.loads(cli("predict", run, *arguments, "--format=jsonl").out)["labels"]

    text, table = "\ufeffOn wine\r\n \r\nRules for rice.\r\n", "Title;Text\nOn wine;Rules for rice."
    Path("act.txt").write_bytes(text.encode())
    Path("acts.csv").write_text(table)
    expected = labels("--title", "On wine", "--body", "Rules for rice.")
    assert expected != labels("--title", "On wine")
    assert expected == labels("act.txt") == labels("acts.csv") == labels("-", piped=text)
    assert expected == labels("-", piped='{"title": "On wine", "text": "Rules for rice."}')
    assert expected == labels("-", "--input-format=csv", piped=table)
    Path("dataset.yml").write_text("columns: {text: Full Text, labels: Tags}")
    Path("own.jsonl").write_text('{"title": "On wine", "Full Text": "Rules for rice."}')
    assert expected == labels("own.jsonl")
    (wine,) = (label for label in expected if label["name"] == "wine")
    assert (wine["path"][1], wine["path"][-1]) == ("food and drink", "wine")


def test_the_csv_columns_keep_their_places(run, cli):
    header, row = cli("predict", run, "--title=On wine", "--format=csv").out.splitlines()[:2]
    assert header == "id,label,name,score,selected,path,probability"
    *_, path, probability = row.split(",")
    assert "food and drink" in path
    assert 0.5 < float(probability) < 1


def test_a_precision_says_its_recall_or_that_it_cannot_be_reached(run, cli):
    result = cli("predict", run, "--title", "On wine", "--precision", "0.9", "--format=jsonl")
    found = re.search(r"at least (\S+) .* (\S+)% of \d+ such labels .* \(the recall", result.err)
    assert float(found[2]) >= 90
    labels = json.loads(result.out)["labels"]
    assert [own["selected"] for own in labels] == [
        own["probability"] >= float(found[1]) for own in labels
    ]
    refused = cli("predict", run, "--title", "On wine", "--precision", "0.999")
    assert (refused.code, refused.out, "The most that it supports" in refused.err) == (1, "", True)
    table = cli("predict", run, "--title", "On wine", "--rule=coverage", "--per-document=2").out
    assert (table.count(" yes "), "Probability (%)" in table) == (2, True)


@pytest.mark.slow
def test_the_reliability_figure_draws_the_records_curve(run, cli):
    (rows, *_) = grouped_tables(run.parent)
    (series,) = KINDS["calibration"].chart(rows, None).series
    bins = [own for own in rows[0].evaluation.reliability if own[2] >= 10]
    assert list(series.y) == pytest.approx([share for _, share, _ in bins])
    assert series.x == pytest.approx([100 * probability for probability, _, _ in bins])
    assert cli("plot", "calibration", "--output=a.svg", "--results", run.parent).code == 0
    assert "Correct labels (%)" in Path("a.svg").read_text()


def test_documents_before_a_bad_line_are_already_out(run, cli):
    Path("acts.jsonl").write_text('{"id": "=1+1", "title": "wine"}\n' * 1000 + "{")
    result = cli("predict", run, "acts.jsonl", "--format=csv", "--top-k=1")
    assert "line 1001" in result.err
    assert result.out.count("'=1+1,") >= 1000


def test_shared_ids_and_unread_columns_get_one_warning_each(run, cli):
    Path("acts.csv").write_text("id,text,year\n2,wine,1990\n,rice,1991\n2,fish,1992\n7,oil,1993\n")
    result = cli("predict", run, "acts.csv", "--format=jsonl")
    assert [json.loads(line)["id"] for line in result.out.splitlines()] == ["2", "2", "2", "7"]
    assert result.err.count("the same id, such as '2'") == 1
    assert result.err.count("These columns are not read: year.") == 1
    Path("acts.csv").write_text("document_id,text\n2,wine\n1,rice\n")
    assert not re.search("same id|not read", cli("predict", run, "acts.csv").err)


@pytest.mark.parametrize("arguments", [[], ["--title", " "], ["act.txt", "--body", "x"]])
def test_one_source_of_text_is_needed(run, cli, arguments):
    assert "Give either" in cli("predict", run, *arguments).err


def test_text_that_the_run_does_not_read_gets_a_warning(cli):
    titles_only = run_demo("knn", overrides={"features": [{"fields": ["title"]}]}).folder
    assert "reads only the title" in cli("predict", titles_only, "--body", "wine").err
    assert not cli("predict", titles_only, "--title", "wine").err.count("reads only")
