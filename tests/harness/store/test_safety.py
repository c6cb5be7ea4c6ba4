"""A stored run is never lost, changed unnoticed, or made to give away what is private."""

import errno
import logging
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

import harness
from harness import HarnessError
from harness.store.publishing import drafting
from harness.system.files import read_json, write_json
from harness.system.progress import log
from tests.support import REPOSITORY, run_demo, write_jsonl


def knn(**options):
    return run_demo("knn", sample=20, **options)


def peer(label, **options):
    ids = harness.load_dataset("demo").split("test", 20).ids
    rows = [{"id": id_, "labels": [{"id": label, "score": 1}]} for id_ in ids]
    file = write_jsonl(Path("peer.jsonl"), rows)
    return harness.import_predictions(file, "Peer", "demo", sample=20, **options)


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "Full"), KeyboardInterrupt()])
@pytest.mark.parametrize("make", [knn, lambda **options: peer("1", **options)])
def test_a_fault_while_a_run_is_replaced_leaves_the_earlier_one(make, fault, monkeypatch):
    earlier, rename = make(), Path.rename

    def failing(self, target):
        if ".partial" in str(self):
            raise fault
        return rename(self, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(type(fault)):
        make(force=True)
    assert [path.name for path in Path("results").iterdir() if path.is_dir()] == [
        earlier.folder.name
    ]
    assert harness.Run.open(earlier.folder) == earlier
    assert earlier.scores().matrix.shape[0] == 20


def test_a_run_that_a_kill_left_aside_is_put_back_and_a_users_notes_stay():
    run = knn()
    (run.folder / "notes.txt").write_text("mine")
    run.folder.rename(run.folder.with_name(f".replaced-{run.folder.name}"))
    assert harness.load_model(run.folder).threshold == run.record.evaluations[0].threshold
    assert (knn(force=True).folder / "notes.txt").read_text() == "mine"


def test_the_drafts_of_killed_runs_are_cleared_and_those_in_use_are_not():
    (dead := Path("results/.partial-dead/run")).mkdir(parents=True)
    with drafting(Path("results")) as alive:
        knn()
        assert (dead.exists(), alive.exists()) == (False, True)


def test_every_file_of_a_run_is_flushed_before_it_gets_its_name(monkeypatch):
    flushed = []
    monkeypatch.setattr("harness.system.files.flush", flushed.append)
    folder = knn().folder
    assert all(".partial" in str(path) for path in flushed)
    assert len(flushed) == len(list(folder.rglob("*"))) + 1


def edit(path, change):
    content = read_json(path)
    change(content)
    write_json(path, content)


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("labels.json", lambda labels: labels["ids"].__setitem__(0, "another")),
        ("model.json", lambda model: model["thresholds"].update(open=0.9)),
        ("model.json", lambda model: model["config"].update(neighbours=1)),
    ],
)
def test_a_changed_model_is_refused(file, change, packed):
    folder = (run := knn()).folder
    if packed:
        shutil.unpack_archive(
            harness.pack(run, "m.zip", with_training_data=True), folder := Path("m")
        )
    harness.load_model(folder)
    edit(folder / "model" / file, change)
    with pytest.raises(HarnessError, match=f"damaged .{file}"):
        harness.load_model(folder)


def test_a_flipped_bit_in_any_file_of_the_scores_is_noticed():
    run = knn()
    files = [path for path in (run.folder / "scores").rglob("*") if path.is_file()]
    assert len(files) == 6
    for path in files:
        flip_a_bit(path)
        with pytest.raises(HarnessError, match=f"damaged .*{path.name}"):
            harness.errors(run)
        flip_a_bit(path)


@pytest.mark.parametrize("damage", ["figure", "statistics"])
def test_a_changed_run_is_left_out_of_tables_and_made_again(damage, caplog):
    run, other = knn(), run_demo("label_match", sample=20)
    if damage == "figure":
        edit(
            run.folder / "result.json", lambda r: r["evaluations"][1]["metrics"].update({"RP@5": 1})
        )
    else:
        (run.folder / "per_document.npz").write_bytes(b"PK")
    assert {row["run"] for row in harness.leaderboard()} == {other.record.run}
    assert "Left out" in caplog.text
    again = knn()
    assert (again.folder, again.metrics) == (run.folder, run.metrics)
    assert len({row["run"] for row in harness.leaderboard()}) == 2


def test_cut_statistics_of_format_1_are_noticed(caplog):
    folder = shutil.copytree(
        REPOSITORY / "tests/stored/format-1-packed/imported", Path("results/a")
    )
    (folder / "per_document.npz").write_bytes((folder / "per_document.npz").read_bytes()[:-50])
    assert harness.leaderboard() == []
    assert "statistics in results/a are damaged" in caplog.text


def test_a_model_that_holds_documents_is_packed_only_with_consent(cli):
    neighbours, tree = knn(), run_demo("label_tree", sample=20)
    members = [neighbours.record.run, knn(overrides={"power": 1}).record.run]
    for run in (neighbours, run_demo("ensemble", overrides={"runs": members}, sample=20)):
        assert "--with-training-data" in cli("pack", run.folder, "a.zip").err
        assert not Path("a.zip").exists()
    assert cli("pack", neighbours.folder, "a.zip", "--with-training-data").code == 0
    assert cli("pack", tree.folder, "b.zip").code == 0


def test_git_takes_only_records_and_statistics_from_a_new_results_folder():
    run = knn()
    Path("results/mlflow.db").write_text("")
    for command in ("init", "add results"):
        subprocess.run(["git", *command.split()], check=True, capture_output=True)
    staged = subprocess.check_output(["git", "ls-files"], text=True).split()
    assert staged == [
        "results/.gitignore",
        f"{run.folder}/per_document.npz",
        f"{run.folder}/result.json",
    ]


def test_no_record_or_pack_holds_a_local_path(tiny_bert, tmp_path):
    shutil.copytree(tiny_bert, "mine")
    members = [
        run_demo("embedding_similarity", backbone="mine", sample=20, results="elsewhere"),
        run_demo("label_match", sample=20),
    ]
    paths = [str(run.folder.resolve()) for run in members]
    blend = run_demo("ensemble", overrides={"runs": paths}, sample=20)
    assert blend.record.config["runs"] == [run.record.run for run in members]
    for number, run in enumerate([members[0], blend]):
        assert str(tmp_path) not in (run.folder / "result.json").read_text()
        with zipfile.ZipFile(harness.pack(run, f"{number}.zip")) as pack:
            assert not any(str(tmp_path).encode() in pack.read(name) for name in pack.namelist())
    assert harness.load_model("0.zip").name == "embedding_similarity"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://me:secret@127.0.0.1:9/a.zip", "http://me:***@127.0.0.1:9/a.zip"),
        ("postgresql://me:se@cr/et@127.0.0.1/db", "postgresql://me:***@127.0.0.1/db"),
        (
            "postgresql://127.0.0.1/db?password=secret&user=me",
            "postgresql://127.0.0.1/db?password=***&user=me",
        ),
        ("http://127.0.0.1:9/a.zip", "http://127.0.0.1:9/a.zip"),
    ],
)
def test_no_message_shows_a_password(url, shown, caplog):
    assert str(HarnessError(f"Cannot read {url} now")) == f"Cannot read {shown} now"
    log.log(logging.WARNING, "Downloading %s", url)
    assert caplog.messages == [f"Downloading {shown}"]


def test_a_failed_download_hides_its_password(cli, monkeypatch):
    monkeypatch.setenv("HARNESS_EURLEX57K_URL", "http://me:secret@127.0.0.1:9/a.zip")
    error = cli("data", "fetch").err
    assert ("me:***@" in error, "secret" in error) == (True, False)
