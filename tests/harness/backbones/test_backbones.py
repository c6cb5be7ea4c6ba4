import hashlib
import json
import shutil
import tarfile
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

import harness
from harness import HarnessError
from harness.backbones import resolve_backbone
from harness.neural import load_encoder, load_tokenizer
from tests.support import build_tiny_bert, run_demo


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoints")
    for seed, name in enumerate(("bert-base-100k", "bert-base-500k")):
        build_tiny_bert(folder / name, seed, old_style=True)
    return folder


def item_folder(server):
    (folder := server.folder / "download" / "legal_bert_fp").mkdir(parents=True, exist_ok=True)
    return folder


def publish(server):
    folder = item_folder(server)
    files = [
        {"name": p.relative_to(folder).as_posix(), "sha1": hashlib.sha1(p.read_bytes()).hexdigest()}
        for p in sorted(folder.rglob("*"))
        if p.is_file()
    ]
    (server.folder / "metadata").mkdir(exist_ok=True)
    (server.folder / "metadata" / "legal_bert_fp").write_text(json.dumps({"files": files}))


def an_archive_each(folder, checkpoints):
    for path in checkpoints.iterdir():
        shutil.make_archive(folder / path.name, "gztar", checkpoints, path.name)


def flat_zips(folder, checkpoints):
    for path in checkpoints.iterdir():
        shutil.make_archive(folder / path.name.replace("-", "_"), "zip", path)


def one_zip(folder, checkpoints):
    shutil.make_archive(folder / "all models", "zip", checkpoints)


def loose_files(folder, checkpoints):
    shutil.copytree(checkpoints, folder, dirs_exist_ok=True)


@pytest.mark.parametrize("lay_out", [an_archive_each, flat_zips, one_zip, loose_files])
def test_legal_bert_fp_is_found_in_any_likely_layout(server, checkpoints, lay_out):
    lay_out(item_folder(server), checkpoints)
    publish(server)
    expected = resolve_backbone(str(checkpoints / "bert-base-500k")).revision
    assert resolve_backbone("legal-bert-fp").revision == expected
    assert not any("100k" in path for path in server.requests)


@pytest.mark.slow
def test_the_defining_command_end_to_end(server, checkpoints, cli, monkeypatch):
    an_archive_each(item_folder(server), checkpoints)
    publish(server)
    server.faults = {"legal_bert_fp": [503, 503], "bert-base-500k.tar.gz": [503, 503, "cut"]}
    command = "run --approach qa_multianswer --backbone legal-bert-fp --dataset demo --sample 12"
    assert cli(*command.split(), "--no-mlflow").code == 0
    row = harness.leaderboard()[0]
    assert (row["backbone"], row["recipe"]) == ("legal-bert-fp", "paper")
    assert len(harness.Run.open(row["run"]).record.history) == 6
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "wine" in cli("predict", row["run"], "--title", "On wine", "--top-k", "0").out
    assert [start > 0 for start in server.starts] == [False] * 6 + [True]


def test_a_2020_checkpoint_loads_its_own_weights_and_vocabulary(checkpoints):
    backbone = resolve_backbone(str(checkpoints / "bert-base-500k"))
    stored = torch.load(backbone.folder / "pytorch_model.bin", weights_only=True)
    loaded = load_encoder(backbone).embeddings.LayerNorm.weight
    assert torch.equal(loaded, stored["bert.embeddings.LayerNorm.gamma"])
    assert load_tokenizer(backbone).tokenize("White sugar") == ["white", "sugar"]


def test_no_other_checkpoint_stands_in(server, checkpoints):
    shutil.make_archive(item_folder(server) / "other", "zip", checkpoints, "bert-base-100k")
    publish(server)
    with pytest.raises(HarnessError, match=r"0 checkpoint folders.*archive\.org/details.*FOLDER"):
        resolve_backbone("legal-bert-fp")


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ('{"error": "item is\\noffline"}', "answered with an error: item is offline"),
        ("{}", "without a list of files"),
        ("<html>Down for maintenance", "not answer with JSON.*Down for maintenance"),
    ],
)
def test_an_error_reply_of_the_archive_is_reported_as_one(server, reply, cause):
    publish(server)
    (server.folder / "metadata/legal_bert_fp").write_text(reply)
    with pytest.raises(HarnessError, match=cause):
        resolve_backbone("legal-bert-fp")


@pytest.mark.parametrize("chosen", ["long run.tar.gz", "loose/config.json"])
def test_the_user_can_name_the_file_and_the_row_says_so(server, checkpoints, chosen):
    folder, wanted = item_folder(server), checkpoints / "bert-base-500k"
    shutil.make_archive(folder / "long run", "gztar", wanted)
    shutil.make_archive(folder / "short", "zip", checkpoints / "bert-base-100k")
    shutil.copytree(wanted, folder / "loose")
    publish(server)
    for source in ("legal-bert-fp", "legal-bert-fp:typo.zip"):
        with pytest.raises(HarnessError, match=r"holds: long run.*short\.zip.*legal-bert-fp:FILE"):
            resolve_backbone(source)
    backbone = resolve_backbone(f"legal-bert-fp:{chosen}")
    assert backbone.name == backbone.source == f"legal-bert-fp:{chosen}"
    assert backbone.revision == resolve_backbone(str(wanted)).revision
    with pytest.raises(HarnessError, match="Cannot tell"):
        resolve_backbone("legal-bert-fp")


def test_a_corrupt_download_is_refused_and_a_retry_mends_it(server, checkpoints):
    an_archive_each(item_folder(server), checkpoints)
    publish(server)
    (item_folder(server) / "bert-base-500k.tar.gz").write_bytes(b"junk")
    with pytest.raises(HarnessError, match="failed its check"):
        resolve_backbone("legal-bert-fp")
    an_archive_each(item_folder(server), checkpoints)
    publish(server)
    assert (resolve_backbone("legal-bert-fp").folder / "vocab.txt").is_file()


def test_an_archive_cannot_write_outside_its_folder(server):
    with tarfile.open(item_folder(server) / "bert-base-500k.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../../../escaped"))
    publish(server)
    with pytest.raises(HarnessError, match="Cannot unpack"):
        resolve_backbone("legal-bert-fp")
    assert not list(Path().rglob("escaped"))


def test_missing_weights_are_never_left_random(tiny_bert):
    shutil.copytree(tiny_bert, "copy")
    weights = load_file(tiny_bert / "model.safetensors")
    save_file({k: v for k, v in weights.items() if ".2." not in k}, "copy/model.safetensors")
    with pytest.raises(HarnessError, match="lack 16 tensors"):
        load_encoder(resolve_backbone("copy"))
    Path("copy/vocab.txt").unlink()
    with pytest.raises(HarnessError, match=r"lacks tokenizer\.json or vocab\.txt"):
        resolve_backbone("copy")


@pytest.mark.slow
def test_a_saved_run_accepts_only_its_own_backbone(tiny_bert, checkpoints):
    shutil.copytree(tiny_bert, "first")
    run = run_demo("qa_multianswer", backbone="first", sample=4, overrides={"epochs": 1})
    shutil.rmtree("first")
    assert harness.load_model(run, backbone=tiny_bert).approach.context.backbone.folder == tiny_bert
    with pytest.raises(HarnessError, match="not the backbone that this run was trained with"):
        harness.load_model(run, backbone=checkpoints / "bert-base-100k")
