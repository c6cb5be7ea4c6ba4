"""The README's first real command, on the real EURLEX57K."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

import harness
from harness.runs.settings import is_current
from tests.support import REPOSITORY, build_tiny_bert


def serve_stand_in(server):
    """A tiny BERT with random weights stands in for legal-bert-fp, at the mirror's address."""
    build_tiny_bert(Path("stand-in/bert-base-500k"), old_style=True)
    (item := server.folder / "download/legal_bert_fp").mkdir(parents=True)
    archive = Path(shutil.make_archive(item / "bert-base-500k", "gztar", "stand-in"))
    files = [{"name": archive.name, "sha1": hashlib.sha1(archive.read_bytes()).hexdigest()}]
    (server.folder / "metadata").mkdir()
    (server.folder / "metadata/legal_bert_fp").write_text(json.dumps({"files": files}))


@pytest.mark.slow
def test_it_reaches_the_leaderboard_with_a_stand_in_for_the_backbone(server, real_folder, cli):
    real_folder("eurlex57k")
    serve_stand_in(server)
    command = "run --approach qa_multianswer --backbone legal-bert-fp --sample 4 --no-mlflow"
    done = cli(*command.split(), "--set", "epochs=2")
    assert (done.code, "Warning" in done.err) == (0, False)
    assert any("bert-base-500k" in path for path in server.requests)
    assert "legal-bert-fp" in cli("leaderboard").out
    rows = harness.leaderboard()
    assert {(row["dataset"], row["recipe"]) for row in rows} == {("eurlex57k", "paper")}
    assert {row["protocol"] for row in rows} == {"open", "gold-subdomains"}

    record = harness.Run.open(rows[0]["run"]).record
    committed = harness.Run.open("b5dd3e7171", REPOSITORY / "results").record
    assert (committed.backbone, committed.recipe, is_current(committed)) == (
        "bert-base",
        "paper",
        True,
    )
    assert record.data_fingerprint == committed.data_fingerprint
    assert record.config == committed.config | {"epochs": 2, "mixed_precision": True}
