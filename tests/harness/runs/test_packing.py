import json
import shutil
import zipfile
from pathlib import Path

import pytest

import harness
from tests.support import run_demo

TEXT = "Decision on wine\n\nWhereas white sugar is concerned."


@pytest.mark.slow
def test_a_blend_with_a_backbone_predicts_from_its_pack_alone(tiny_bert, cli, monkeypatch):
    backbone = shutil.copytree(tiny_bert, Path("bert"))
    small = {"sample": 30, "overrides": {"epochs": 1}}
    neural = run_demo("trans_aslcb", recipe="cpu", backbone=backbone, **small)
    other = run_demo("trans_aslcb", recipe="cpu", backbone=backbone, seed=1, **small)
    blend = run_demo(
        "ensemble", sample=30, overrides={"runs": [neural.record.run, other.record.run]}
    )
    runs = {"neural.zip": neural, "blend.zip": blend}
    expected = {file: next(harness.load_model(run).predict(TEXT)) for file, run in runs.items()}
    for file, run in runs.items():
        assert cli("pack", run.record.hash, file, "--with-backbone").code == 0
    assert "--with-backbone includes it" in cli("pack", neural.folder, "light.zip").err
    shutil.rmtree("results"), backbone.rename("moved")
    for file, prediction in expected.items():
        assert next(harness.load_model(file).predict(TEXT)) == prediction
        with zipfile.ZipFile(file) as archive:
            names = " ".join(archive.namelist())
        assert "backbones/" in names
        assert not any(
            part in names for part in ("result.json", "scores", "per_document", "gold.p")
        )
    monkeypatch.setattr("harness.store.packs._opened", {})  # As in another process.
    assert "does not exist" in cli("predict", "light.zip", "--title", "wine").err
    assert cli("predict", "light.zip", "--title", "wine", "--backbone", "moved").code == 0


def test_a_pack_labels_a_folder_of_texts(cli):
    harness.pack(run_demo("label_tree"), "model.zip")
    shutil.rmtree("results")
    Path("texts/more").mkdir(parents=True)
    files = {"a.txt": TEXT, "more/a.TXT": "Decision on credit", "b.md": "wine", "b.txt": "wine"}
    for name, text in (files | {"empty.txt": "", "scan.pdf": "x", ".hidden.txt": "x"}).items():
        Path("texts", name).write_text(text)
    done = cli("predict", "model.zip", "texts", "--format=jsonl")
    lines = [json.loads(line) for line in done.out.splitlines()]
    assert [line["id"] for line in lines] == ["a", "b.md", "b.txt", "more/a"]
    assert {label["name"] for label in lines[0]["labels"][:2]} == {"wine", "white sugar"}
    assert all(part in done.err for part in ("synthetic", "empty.txt is empty", "scan.pdf"))


def test_a_pack_replaces_nothing_and_a_damaged_one_is_named(cli):
    run = run_demo("label_tree", sample=30)
    content = harness.pack(run, "model.zip").read_bytes()
    assert "exists already" in cli("pack", run.folder, "model.zip").err
    assert "must end in .zip" in cli("pack", run.folder, "model.tar").err
    Path("cut.zip").write_bytes(content[:-200])
    shutil.make_archive("other", "zip", run.folder)
    with zipfile.ZipFile("later.zip", "w") as archive:
        archive.writestr("pack.json", '{"format_version": 99}')
    causes = {"cut": "damaged", "other": "not made by", "later": "Upgrade", "absent": "no file"}
    for name, cause in causes.items():
        assert cause in cli("predict", f"{name}.zip", "--title", "wine").err
