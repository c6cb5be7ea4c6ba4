"""A script and its YAML file as an approach."""

import json
import os
import re
import shlex
import signal
from pathlib import Path

import numpy as np
import psutil
import pytest

import harness
from harness.plugins.registry import load_approach, version_of
from harness.plugins.separate import process
from harness.reports.tables.commands import command_of
from harness.runs.adapters.script_data import read_scores
from tests import forks
from tests.guides import file_in
from tests.services import wait_until
from tests.support import run_demo

NO_LABELS = """awk -F '"' '{ print "{\\"id\\": " $4 ", \\"labels\\": []}" }' documents.jsonl"""


def script(train="", predict="", more=""):
    Path("own").mkdir(exist_ok=True)
    Path("own/train.sh").write_text(train)
    Path("own/predict.sh").write_text(predict)
    Path("own/toy.yaml").write_text(f"train: [sh, train.sh]\npredict: sh predict.sh\n{more}")
    return "own/toy.yaml"


def fitted(name, demo):
    kind = load_approach(name)
    approach = kind(kind.config_type(), harness.Context(demo.labels, seed=7))
    approach.fit(demo.split("train", 5), demo.split("validation", 5))
    return approach


@pytest.fixture
def frequent():
    Path("own").mkdir()
    for name in ("frequent.yaml", "frequent.sh"):
        Path("own", name).write_text(file_in("guides/other-code.md", name))
    return "own/frequent.yaml"


@pytest.mark.slow
def test_the_new_example_learns_and_its_pack_needs_the_file_again(cli, demo):
    assert "my_method/my_method.yaml" in cli("plugin", "new", "my_method", "--external").out
    run = run_demo(file := Path("my_method/my_method.yaml"), sample=150)
    assert run.metrics["RP@5"] > 0.8
    pack = harness.pack(run, "model.zip")
    with pytest.raises(harness.HarnessError, match=r"Pass --approach PATH/my_method\.yaml"):
        harness.load_model(pack)
    model = harness.load_model(pack, approach=file)
    scores = model.approach.score(demo.split("test", 150).documents)
    rows, columns = (stored := run.scores().matrix).nonzero()
    assert np.allclose(scores[rows, columns], stored[rows, columns])


@pytest.mark.slow
def test_a_rows_command_and_a_suite_find_the_same_run(frequent, cli, demo):
    run = run_demo(frequent, sample=30, overrides={"top": 2})
    best = np.sort(demo.split("train", 30).label_counts)[-2:]
    assert sorted(run.scores().matrix[[0]].data) == best.tolist()
    command = shlex.split(command_of(run.record))
    assert command[2:4] == ["--approach", frequent]
    assert "already done" in cli(*command[1:], "--no-mlflow").err
    Path("own/suite.yaml").write_text(
        "runs: [{approach: frequent.yaml, dataset: demo, sample: 30, set: {top: 2}}]"
    )
    (outcome,) = harness.bench("own/suite.yaml", mlflow=False)
    assert outcome.detail == run.folder.name


def test_it_is_told_nothing_that_leads_to_test_labels(demo, tmp_path):
    spy = f"env > model/env; ls -R . > model/files; cp documents.jsonl model; {NO_LABELS}"
    approach = fitted(script(predict=f"{spy} > predictions.jsonl"), demo)
    documents = [harness.Document(f"sport/{n}", f"Text {n}") for n in range(9)]
    seen = []
    for number, batch in enumerate([documents, documents[::-1]]):
        approach.score(batch)
        approach.save(folder := Path(f"saved{number}"))
        seen.append({path.name: path.read_text() for path in (folder / "model").iterdir()})
    assert seen[0]["documents.jsonl"] == seen[1]["documents.jsonl"]
    assert "sport" not in seen[0]["documents.jsonl"]
    assert str(tmp_path) not in seen[0]["env"]
    assert "SETTING_SEED=7\n" in seen[0]["env"]
    assert not re.search(r"(train|validation)\.jsonl", seen[0]["files"])


def test_a_setting_stays_text(demo):
    text = "$(touch model/ran); 'é"
    name = script('printf %s "$SETTING_A_B" > model/got', more=f'settings: {{a-b: "{text}"}}')
    fitted(name, demo).save(Path("saved"))
    assert {path.name: path.read_text() for path in Path("saved/model").iterdir()} == {"got": text}


def test_its_identity_covers_its_values_and_files_and_they_are_what_runs(demo):
    name = script("cat data/a.txt ../shared.txt > model/got", more="files: [data, ../shared.txt]\n")
    Path("own/data").mkdir()
    files = {"own/data/a.txt": "a", "shared.txt": "b", "own/helper.py": "", "own/other.txt": ""}
    for file, text in (files | {"own/main.py": "import helper"}).items():
        Path(file).write_text(text)
    Path(name).write_text(Path(name).read_text().replace("sh predict.sh", "python main.py"))
    fitted(name, demo).save(Path("saved"))
    assert Path("saved/model/got").read_text() == "ab"

    def changes(file, text="\n# More\n"):
        before = version_of(name)
        Path(file).write_text(Path(file).read_text() + text)
        return version_of(name) != before

    assert all(map(changes, ["own/train.sh", "own/helper.py", "own/data/a.txt", "shared.txt"]))
    assert not any(map(changes, ["own/other.txt", name]))
    assert changes(name, "documents_per_batch: 5")


@pytest.mark.parametrize(
    ("more", "overrides", "message"),
    [
        ("setings: {}", {}, "did you mean 'settings'"),
        ("settings: {seed: 1}", {}, "its own setting 'seed'"),
        ("settings: {top: 1}", {"tops": 2}, "unknown key 'tops'"),
        ("settings: {net: {size: 1}}", {"net.sise": 2}, "unknown key 'net.sise'"),
        ("settings: {top: 1}", {"top": "many"}, "top: Input should be a valid integer"),
        ("search_space: {top: {low: 1, high: 2}}", {}, "search_space: .*'top'"),
        ("files: absent/*", {}, "has none"),
        ("requirements: [--index-url=x]", {}, "requirements"),
    ],
)
def test_bad_settings_are_named(more, overrides, message):
    with pytest.raises(harness.HarnessError, match=message):
        run_demo(script(more=more), overrides=overrides)


@pytest.mark.parametrize(
    ("train", "predict", "message"),
    [
        ("echo no luck; exit 3", "", r"train step of toy.yaml ended with status 3.*\n  no luck"),
        ("", "", "predict step of toy.yaml wrote no predictions.jsonl"),
        ("", "echo oops > predictions.jsonl", r"bad file\. predictions.jsonl, line 1 is not"),
    ],
)
def test_a_failed_step_is_one_message(train, predict, message, demo):
    with pytest.raises(harness.HarnessError, match=message):
        fitted(script(train, predict), demo).score([harness.Document("1", "wine")])


def scores_of(lines):
    Path("p.jsonl").write_bytes(b"\xef\xbb\xbf" + "\r\n".join(map(json.dumps, lines)).encode())
    return read_scores(Path("p.jsonl"), [1, 0], harness.LabelSpace(["10", "9"]))


def test_predictions_are_read_as_people_write_them():
    first = {"id": "1", "labels": [{"id": "10", "score": "0.5"}]}
    second = {"id": 2, "labels": [{"id": 9, "score": -2}]}
    assert scores_of([second, first]).toarray().tolist() == [[0, -2], [0.5, 0]]
    for lines, message in [
        ([first], 'lacks 1 of the 2 documents.*"id": "2"'),
        ([first, second, first], "line 3: the document '1' is repeated"),
        ([first, {"id": 2, "labels": [{"id": "wine", "score": 1}]}], "unknown labels.*'wine'"),
    ]:
        with pytest.raises(harness.HarnessError, match=message):
            scores_of(lines)


@pytest.mark.slow
def test_a_model_that_holds_documents_is_packed_only_with_consent(frequent):
    Path(frequent).write_text(Path(frequent).read_text() + "holds_documents: true")
    with pytest.raises(harness.HarnessError, match="--with-training-data"):
        harness.pack(run_demo(frequent, sample=20), "model.zip")


@pytest.mark.slow
def test_it_ends_when_the_run_is_killed(tmp_path):
    name = script(f"echo $$ > {tmp_path / 'id'}; exec sleep 600")
    arguments = ["run", "--approach", name, "--dataset", "demo", "--no-mlflow"]
    with forks.module("harness", *arguments) as run:
        process_id = int(wait_until(lambda: Path("id").exists() and Path("id").read_text()))
        sleeper = psutil.Process(process_id)
        os.kill(run.pid, signal.SIGKILL)
        wait_until(lambda: not sleeper.is_running() or sleeper.status() == "zombie", 60)


def test_only_long_training_shows_the_path_of_its_log(demo, caplog, monkeypatch):
    caplog.set_level("INFO", "harness")
    monkeypatch.setattr(process, "_QUIET_SECONDS", 3600)
    fitted(script(), demo)
    assert "log is" not in caplog.text

    monkeypatch.setattr(process, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(process.Process, "run", lambda *_, **__: wait_until(lambda: caplog.text))
    fitted(script(), demo)
    assert re.search(r"the script's log is \S+log\.txt", caplog.text)
